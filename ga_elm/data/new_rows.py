"""Reading a file for a fitted model: by its schema, and with no guess at what a row might be.

The header is the row that has the model's names. Every later row that is not blank is data,
except the very titles, units and totals that were left out of the training file.
"""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from ..runtime.files import PathLike
from .cells import THOUSANDS_MARK, digest, is_number
from .encoding import default_name
from .reading.body import Body, check_alignment, read_body
from .reading.closing import MOST_CLOSING_ROWS, find_closing_rows
from .reading.columns import parse_column
from .reading.decimals import Decimals, decimals_for_model
from .reading.layout import Layout, choose_layout, find_names
from .reading.names import match_name
from .reading.opening import naming_file, open_source
from .reading.source import Grid, Options, Source, as_frame
from .schema import NumberColumn, Schema
from .wording import counted, listing, named_rows

_DEFAULT_NAME = re.compile(r"(?:.* \()?column \d+\)?")  # Also that of a repeated name.
_JUDGED_ROWS = 20


def read_new_rows(
    path: PathLike, schema: Schema, options: Options, allow_more_columns: bool = True
) -> pd.DataFrame:
    """The schema's columns, indexed by the file's row numbers, with notes in `attrs`."""
    training = schema.file_format
    options = replace(
        options,
        gap_marks=(*training.gap_marks, *options.gap_marks),
        training_format=training,
        suitability=partial(_suitability, schema),
    )
    with naming_file(path):
        source = open_source(Path(path), options)
        layout = _find_layout(source, schema, options)
        body, decimals = _read_body(source, layout, schema, options)
        places = _find_places(body, schema)
        if not allow_more_columns and len(body.places_without_index) > len(places):
            raise ValueError(
                f"it has {len(body.places)} columns, but the model takes {len(places)}, "
                "and has no names to pick them by"
            )

        rows = body.cells.index
        height = len(rows)
        least_height = max(1, height - MOST_CLOSING_ROWS)
        while height > least_height and body.digest(rows[height - 1]) in training.skipped_rows:
            height -= 1
        if height < len(rows):
            body.notes.append(f"Left out {named_rows(list(rows[height:]))}, as in training.")
        check_alignment(source, body, rows[:height])

        parsed = []
        typed = {}
        for column in schema.columns:
            cells = body.column(places[column.name], column.name).iloc[:height]
            found = parse_column(cells, decimals[column.name], options.gap_marks)
            found.check_errors()
            is_numeric = isinstance(column, NumberColumn)
            typed[column.name] = found.numbers(offer_text=False) if is_numeric else found.labels()
            parsed.append(found)
    for row, kind in find_closing_rows(parsed).items():
        body.notes.append(f"Row {row} may be {kind}, but is predicted like any other.")
    table = pd.DataFrame(typed, copy=False)
    table.attrs = {"notes": body.notes}
    return table


def _own_names(schema: Schema) -> list[str]:
    """The names that came from a header, and not from a column's position."""
    return [name for name in schema.names if not _DEFAULT_NAME.fullmatch(name)]


def _suitability(schema: Schema, grid: Grid) -> int:
    """How many of the model's names, or else of its kinds of value, are where they should be."""
    wanted = _own_names(schema)
    if wanted:
        return find_names(grid[:_JUDGED_ROWS], wanted)[1]
    columns = dict(zip(schema.names, schema.columns, strict=True))
    fitting = 0
    for row in grid[-_JUDGED_ROWS:]:
        kept = [cell for i, cell in enumerate(row) if i not in schema.file_format.skipped_places]
        for position, cell in enumerate(kept):
            column = columns.get(default_name(position))
            if isinstance(column, NumberColumn):
                fitting += is_number(cell)
            elif column and cell:
                fitting += column.lookup.find(cell) is not None
    return fitting


def _find_layout(source: Source, schema: Schema, options: Options) -> Layout:
    grid = source.sample
    wanted = _own_names(schema)
    knows_a_file = wanted or schema.file_format.width
    if options.header is not None or source.header is not None or not knows_a_file:
        layout = choose_layout(source, options)
    else:
        layout, found = find_names(grid, wanted)
        if wanted and not found:
            raise ValueError(
                f"there is no column {wanted[0]!r}: no row has any of the model's names, "
                f"{listing(wanted)}"
            )
    skipped = (digest([]), *schema.file_format.skipped_rows)
    first = layout.first_data_row
    while first < len(grid) and digest(grid[first]) in skipped:
        first += 1
    return layout._replace(first_data_row=first)


def _read_body(
    source: Source, layout: Layout, schema: Schema, options: Options
) -> tuple[Body, dict[str, Decimals]]:
    """The body, and the decimal mark of each of the model's columns."""
    training = schema.file_format
    named = [place for place, name in enumerate(layout.names) if match_name(schema.names, name)]
    read = partial(
        read_body,
        least_width=max(named, default=0) + 1 if _own_names(schema) else training.width,
        has_index=0 in training.skipped_places,
    )
    # The sample tells where the columns lie, and so how each of them must be parsed.
    sample = Source(source.sample, as_frame(source.sample))
    places = _find_places(read(sample, layout, None), schema)
    odd = training.other_decimal_columns
    usual = {places[column.name] for column in schema.number_columns if column.name not in odd}
    rows = source.sample[layout.first_data_row :]
    decimals = decimals_for_model(rows, usual, source.separator, options)

    by_name = dict.fromkeys(schema.names, decimals)
    if decimals.mark and decimals.mark == training.decimal:  # The file is like the training file.
        by_name |= dict.fromkeys(odd, Decimals(THOUSANDS_MARK[decimals.mark], settles=".,"))
    as_text = set(places.values()) - usual
    return read(source, layout, decimals.mark_for_parser, as_text), by_name


def _find_places(body: Body, schema: Schema) -> dict[str, int]:
    """Where the model's columns lie: under their names, or else in their old places."""
    wanted = _own_names(schema)
    if not wanted:  # Names in the file mean nothing to a model that has none.
        named = {default_name(i): place for i, place in enumerate(_numbered_places(body, schema))}
    elif len(wanted) < len(schema.names):
        named = body.name_places(_numbered_places(body, schema))
    else:
        named = body.name_places(body.places)

    names = list(named)
    places = {}
    for name in schema.names:
        found = match_name(names, name)
        if found is None:
            raise ValueError(
                f"there is no column {name!r}, which the model needs; the file has "
                f"{counted(len(names), 'column')}: {listing(names, most=30)}"
            )
        if body.names.count(found) > 1 and not any(f"{name} (" in other for other in schema.names):
            raise ValueError(f"more than one column is named {found!r}")
        places[name] = named[found]
    return places


def _numbered_places(body: Body, schema: Schema) -> list[int]:
    """The places that nameless columns are counted over. A column of gaps still counts."""
    training = schema.file_format
    as_in_training = sorted(set(range(training.width)) - set(training.skipped_places))
    is_complete = len(body.places) >= len(as_in_training)
    if not training.width or (body.names and is_complete):
        return body.places_without_index
    if body.names:
        return [place for place in range(body.width) if place in as_in_training or body.name(place)]
    if set(body.used) <= set(as_in_training):
        return [place for place in as_in_training if place < body.width]
    if body.used[-1] < len(as_in_training):  # The blank columns are gone.
        return list(range(body.width))
    if len(body.used) == len(as_in_training):  # The table has moved.
        return body.used
    raise ValueError(
        f"it has {counted(len(body.used), 'column')}, but the model's training file had "
        f"{len(as_in_training)} and no names to match them by"
    )
