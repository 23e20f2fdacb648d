"""A column of raw cells becomes numbers or labels, or an error that names the odd cell."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .cells import decimal_mark, is_gap, to_number
from .sources import cell_text


def cleaned(column: pd.Series) -> pd.Series:
    """Numbers stay as they are. Other columns become categories of clean text, or of numbers."""
    if column.dtype.kind in "iuf":
        return column
    codes, cells = _distinct(column)
    kept = [cell if type(cell) is float else cell_text(cell) or None for cell in cells]
    merged, categories = pd.factorize(np.array([*kept, None], object))
    values = pd.Categorical.from_codes(merged[codes], pd.Index(categories, object), validate=False)
    return pd.Series(values, column.index)


def _distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's place among the distinct ones, with -1 for a blank, and those cells."""
    values = column.astype("category").array if column.dtype != object else None
    codes, cells = pd.factorize(column) if values is None else (values.codes, values.categories)
    return codes, cells.tolist()


def typed(
    column: pd.Series, decimal: str | None, na: list[str], kind: type | None, table: pd.DataFrame
) -> pd.Series:
    marks = [to_number(mark, ".") for mark in na]
    if column.dtype.kind not in "iuf" or kind is str:
        codes, distinct = _distinct(column)
        cells = [math.nan if cell in na else cell for cell in distinct]
        counts = np.bincount(codes + np.intp(1), minlength=len(cells) + 1)[1:]
        # Cells of rows that were left out linger among the categories.
        cells = [cell if count else math.nan for cell, count in zip(cells, counts, strict=True)]
        decimal = decimal or ("." if kind is str else _settle_decimal(column, cells, table))
        values = [_value(cell, decimal) for cell in cells]
        numbers = counts[[v is not None and v == v for v in values]].sum()
        words = counts[[value is None for value in values]].sum()
        if kind is str or (words > numbers and not kind):
            labels = [cell_text(cell) if cell == cell else cell for cell in cells]
            return pd.Series(
                pd.Series([*labels, math.nan]).array.take(codes), column.index, copy=False
            )
        if words:
            _refuse(
                column, column.isin([c for c, v in zip(cells, values, strict=True) if v is None])
            )
        column = pd.Series(np.array([*values, math.nan])[codes], column.index, name=column.name)
    if column.dtype.kind == "f" and np.isinf(column.to_numpy()).any():
        _refuse(column, np.isinf(column))
    column = (
        column.mask(column.isin([mark for mark in marks if mark is not None])) if na else column
    )
    whole = column.dtype.kind == "f" and _all_whole(column.to_numpy())
    return column.astype(np.int64) if whole else column


def _value(cell: Any, decimal: str) -> float | None:
    if not isinstance(cell, str):
        return float(cell)
    return math.nan if is_gap(cell) else to_number(cell, decimal)


def _all_whole(values: np.ndarray) -> bool:
    return all(((part % 1 == 0) & (abs(part) < 2**53)).all() for part in (values[:100], values))


def _settle_decimal(column: pd.Series, cells: list[Any], table: pd.DataFrame) -> str:
    def texts(values: Iterable[Any]) -> Iterable[str]:
        return (value for value in values if isinstance(value, str))

    if mark := decimal_mark(texts(cells)):
        return mark
    unclear = next((c for c in texts(cells) if to_number(c, ".") != to_number(c, ",")), None)
    if unclear is None:
        return "."
    if mark := decimal_mark(texts(table.head(1000).to_numpy().flat)):
        return mark
    raise ValueError(
        f"row {(column == unclear).idxmax()}, column {column.name!r}: {unclear} could have a "
        "decimal mark or a thousands mark; pass --decimal . or --decimal , to say which is decimal"
    )


def _refuse(column: pd.Series, faulty: pd.Series) -> None:
    row = faulty.idxmax()
    raise ValueError(
        f"row {row}, column {column.name!r}: {str(column[row])[:50]!r} is not a number like the "
        "others; correct it, mark it as a gap with --na, or read the column as labels with --text"
    )
