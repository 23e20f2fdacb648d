"""The rows that close a table and are not data: totals, other statistics, and remarks.

They are known by their values, whatever their labels say: a row is a summary if it agrees with a
statistic of the rows above more closely than an ordinary row would by chance.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...runtime.types import Floats
from ..cells import UNSAVED_FORMULA, cell_text, is_gap
from ..times import is_date
from .columns import ParsedColumn

MOST_CLOSING_ROWS = 30
_MOST_SUMMARIES = 8
_FEWEST_SUMMED_ROWS = 3
_MOST_JUDGED_COLUMNS = 12
_MOST_ROWS_ABOVE_SUBTOTAL = 10_000
_MOST_DECIMALS = 12
_RELATIVE_ERROR_OF_SUM = 1e-9
# How likely an agreement may be by chance, in a row that ...
_CHANCE_WITHIN_TABLE = 1e-6  # could be any of thousands,
_CHANCE_UNLABELLED = 1e-4  # is among the last,
_CHANCE_LABELLED = 0.02  # also has a label of its own,
_CHANCE_IN_BLOCK = 0.25  # or is one of several such rows that all agree.


def find_closing_rows(columns: Sequence[ParsedColumn]) -> dict[int, str]:
    """The numbers of the table's last rows that are summaries or remarks, and which each is."""
    numbers = columns[0].cells.index
    end = len(numbers)
    while end > max(2, len(numbers) - MOST_CLOSING_ROWS) and _is_remark(columns, end - 1):
        end -= 1
    starts = range(max(_FEWEST_SUMMED_ROWS, end - _MOST_SUMMARIES), end)
    start = next((row for row in starts if _are_summaries(columns, range(row, end))), end)
    summaries = dict.fromkeys(numbers[start:end], "a summary of the rows above")
    return summaries | dict.fromkeys(numbers[end:], "a remark")


def refuse_subtotals(columns: Sequence[ParsedColumn]) -> None:
    """Refuse a row of data in which every number is the sum of all above it."""
    judged = _judged([column.head(_MOST_ROWS_ABOVE_SUBTOTAL) for column in columns])
    suspects: set[int] = set()
    for column in judged:
        sizes = np.abs(column.values)
        suspects.update(np.flatnonzero(sizes[1:] / 2 > np.fmax.accumulate(sizes)[:-1]) + 1)
    for row in sorted(suspects.difference(range(_FEWEST_SUMMED_ROWS))):
        filled = [column for column in judged if np.isfinite(column.values[row])]
        sums = [_sum_and_mean(column, row)[:1] for column in filled]
        all_agree = len(_agreeing(filled, row, sums)) == len(filled)
        if all_agree and _chance(filled, row, row, sums) < _CHANCE_WITHIN_TABLE:
            raise ValueError(
                f"row {filled[0].cells.index[row]} holds the sums of the rows above it; remove "
                "all subtotals, which are not data"
            )


def _judged(columns: Sequence[ParsedColumn]) -> list[ParsedColumn]:
    return [column for column in columns if not column.is_mostly_words][-_MOST_JUDGED_COLUMNS:]


def _is_remark(columns: Sequence[ParsedColumn], row: int) -> bool:
    """New words are a remark if they stand alone, after a comment mark or below a blank row."""
    if len(columns) < 2 or not _with_new_label(columns, row):
        return False
    cells = [column.cells.iloc[row] for column in columns]
    texts = [cell_text(cell) for cell in cells if pd.notna(cell) and cell != UNSAVED_FORMULA]
    if not texts or is_gap(texts[0]):
        return False
    if texts[0] == "%" or texts[0].split()[0] == "#":
        return not str(columns[0].cells.iloc[0]).startswith("#")
    numbers = columns[0].cells.index
    follows_blank = numbers[row] > numbers[row - 1] + 1
    values = [column.values[row] for column in _judged(columns)]
    return len(texts) == 1 or bool(follows_blank and values and np.isnan(values).all())


