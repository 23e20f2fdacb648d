"""Where the table lies in a file, judged from its first rows: separator, titles and header."""

import csv
from collections import Counter
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from .cells import clean, is_date, is_gap, is_number, to_number

Grid = list[list[str]]
SEPARATORS = ("\t", ";", "|", ",", " ")  # In order of preference. A space stands for any run.


class Layout(NamedTuple):
    first_data_row: int
    names: list[str]  # Empty if there is no header.


def split(lines: list[str], separator: str) -> Grid:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() + "\n" for line in lines]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[clean(cell) for cell in row] for row in rows]


def find_separator(lines: list[str]) -> str:
    """Of those that split most rows, the one that leaves the most digits in well-formed cells."""

    def merit(separator: str) -> int:
        try:
            rows = [row for row in split(lines, separator) if any(row)]
        except csv.Error:
            return -2
        if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
            return -1
        cells = [cell for row in rows[-20:] for cell in row if is_number(cell) or is_date(cell)]
        return sum(map(str.isdigit, "".join(cells)))

    return max(SEPARATORS, key=merit)


def find_layout(grid: Grid, header: int | None) -> Layout:
    """`header` is the number of the row that holds the names, from 1, or 0 for none."""
    if header is not None and not 0 <= header <= len(grid):
        raise ValueError(f"--header must be from 0 to {len(grid)}, got {header}")
    if header is not None:
        return Layout(header, grid[header - 1] if header else [])
    filled = {index: sum(map(bool, row)) for index, row in enumerate(grid) if any(row)}
    body = [grid[index] for index in list(filled)[len(filled) // 2 :][-30:]]
    usual = median(sum(map(bool, row)) for row in body)
    wide = [index for index, count in filled.items() if count > usual / 2]
    columns = [[row[i] for row in body if i < len(row)] for i in range(max(map(len, body)))]
    numeric = {i for i, cells in enumerate(columns) if _mostly_values(cells)}
    labels = {(i, cell) for i, cells in enumerate(columns) if i not in numeric for cell in cells}

    def counts(index: int) -> tuple[int, int]:
        """How many cells in the columns of numbers are values, and how many are words."""
        cells = [cell for i, cell in enumerate(grid[index]) if i in numeric and not is_gap(cell)]
        values = sum(is_number(cell) or is_date(cell) for cell in cells)
        return values, len(cells) - values

    def is_heading(index: int) -> bool:
        values, words = counts(index)
        return words > values and not any(c and (i, c) in labels for i, c in enumerate(grid[index]))

    # A row of titles can hold a number, but is narrower than the table.
    full = [index for index in wide if filled[index] >= usual]
    start = next((i for i in full if counts(i)[0] >= max(1, counts(i)[1])), None)
    headings = [i for i in filled if start is not None and i < start and is_heading(i)]
    named = [index for index in headings if index in wide]
    if start is None:
        return Layout(wide[0] + 1, grid[wide[0]])
    if named:
        most = max(filled[index] for index in named)
        top = [index for index in named if filled[index] == most or index >= named[-1] - 1]
        rows = [index for index in top if index >= top[-1] - 2]
        last = headings[-1] if headings[-1] == rows[-1] + 1 else rows[-1]  # A sparse row of units.
        return Layout(last + 1, _names([grid[index] for index in rows]))

    start = wide[0]
    words, following = counts(start)[1], [grid[index] for index in wide[1:4]]
    series = _is_series(grid[start]) and not any(map(_is_series, following))
    counter = [cell for cell in grid[start] if cell] == [str(i) for i in range(filled[start])]
    if series and (words or counter):  # Years, wavelengths, or pandas' 0, 1, 2.
        return Layout(start + 1, grid[start])
    if words or series:
        raise ValueError(
            f"row {start + 1} could be column names or data; "
            f"pass --header {start + 1} if it is names, or --header 0 if there are none"
        )
    return Layout(next(index for index in filled if counts(index)[0] and not counts(index)[1]), [])


def _mostly_values(cells: list[str]) -> bool:
    present = [cell for cell in cells if not is_gap(cell)]
    return 2 * sum(is_number(cell) or is_date(cell) for cell in present) > len(present)


def _is_series(row: list[str]) -> bool:
    numbers = [number for cell in row if (number := to_number(cell, ".")) is not None]
    steps = {round(after - before, 6) for before, after in pairwise(numbers)}
    return len(numbers) >= 3 and len(steps) == 1 and steps != {0}


def _names(rows: Grid) -> list[str]:
    """The first header row that tells all columns apart, or else the rows joined."""
    width = max(map(len, rows))
    columns = list(zip(*(row + [""] * (width - len(row)) for row in rows), strict=True))
    for row in rows:
        repeats = Counter(filter(None, row))
        if len(repeats) == repeats.total() == sum(map(any, columns)):
            return row
    return [" ".join(dict.fromkeys(filter(None, parts))) for parts in columns]
