"""Reading a file for a fitted model: by its schema, and with no guess at what a row might be.

The header is the row that has the model's names. Every later row that is not blank is data,
except the very titles, units and totals that were left out of the training file.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from ..runtime.files import PathLike
from .cells import THOUSANDS_MARK
from .reading.body import Body, check_alignment, read_body, without_saved_index
from .reading.closing import MOST_CLOSING_ROWS, digest, find_closing_rows
from .reading.columns import parse_column
from .reading.decimals import Decimals, decimals_for_model
from .reading.layout import Layout
from .reading.matching import find_model_layout, find_places, own_names, suitability
from .reading.names import match_name
from .reading.opening import naming_file, open_source
from .reading.source import Options, Sample, Source
from .schema import FileFormat, NumberColumn, Schema
from .wording import named_rows


def read_new_rows(
    path: PathLike, schema: Schema, options: Options, allow_more_columns: bool = True
) -> pd.DataFrame:
    """The schema's columns, indexed by the file's row numbers, with notes in `attrs`."""
    training = schema.file_format
    options = replace(
        options,
        gap_marks=(*training.gap_marks, *options.gap_marks),
        training_format=training,
        suitability=partial(suitability, schema),
    )
    with naming_file(path):
        source = open_source(Path(path), options)
        layout = find_model_layout(source, schema, options)
        notes = [*source.notes, *layout.notes(source.sample)]
        body, places, decimals = _read_columns(source, layout, schema, options)
        notes += body.notes
        if not allow_more_columns and len(without_saved_index(body, [])) > len(places):
            raise ValueError(
                f"it has {len(body.places)} columns, but the model takes {len(places)}, "
                "and has no names to pick them by"
            )

        height = _count_data_rows(body, training, notes)
        check_alignment(source, body, body.cells.index[:height])
        parsed = []
        for name in schema.names:
            cells = body.column(places[name], name).iloc[:height]
            parsed.append(
                parse_column(cells, _for_column(decimals, name, training), options.gap_marks)
            )
        columns = {}
        for column, found in zip(schema.columns, parsed, strict=True):
            found.check_errors()
            if isinstance(column, NumberColumn):
                columns[column.name] = found.numbers(text_is_an_option=False)
            else:
                columns[column.name] = found.labels()
    for row in find_closing_rows(parsed):
        notes.append(f"Row {row.number} may be {row.kind}, but is predicted like any other.")
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {"notes": notes}
    return table


def _for_column(decimals: Decimals, name: str, training: FileFormat) -> Decimals:
    """A column that had the other mark in training has it again, in a file like that one."""
    if name in training.other_decimal_columns and decimals.mark == training.decimal:
        return Decimals.given(THOUSANDS_MARK[training.decimal or "."])._replace(is_firm=False)
    return decimals


def _read_columns(
    source: Source, layout: Layout, schema: Schema, options: Options
) -> tuple[Body, dict[str, int], Decimals]:
    """The body, the place of each of the model's columns, and the decimal mark."""
    training = schema.file_format
    named = [place for place, name in enumerate(layout.names) if match_name(schema.names, name)]
    read = partial(
        read_body,
        least_width=max(named, default=0) + 1 if own_names(schema) else training.width,
        has_index=0 in training.skipped_places,
    )
    # The sample tells where the columns lie, and so how each of them must be parsed.
    places = find_places(read(Sample(source), layout, None), schema)
    exceptions = training.other_decimal_columns
    if options.decimal:
        decimals = Decimals.given(options.decimal)
    else:
        numbers = [column.name for column in schema.number_columns]
        witnesses = [places[name] for name in numbers if name not in exceptions]
        rows = source.sample[layout.first_data_row :]
        decimals = decimals_for_model(rows, witnesses, source.separator, training)
    as_text = [
        places[column.name]
        for column in schema.columns
        if not isinstance(column, NumberColumn) or column.name in exceptions
    ]
    body = read(source, layout, decimals.mark_for_parser, as_text)
    return body, find_places(body, schema), decimals


def _count_data_rows(body: Body, training: FileFormat, notes: list[str]) -> int:
    """The number of rows, less those at the end that also closed the training file."""
    height = len(body.cells)
    while height > max(1, len(body.cells) - MOST_CLOSING_ROWS):
        row = [body.cells[place].iloc[height - 1] for place in body.used]
        if {digest(row), digest(row, words_only=True)}.isdisjoint(training.skipped_rows):
            break
        height -= 1
    if height < len(body.cells):
        closing = body.cells.index[height:].tolist()
        notes.append(f"Left out {named_rows(closing)}, as in the training file.")
    return height
