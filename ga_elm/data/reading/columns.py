"""A column of raw cells becomes numbers or labels, or an error that names the odd cell."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd

from ...runtime.types import Floats, Mask
from ..cells import (
    THOUSANDS_MARK,
    UNSAVED_FORMULA,
    are_clean,
    cell_text,
    is_error,
    is_gap,
    is_number,
    to_number,
)
from ..encoding import gap_numbers
from ..labels import plain, respellings
from ..wording import listing, option
from .decimals import Decimals

_SAMPLE_CELLS = 1000
_MOST_RESPELT_LABELS = 2000  # More than this are names or IDs.
_LARGEST_EXACT_INTEGER = 2**53


def cleaned(column: pd.Series) -> pd.Series:
    """Numbers stay as they are. Other columns become categories of clean text, or of floats."""
    if column.dtype.kind in "iuf":
        return column
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        cells = column.cat.categories
        if cells.inferred_type == "string" and are_clean(cells.to_numpy(object).tolist()):
            return column
    else:
        codes, cells = pd.factorize(column)
    kept = [cell if type(cell) is float else cell_text(cell) or None for cell in cells.tolist()]
    new_codes, categories = pd.factorize(np.array([*kept, None], object))
    values = pd.Categorical.from_codes(new_codes[codes], pd.Index(categories, object))
    return pd.Series(values, column.index)


@dataclass(frozen=True)
class ParsedColumn:
    """A column's cells beside their values, before its type is decided."""

    cells: pd.Series  # Named, and indexed by the file's row numbers.
    values: Floats  # NaN for a gap or a word.
    is_word: Mask
    gap_marks: Sequence[str]
    decimal: str | None = None  # The mark that cells of text were read with, if any had a mark.
    has_thousands: bool = False
    doubtful: str | None = None  # A cell that could be either of two numbers.

    @cached_property
    def is_mostly_words(self) -> bool:
        words = np.count_nonzero(self.is_word)
        return bool(words and words > np.count_nonzero(~np.isnan(self.values)))

    @cached_property
    def sum_and_count(self) -> tuple[float, int]:
        """Of the finite values."""
        is_finite = np.isfinite(self.values)
        finite = self.values if is_finite.all() else self.values[is_finite]
        with np.errstate(over="ignore", invalid="ignore"):
            return float(finite.sum()), len(finite)

    def head(self, count: int) -> "ParsedColumn":
        return replace(
            self,
            cells=self.cells.iloc[:count],
            values=self.values[:count],
            is_word=self.is_word[:count],
        )

    def check_errors(self) -> None:
        """Refuse a spreadsheet's error, even in a column that holds little else."""
        if not self.is_word.any():
            return
        cells = self.cells.cat.categories.to_numpy(object)
        marked = [cell for cell in cells if type(cell) is str and cell[0] == "#"]
        errors = [cell for cell in marked if is_error(cell) and cell not in self.gap_marks]
        if errors and self.cells.isin(errors).any():
            self._refuse(self.cells.isin(errors).to_numpy())

    def labels(self) -> pd.Series:
        column = self.cells.astype("category")
        texts = column.cat.categories
        if texts.inferred_type != "string":
            texts = pd.Index(list(map(cell_text, texts.tolist())))
        if self.gap_marks:
            texts = texts.where(~texts.isin(self.gap_marks))
        # Built from values, the labels get the type that this version of pandas has for text.
        distinct = pd.Series(np.append(texts.to_numpy(object), math.nan)).infer_objects()
        labels = distinct.array.take(column.cat.codes.to_numpy())  # A blank's -1 takes the NaN.
        return pd.Series(labels, column.index, name=column.name, copy=False)

    def numbers(self, offer_text: bool = True) -> pd.Series:
        """The values: as integers, if all are whole."""
        if self.doubtful is not None and (self.cells == self.doubtful).any():
            raise ValueError(
                f"{self._place((self.cells == self.doubtful).to_numpy())}: {self.doubtful} could "
                f"have a decimal mark or a thousands mark; pass {option('decimal', '.')} or "
                f"{option('decimal', ',')} to say which mark is the decimal one there"
            )
        faulty = self.is_word | np.isinf(self.values)
        if faulty.any():
            self._refuse(faulty, offer_text)
        if self.cells.dtype.kind in "iu" and not self.gap_marks:
            return self.cells
        values = self.values.astype(np.int64) if _are_whole(self.values) else self.values
        return pd.Series(values, self.cells.index, name=self.cells.name, copy=False)

    def _place(self, faulty: Mask) -> str:
        return f"row {self.cells.index[faulty.argmax()]}, column {self.cells.name!r}"

    def _refuse(self, faulty: Mask, offer_text: bool = False) -> NoReturn:
        cell = str(self.cells.iloc[faulty.argmax()])[:50]
        if cell == UNSAVED_FORMULA:
            raise ValueError(
                f"{self._place(faulty)}: the formula has no stored value; open the workbook in a "
                "spreadsheet program and save it"
            )
        problem = "is a spreadsheet's error" if is_error(cell) else "is not a number"
        remedies = ["correct it", f"mark it as a gap with {option('na', cell)}"]
        if offer_text:
            remedies.append(f"read the column as labels with {option('text', self.cells.name)}")
        if faulty[0]:
            remedies.append(
                f"if the row holds names, pass {option('header', int(self.cells.index[0]))}"
            )
        raise ValueError(f"{self._place(faulty)}: {cell!r} {problem}; {', or '.join(remedies)}")


