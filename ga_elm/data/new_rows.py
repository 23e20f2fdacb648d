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
from .body import Body, check_alignment, read_body
from .cells import THOUSANDS_MARK, is_number
from .closing import MOST_CLOSING_ROWS, digest
from .columns import parse_column
from .decimals import Decimals, decimals_for_model
from .encoding import default_name
from .layout import MOST_HEADER_ROWS, Layout, names_in, usual_width
from .opening import naming_file, open_source
from .schema import FileFormat, NumberColumn, Schema
from .source import Grid, Options, Sample, Source
from .tables import choose_layout, match_name, name_key, without_saved_index
from .wording import counted, listing, named_rows

_DEFAULT_NAME = re.compile(r"(?:.* \()?column (\d+)\)?")  # Also that of a repeated name.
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
        columns = {}
        for column in schema.columns:
            cells = body.column(places[column.name], column.name).iloc[:height]
            own = decimals
            if column.name in training.other_decimal_columns and decimals.mark == training.decimal:
                own = Decimals(THOUSANDS_MARK[training.decimal or "."], ".,")
            parsed = parse_column(cells, own, options.gap_marks)
            parsed.check_errors()
            if isinstance(column, NumberColumn):
                columns[column.name] = parsed.numbers(text_is_an_option=False)
            else:
                columns[column.name] = parsed.labels()
    table = pd.DataFrame(columns, copy=False)
    table.attrs = {"notes": notes}
    return table


def _position(name: str) -> int | None:
    """The position, from 0, that a column was named after because it had no name of its own."""
    match = _DEFAULT_NAME.fullmatch(name)
    return int(match[1]) - 1 if match else None


def _own_names(schema: Schema) -> list[str]:
    return [name for name in schema.names if _position(name) is None]


def _find_header(grid: Grid, wanted: list[str]) -> tuple[Layout, int]:
    """The first rows that give the most of the wanted names, and how many they give."""
    width = usual_width(grid)
    keys = set(map(name_key, wanted))
    best = (Layout(0), 0)
    for height in range(1, MOST_HEADER_ROWS + 1):
        for top in range(len(grid) - height + 1):
            names = names_in(grid[top : top + height], width)
            found = len(keys.intersection(map(name_key, names)))
            if found > best[1]:
                best = (Layout(top + height, range(top, top + height), names), found)
            if found == len(keys):
                return best
    return best


def _suitability(schema: Schema, grid: Grid) -> int:
    """How many of the model's names, or else of its kinds of value, are where they should be."""
    wanted = _own_names(schema)
    if wanted:
        return _find_header(grid[:_JUDGED_ROWS], wanted)[1]
    skipped = schema.file_format.skipped_places
    fitting = 0
    for row in grid[-_JUDGED_ROWS:]:
        cells = [cell for place, cell in enumerate(row) if place not in skipped]
        by_name = {default_name(position): cell for position, cell in enumerate(cells) if cell}
        for column in schema.columns:
            if column.name not in by_name:
                continue
            if isinstance(column, NumberColumn):
                fitting += is_number(by_name[column.name])
            else:
                fitting += column.lookup.find(by_name[column.name]) is not None
    return fitting


def _find_layout(source: Source, schema: Schema, options: Options) -> Layout:
    grid = source.sample
    training = schema.file_format
    wanted = _own_names(schema)
    is_given = options.header is not None or source.header is not None
    if is_given or not (wanted or training.width):  # Such a model knows of no file to go by.
        layout = choose_layout(source, options)
    elif wanted:
        layout, found = _find_header(grid, wanted)
        if not found:
            raise ValueError(
                f"there is no column {wanted[0]!r}: no row has any of the model's names, "
                f"{listing(wanted)}"
            )
    else:
        layout = Layout(0)

    first = layout.first_data_row
    while first < len(grid) and (
        not any(grid[first]) or digest(grid[first]) in training.skipped_rows
    ):
        first += 1
    return layout._replace(first_data_row=first)


def _read_columns(
    source: Source, layout: Layout, schema: Schema, options: Options
) -> tuple[Body, dict[str, int], Decimals]:
    """The body, the place of each of the model's columns, and the decimal mark."""
    training = schema.file_format
    named = [place for place, name in enumerate(layout.names) if match_name(schema.names, name)]
    read = partial(
        read_body,
        least_width=max(named, default=0) + 1 if _own_names(schema) else training.width,
        has_index=0 in training.skipped_places,
    )
    # The sample tells where the columns lie, and so how each of them must be parsed.
    places = _find_places(read(Sample(source), layout, None), schema)
    exceptions = training.other_decimal_columns
    if options.decimal:
        decimals = Decimals(options.decimal, ".,", is_firm=True)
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
    return body, _find_places(body, schema), decimals


def _find_places(body: Body, schema: Schema) -> dict[str, int]:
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
    if not training.width:
        return without_saved_index(body, [])
    as_in_training = [
        place for place in range(training.width) if place not in training.skipped_places
    ]
    if body.names:
        return (
            without_saved_index(body, [])
            if len(body.places) >= len(as_in_training)
            else [
                place
                for place in range(len(body.names))
                if place in as_in_training or body.name(place)
            ]
        )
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
