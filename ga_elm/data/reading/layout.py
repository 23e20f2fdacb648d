"""Where the table starts in a file, judged from its first rows: titles, header and data.

The later rows of the sample show which columns hold values. A row with words in those columns
names them, and a row with values there is data.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from statistics import median, multimode
from typing import NamedTuple

import numpy as np

from ..cells import is_gap, is_number, to_any_number
from ..times import is_date
from ..wording import named_rows, option
from .names import name_key
from .source import Grid, Options, Source

_MOST_HEADER_ROWS = 3
_MOST_PREAMBLE_ROWS = 20  # Settings above a header can look like data, but there are few of them.
_JUDGED_ROWS = 30
_FEWEST_ROWS_FOR_RANGE = 5
_YEARS = range(1900, 2101)
_HASH = re.compile(r"# ?(?!of\b)(?=\w)")  # "# of rooms" is a name.


class Layout(NamedTuple):
    """Rows count from 0. Whatever lies above the data and is not the header is a title."""

    first_data_row: int
    header_rows: Sequence[int] = ()
    names: Sequence[str] = ()

    def notes(self, grid: Grid) -> list[str]:
        above = [row for row in range(self.first_data_row) if any(grid[row])]
        titles = [row + 1 for row in above if row not in self.header_rows]
        notes = []
        if titles:
            notes.append(f"Left out {named_rows(titles)}, above the table.")
        if len(self.header_rows) > 1:
            notes.append(f"Read {named_rows([row + 1 for row in self.header_rows])} as the header.")
        return notes


class _Row(NamedTuple):
    """A row that is not blank. `values` and `words` count its cells in the columns of values."""

    place: int
    cells: list[str]
    values: int
    words: int
    is_wide: bool
    has_known_label: bool

    @property
    def is_wording(self) -> bool:
        return self.words > 0 and not self.values and not self.has_known_label

    @property
    def has_distinct_cells(self) -> bool:
        return max(Counter(filter(None, self.cells)).values()) == 1


def choose_layout(source: Source, options: Options) -> Layout:
    grid = source.sample
    header = options.header if source.header is None else source.header
    if header is None:
        return _find_layout(grid, options.gap_marks)
    if not 0 <= header <= len(grid):
        raise ValueError(f"{option('header')} must be from 0 to {len(grid)}, got {header}")
    if header == 0:
        return Layout(0)
    return Layout(header, [header - 1], _names_in([grid[header - 1]], _usual_width(grid)))


def find_names(grid: Grid, wanted: list[str]) -> tuple[Layout, int]:
    """The layout whose header has the most of a model's names, and how many it has."""
    width = _usual_width(grid)
    keys = set(map(name_key, wanted))
    best = (Layout(0), 0)
    for height in range(1, _MOST_HEADER_ROWS + 1):
        for top in range(len(grid) - height + 1):
            if best[1] == len(keys):
                return best
            names = _names_in(grid[top : top + height], width)
            found = len(keys.intersection(map(name_key, names)))
            if found > best[1]:
                best = (Layout(top + height, range(top, top + height), names), found)
    return best


def _find_layout(grid: Grid, gap_marks: Sequence[str]) -> Layout:
    width = _usual_width(grid)
    comments = _leading_comments(grid, width)
    rows = _describe_rows(grid, comments, gap_marks)
    # NumPy's savetxt writes the names as a comment.
    commented = [place for place in comments if _extent(_names_in([grid[place]], width)) == width]
    starts_with_data = not rows[0].words and (rows[0].values or rows[0].has_known_label)
    if commented and starts_with_data:
        names = _names_in([grid[commented[-1]]], width)
        return Layout(rows[0].place, commented[-1:], names)
    if not any(row.values for row in rows):
        return _among_labels(rows, width)
    return _below_names(rows, width) or _from_first_row(rows, width)