def _with_new_label(columns: Sequence[ParsedColumn], row: int) -> list[ParsedColumn]:
    """The columns in which this row has a word that no row above it has."""
    found = []
    for column in columns:
        if column.is_word[row] and not is_date(column.cells.iloc[row]):
            codes = column.cells.array.codes
            if codes[row] not in codes[:row]:
                found.append(column)
    return found


def _holds_names(column: ParsedColumn) -> bool:
    """Whether a new label is nothing special, as it is among numbers, dates or a few categories."""
    are_many = 2 * len(column.cells.cat.categories) > len(column.cells) + _MOST_SUMMARIES
    return are_many and column.is_mostly_words and not is_date(str(column.cells.iloc[0]))


def _are_summaries(columns: Sequence[ParsedColumn], rows: range) -> bool:
    judged = _judged(columns)
    expected = [_sum_and_mean(column, rows.start) for column in judged]
    chances = [_chance(judged, row, rows.start, expected) for row in rows]
    if max(chances) < _CHANCE_UNLABELLED:
        return True
    labelled = [_with_new_label(columns, row) for row in rows]
    if not all(labelled):
        return False
    stand_out = not any(all(map(_holds_names, found)) for found in labelled)
    has_sum_or_mean = min(chances) < _CHANCE_LABELLED
    if len(rows) == 1 or not (stand_out or has_sum_or_mean):
        return stand_out and has_sum_or_mean
    others = [_other_statistics(_above(column, rows.start)) for column in judged]
    for statistic in zip(*others, strict=True):
        expected = [[value] for value in statistic]
        found = [_chance(judged, row, rows.start, expected) for row in rows]
        chances = list(map(min, chances, found))
    return max(chances) < _CHANCE_IN_BLOCK


def _above(column: ParsedColumn, row: int) -> Floats:
    values = column.values[:row]
    return values[np.isfinite(values)]


def _sum_and_mean(column: ParsedColumn, row: int) -> list[float]:
    """Of the values above a row. The rest is taken off the whole, since a table may be long."""
    total, count = column.sum_and_count
    rest = column.values[row:]
    rest = rest[np.isfinite(rest)].tolist()
    total -= sum(rest)
    return [total, total / max(1, count - len(rest))]


def _other_statistics(values: Floats) -> list[float]:
    column = pd.Series(values)
    return [*column.agg(["median", "min", "max", "count", "std", "var", "sem"]), column.std(ddof=0)]


def _agreeing(
    columns: list[ParsedColumn], row: int, expected: list[list[float]]
) -> list[ParsedColumn]:
    """The columns in which this row has one of the values that are expected there."""
    found = []
    for column, statistics in zip(columns, expected, strict=True):
        value = float(column.values[row])
        errors = [abs(value - statistic) for statistic in statistics]
        if math.isfinite(value) and any(error <= _rounding_error(value) for error in errors):
            found.append(column)
    return found


def _chance(
    columns: list[ParsedColumn], row: int, start: int, expected: list[list[float]]
) -> float:
    """How likely an ordinary row would agree so well with statistics of the rows above `start`."""
    agreeing = _agreeing(columns, row, expected)
    most_agree = 2 * len(agreeing) > sum(np.isfinite(column.values[row]) for column in columns)
    chance = 1.0
    for column in agreeing:
        above = _above(column, start)
        if len(above) < _FEWEST_SUMMED_ROWS:
            continue
        value = float(column.values[row])
        tolerance = _rounding_error(value)
        spread = max(above.max(), value) - min(above.min(), value)
        anywhere = min(1, 2 * tolerance / spread) if spread else 1
        if abs(value) / 2 > np.abs(above).max():
            # One value in n breaks the record at all, and far fewer by so much.
            chance *= anywhere / len(above) ** 2
        elif most_agree:  # On its own, a mean may have filled a gap.
            as_before = np.mean(np.abs(above - value) <= tolerance)
            chance *= max(as_before, anywhere)
    return chance


def _rounding_error(value: float) -> float:
    """How far rounding, to its last digit and in adding up, can have moved a number."""
    in_adding = _RELATIVE_ERROR_OF_SUM * abs(value)
    for decimals in range(_MOST_DECIMALS):
        if round(value, decimals) == value:
            return 0.5 / 10.0**decimals + in_adding
    return in_adding
