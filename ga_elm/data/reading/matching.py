"""Where a model's columns lie in a new file: under their names, or else in their old places."""

import re

from ..cells import is_number
from ..encoding import default_name
from ..schema import NumberColumn, Schema
from ..wording import counted, listing
from .body import Body, without_saved_index
from .closing import digest
from .layout import MOST_HEADER_ROWS, Layout, choose_layout, names_in, usual_width
from .names import match_name, name_key
from .source import Grid, Options, Source

_DEFAULT_NAME = re.compile(r"(?:.* \()?column \d+\)?")  # Also that of a repeated name.
_JUDGED_ROWS = 20


def own_names(schema: Schema) -> list[str]:
    """The names that came from a header, and not from a column's position."""
    return [name for name in schema.names if not _DEFAULT_NAME.fullmatch(name)]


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


def suitability(schema: Schema, grid: Grid) -> int:
    """How many of the model's names, or else of its kinds of value, are where they should be."""
    wanted = own_names(schema)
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


def find_model_layout(source: Source, schema: Schema, options: Options) -> Layout:
    grid = source.sample
    training = schema.file_format
    wanted = own_names(schema)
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


def find_places(body: Body, schema: Schema) -> dict[str, int]:
    wanted = own_names(schema)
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
        return without_saved_index(body, notes=[])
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