def parse_column(cells: pd.Series, decimals: Decimals, gap_marks: Sequence[str]) -> ParsedColumn:
    """Find the value of each cell of a cleaned column. Nothing is refused yet."""
    if cells.dtype.kind in "iuf":
        column = ParsedColumn(cells, cells.to_numpy(float), np.zeros(len(cells), bool), gap_marks)
    elif _is_plainly_text(cells):
        blank = np.full(len(cells), np.nan)
        column = ParsedColumn(cells, blank, cells.notna().to_numpy(), gap_marks)
    else:
        column = _parse_text(cells, decimals, gap_marks)
    if not gap_marks:
        return column
    is_marked = np.isin(column.values, gap_numbers(gap_marks))
    return replace(column, values=np.where(is_marked, np.nan, column.values))


def _is_plainly_text(cells: pd.Series) -> bool:
    """Whether a sample shows that a column of many names or dates is not worth parsing."""
    if len(cells.cat.categories) < _SAMPLE_CELLS:
        return False
    sample = cells.iloc[:: max(1, len(cells) // _SAMPLE_CELLS)].dropna().tolist()
    return bool(sample) and not any(is_number(str(cell)) or is_gap(str(cell)) for cell in sample)


def _parse_text(cells: pd.Series, decimals: Decimals, gap_marks: Sequence[str]) -> ParsedColumn:
    distinct = cells.cat.categories.tolist()
    texts = [cell for cell in distinct if isinstance(cell, str) and cell not in gap_marks]
    decimal, doubtful = decimals.for_column(texts)
    values: list[float | None] = []
    marks: set[str] = set()
    for cell in distinct:
        if not isinstance(cell, str):
            values.append(cell)
        elif is_gap(cell) or cell in gap_marks:
            values.append(math.nan)
        else:
            values.append(to_number(cell, decimal))
            if values[-1] is not None:
                marks.update(mark for mark in THOUSANDS_MARK if mark in cell)
    values.append(math.nan)  # For blanks, whose code is -1.
    codes = cells.cat.codes.to_numpy()
    return ParsedColumn(
        cells,
        values=np.array(values, float)[codes],
        is_word=np.array([value is None for value in values])[codes],
        gap_marks=gap_marks,
        decimal=decimal if marks else None,
        has_thousands=THOUSANDS_MARK[decimal] in marks,
        doubtful=doubtful,
    )


def _are_whole(values: Floats) -> bool:
    for part in values[:_SAMPLE_CELLS], values:  # The first cells mostly settle it.
        if not ((part % 1 == 0) & (np.abs(part) < _LARGEST_EXACT_INTEGER)).all():
            return False
    return True


def unify_spellings(labels: pd.Series, distinct: Sequence[Hashable], notes: list[str]) -> pd.Series:
    """Give stray spellings of a label its usual one, with a note. `distinct` lists the labels."""
    if len(distinct) > _MOST_RESPELT_LABELS:
        return labels
    if len({plain(cell_text(label)) for label in distinct}) == len(distinct):
        return labels
    counts = labels.value_counts()
    corrected = respellings({label: count for label, count in counts.items() if count})
    if not corrected:
        return labels
    changes = [f"{stray!r} as {usual!r}" for stray, usual in corrected.items()]
    notes.append(f"In {labels.name}, read {listing(changes)}.")
    return labels.astype(object).map(lambda label: corrected.get(label, label))
