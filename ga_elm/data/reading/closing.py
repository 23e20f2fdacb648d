"""The rows that close a table and are not data: totals, other statistics, and remarks.

They are known by their values, whatever their labels say: a row is a summary if it agrees with a
statistic of the rows above more closely than an ordinary row would by chance.
"""

import hashlib
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..cells import UNSAVED_FORMULA, cell_text, is_gap, to_any_number
from ..times import is_date
from .agreement import (
    FEWEST_SUMMED_ROWS,
    OTHER_STATISTICS,
    chance_of_value,
    dwarfs,
    finite,
    rounding_error,
    sum_and_count,
    summed_group,
)
from .columns import ParsedColumn

MOST_CLOSING_ROWS = 30
_MOST_SUMMARIES = 8
_MOST_JUDGED_COLUMNS = 12
_MOST_GROUP_ROWS = 10_000
# How likely an agreement may be by chance, in a row like any other, in one with a label of its
# own, and in one of several such rows that all agree.
_CHANCE_UNLABELLED = 1e-4
_CHANCE_LABELLED = 0.02
_CHANCE_IN_BLOCK = 0.25


class ClosingRow(NamedTuple):
    number: int
    kind: str
    digest: str


def digest(cells: Iterable[Hashable], words_only: bool = False) -> str:
    """A short token by which a row that was left out is known again in a later file."""
    parts = []
    for text in _texts(cells):
        number = to_any_number(text)
        if number is None:
            parts.append(text)
        elif not words_only:
            parts.append(f"{number:.10g}")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]


def find_closing_rows(columns: Sequence[ParsedColumn]) -> list[ClosingRow]:
    """The table's last rows that are summaries or remarks, from the top."""
    table = _Table(columns)
    end = table.height
    while end > max(2, table.height - MOST_CLOSING_ROWS) and table.is_remark(end - 1):
        end -= 1
    counts = range(min(_MOST_SUMMARIES, end - FEWEST_SUMMED_ROWS), 0, -1)
    start = next((end - count for count in counts if table.are_summaries(end - count, end)), end)
    return [
        ClosingRow(
            number=table.row_numbers[row],
            kind="a summary of the rows above" if row < end else "a remark",
            digest=digest(table.cells(row), words_only=table.has_new_label(row)),
        )
        for row in range(start, table.height)
    ]


def refuse_subtotals(columns: Sequence[ParsedColumn]) -> None:
    """Refuse a table that ends in two groups of rows, each closed by its sums."""
    measured = [column for column in columns if not column.is_mostly_words]
    if not measured:
        return
    judged = measured[-_MOST_JUDGED_COLUMNS:]
    values = np.column_stack([column.values[-_MOST_GROUP_ROWS:] for column in judged])
    numbers = columns[0].cells.index[-_MOST_GROUP_ROWS:]
    for last in len(values) - 1, len(values) - 2:  # A grand total may follow.
        size, chance = summed_group(values[: last + 1])
        previous = last - size - 1
        if size and chance * summed_group(values[: previous + 1])[1] < _CHANCE_UNLABELLED**2:
            raise ValueError(
                f"rows {numbers[previous]} and {numbers[last]} hold the sums of the rows above "
                "them; remove the subtotals, which are not data"
            )


def _texts(cells: Iterable[Hashable]) -> list[str]:
    return [cell_text(cell) for cell in cells if not pd.isna(cell) and cell != ""]


class _Table:
    """Rows are counted from 0 here."""

    def __init__(self, columns: Sequence[ParsedColumn]) -> None:
        self.columns = columns
        self.row_numbers = columns[0].cells.index
        self.height = len(self.row_numbers)
        self.measured = [column for column in columns if not column.is_mostly_words]
        self.judged = self.measured[-_MOST_JUDGED_COLUMNS:]
        # Sums are taken once, since most tables have no summary and may be long.
        self.sums = [sum_and_count(column.values) for column in self.judged]
        self._new_labels: dict[int, list[ParsedColumn]] = {}

    def cells(self, row: int) -> list[Hashable]:
        return [column.cells.iloc[row] for column in self.columns]

    def has_new_label(self, row: int) -> bool:
        return bool(self._columns_with_new_label(row))

    def _columns_with_new_label(self, row: int) -> list[ParsedColumn]:
        if row not in self._new_labels:
            self._new_labels[row] = []
            for column in self.columns:
                if column.is_word[row] and not is_date(column.cells.iloc[row]):
                    codes = column.cells.array.codes
                    if not (codes[:row] == codes[row]).any():
                        self._new_labels[row].append(column)
        return self._new_labels[row]

    def _stands_out(self, row: int) -> bool:
        """Whether the row has a label where other rows have numbers, dates or a few categories."""
        return any(
            2 * len(column.cells.cat.categories) <= self.height + _MOST_SUMMARIES
            or not column.is_mostly_words
            or is_date(str(column.cells.iloc[0]))
            for column in self._columns_with_new_label(row)
        )

    def is_remark(self, row: int) -> bool:
        texts = [text for text in _texts(self.cells(row)) if text != UNSAVED_FORMULA]
        if len(self.columns) < 2 or not texts or is_gap(texts[0]) or not self.has_new_label(row):
            return False
        if texts[0] in ("#", "%") or texts[0].startswith("# "):
            return not str(self.columns[0].cells.iloc[0]).startswith("#")
        if len(texts) == 1:
            return True
        follows_blank = self.row_numbers[row] > self.row_numbers[row - 1] + 1
        has_values = any(not np.isnan(column.values[row]) for column in self.measured)
        return bool(follows_blank and self.measured and not has_values)

    def are_summaries(self, start: int, end: int) -> bool:
        """Whether each of the rows from `start` to `end` sums up those above `start`."""
        rows = range(start, end)
        sums = []
        means = []
        for column, (total, count) in zip(self.judged, self.sums, strict=True):
            closing_total, closing_count = sum_and_count(column.values[start:])
            sums.append(total - closing_total)
            means.append(sums[-1] / max(1, count - closing_count))
        chances = [self._chance(row, start, [sums, means]) for row in rows]
        if all(chance < _CHANCE_UNLABELLED for chance in chances):
            return True
        if not all(map(self.has_new_label, rows)):
            return False
        stand_out = all(map(self._stands_out, rows))
        if not stand_out and (len(rows) == 1 or min(chances) >= _CHANCE_LABELLED):
            return False
        if len(rows) == 1:
            return chances[0] < _CHANCE_LABELLED

        above = [finite(column.values[:start]) for column in self.judged]
        for statistic in OTHER_STATISTICS:
            expected = [float(statistic(values)) if len(values) > 1 else np.nan for values in above]
            others = [self._chance(row, start, [expected]) for row in rows]
            chances = list(map(min, chances, others))
        return max(chances) < _CHANCE_IN_BLOCK

    def _chance(self, row: int, start: int, statistics: list[list[float]]) -> float:
        """How likely an ordinary row would agree so well with any of these statistics."""
        agreeing = []
        present = 0
        for index, column in enumerate(self.judged):
            value = float(column.values[row])
            if not np.isfinite(value):
                continue
            present += 1
            tolerance = rounding_error(value)
            if any(abs(value - statistic[index]) <= tolerance for statistic in statistics):
                agreeing.append((finite(column.values[:start]), value, tolerance))
        if 2 * len(agreeing) <= present:  # A gap that was filled with the mean agrees too.
            agreeing = [entry for entry in agreeing if dwarfs(entry[0], entry[1])]
        return float(np.prod([chance_of_value(*agreement) for agreement in agreeing]))