def _usual_width(grid: Grid) -> int:
    extents = [_extent(row) for row in grid if any(row)]
    return max(multimode(extents[len(extents) // 2 :]), default=0)


def _names_in(rows: Grid, width: int) -> list[str]:
    """The first of these header rows that tells all columns apart, or else the rows joined."""
    rows = [_without_comment_mark(row, width) for row in rows]
    columns = list(zip_longest(*rows, fillvalue=""))
    named_count = sum(map(any, columns))
    for row in rows:
        if len(set(row) - {""}) == named_count:
            return row
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in columns]


def _extent(row: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _without_comment_mark(row: list[str], width: int) -> list[str]:
    if row[:1] in (["#"], ["%"]) and _extent(row) != width:
        row = [cell.rstrip(",") for cell in row[1:]]
    elif row and _HASH.match(row[0]):
        row = [_HASH.sub("", row[0], count=1), *row[1:]]
    else:
        return row
    # A comment need not have the separator of the data.
    return re.split("[ ,;]+", row[0]) if _extent(row) == 1 < width else row


def _leading_comments(grid: Grid, width: int) -> list[int]:
    comments: list[int] = []
    for place, row in enumerate(grid):
        if not any(row):
            continue
        is_marked = row[0].startswith("#") or row[0] == "%"
        is_alone = row[0] in ("#", "%") or _extent(row) == 1
        if not (row[0].startswith("# ") or (is_marked and is_alone and _extent(row) != width)):
            return comments
        comments.append(place)
    return []


def _describe_rows(grid: Grid, comments: list[int], gap_marks: Sequence[str]) -> list[_Row]:
    def is_present(cell: str) -> bool:
        return not is_gap(cell) and (cell not in gap_marks or is_number(cell))

    places = [place for place, row in enumerate(grid) if any(row) and place not in comments]
    later = places[len(places) // 2 :]
    usual_count = median(sum(map(bool, grid[place])) for place in later)
    holds_dates = {}  # For each column of values.
    label_rows: dict[tuple[int, str], set[int]] = {}
    for column in range(max(len(grid[place]) for place in later)):
        cells = {place: grid[place][column] for place in later if column < len(grid[place])}
        present = [cell for cell in cells.values() if is_present(cell)][:_JUDGED_ROWS]
        dates = sum(map(is_date, present))
        if 2 * (dates + sum(map(is_number, present))) > len(present):
            holds_dates[column] = 2 * dates > len(present)
            continue
        for place, cell in cells.items():
            if is_present(cell):
                label_rows.setdefault((column, cell), set()).add(place)

    rows = []
    for place in places[: _MOST_PREAMBLE_ROWS + _JUDGED_ROWS]:
        row = grid[place]
        judged = [(i, cell) for i, cell in enumerate(row) if i in holds_dates and is_present(cell)]
        values = sum(is_number(cell) or (holds_dates[i] and is_date(cell)) for i, cell in judged)
        is_wide = 2 * sum(map(bool, row)) > usual_count
        known = any(label_rows.get(label, set()) - {place} for label in enumerate(row))
        rows.append(_Row(place, row, values, len(judged) - values, is_wide, known))
    return rows


def _below_names(rows: list[_Row], width: int) -> Layout | None:
    """The layout around the last row of words that can head the data, if there is one."""
    heading = None
    for index, row in enumerate(rows):
        if not (row.is_wording and row.is_wide):
            continue
        above = sum(other.values > 0 and other.is_wide for other in rows[:index])
        below = sum(other.values > 0 for other in rows[index:])
        # Below rows that look like data, names must be new, and start a longer table.
        starts_anew = heading is None or rows[index - 1].place < row.place - 1
        is_new = row.has_distinct_cells and all(row.cells != other.cells for other in rows[:index])
        if not above or (starts_anew and is_new and above < min(below, _MOST_PREAMBLE_ROWS)):
            heading = index
    if heading is None:
        return None

    # Group names above and units below belong to the header, if no blank row comes between.
    wordings = {row.place: row for row in rows if row.is_wording}
    first = last = rows[heading].place
    while first - 1 in wordings and wordings[first - 1].is_wide:
        first -= 1
    while last + 1 in wordings:
        last += 1
    wide = [wordings[place] for place in range(first, last + 1) if wordings[place].is_wide]
    named = wide[-_MOST_HEADER_ROWS:]
    names = _names_in([row.cells for row in named], width)
    return Layout(last + 1, range(named[0].place, last + 1), names)


def _from_first_row(rows: list[_Row], width: int) -> Layout:
    """No row is all words. The first wide row is data, or names of which some are numbers."""
    index = next((index for index, row in enumerate(rows) if row.is_wide), 0)
    first = rows[index]
    following = rows[index + 1 :]
    numbers = _numbers(first)
    later_numbers = [_numbers(row) for row in following]
    is_series = _is_series(numbers) and not any(map(_is_series, later_numbers[:3]))
    filled = [cell for cell in first.cells if cell]
    is_counter = filled == [str(count) for count in range(len(filled))]  # pandas' default names.

    heads_data = bool(following) and following[0].place == first.place + 1
    is_mostly_words = first.words > first.values and first.has_distinct_cells
    is_long_series = is_series and len(numbers) > 2
    looks_like_names = is_mostly_words or (is_long_series and (first.words or is_counter))
    if looks_like_names and heads_data and not following[0].words and not first.has_known_label:
        return Layout(first.place + 1, [first.place], _names_in([first.cells], width))
    has_fractions = any(number % 1 for row in later_numbers for number in row[:1])
    is_odd = is_series or (is_counter and has_fractions) or _stand_apart(numbers, later_numbers)
    if first.words or (is_odd and not first.has_known_label):
        raise ValueError(
            f"row {first.place + 1} could be column names or data; pass "
            f"{option('header', first.place + 1)} if it is names, or {option('header', 0)} if "
            "there are none, or else the number of the row that holds them"
        )
    # A narrow row above may be a title, or data with many gaps.
    data = (row for row in rows[:index] if not row.words and (row.values or row.has_known_label))
    return Layout(next(data, first).place)


def _among_labels(rows: list[_Row], width: int) -> Layout:
    """In a table of text alone, names are the cells that do not come again in their columns."""
    wide = [row for row in rows if row.is_wide] or rows
    heading = wide[0]
    for above, row in pairwise(rows[: min(len(rows) // 2, _MOST_PREAMBLE_ROWS)]):
        if above.has_known_label:
            break
        if row.place > above.place + 1 and row.is_wide and not row.has_known_label:
            heading = row
    below = [row.cells for row in rows if row.place > heading.place]
    repeats = [
        any(cells[column : column + 1] == [cell] for cells in below)
        for column, cell in enumerate(heading.cells)
        if cell
    ]
    if 2 * sum(repeats) > len(repeats):
        return Layout(heading.place)
    return Layout(heading.place + 1, [heading.place], _names_in([heading.cells], width))


def _numbers(row: _Row) -> list[float]:
    return [number for number in map(to_any_number, row.cells) if number is not None]


def _is_series(numbers: list[float]) -> bool:
    """Whether numbers are different years, or go in even steps, as wavelengths do."""
    if not numbers or len(set(numbers)) < len(numbers):
        return False
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return (len(numbers) > 2 and len(steps) == 1) or all(number in _YEARS for number in numbers)


def _stand_apart(numbers: list[float], later_numbers: list[list[float]]) -> bool:
    """Whether numbers run one way, and each lies further from its column than that is wide."""
    complete = [row for row in later_numbers if len(row) == len(numbers)]
    run_one_way = len(numbers) > 1 and sorted(set(numbers)) in (numbers, numbers[::-1])
    if not run_one_way or len(complete) < _FEWEST_ROWS_FOR_RANGE:
        return False
    distances = np.maximum(np.min(complete, axis=0) - numbers, numbers - np.max(complete, axis=0))
    return bool((distances > np.ptp(complete, axis=0)).all())
