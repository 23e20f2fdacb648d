"""Learning a table's schema, and turning its rows into numbers by that schema.

These are plain functions, so that a saved model predicts without importing scikit-learn.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..runtime.checks import check_memory
from ..runtime.types import Floats, Indices
from .cells import cell_text, is_gap, to_any_number, to_number
from .labels import respellings
from .schema import Column, FileFormat, NumberColumn, Schema, TextColumn

Table: TypeAlias = "pd.DataFrame | NDArray[np.generic]"
Cells: TypeAlias = "pd.Series | NDArray[np.generic]"
GapMarks: TypeAlias = str | float | Iterable[str | float] | None

UNSEEN = -1  # The code of a category that the training rows did not have.
# Up to here, converting a whole DataFrame is quicker than taking its columns one by one.
_FEW_ROWS = 50


def default_name(place: int) -> str:
    return f"column {place + 1}"


def gap_marks(na: GapMarks) -> tuple[str, ...]:
    """One mark or several, as a tuple of clean text."""
    if na is None:
        return ()
    marks = [na] if isinstance(na, str) or not isinstance(na, Iterable) else na
    return tuple(dict.fromkeys(map(cell_text, marks)))


def gap_numbers(marks: Sequence[str]) -> list[float]:
    return [number for number in map(to_any_number, marks) if number is not None]


def learn_schema(
    table: Table, target_names: Sequence[str] = (), na: GapMarks = (), gap_flags: bool = True
) -> Schema:
    """Decide each column's type, and learn its categories or its fill value and range.

    A DataFrame from `read_table` or `load_dataset` brings its file's format along in `attrs`.
    """
    is_frame = isinstance(table, pd.DataFrame)
    frame = pd.DataFrame(table, copy=False)
    file_format = FileFormat.from_json(getattr(table, "attrs", {}).get("format", {}))
    marks = gap_marks([*file_format.gap_marks, *gap_marks(na)])
    file_format = replace(file_format, gap_marks=marks)

    columns: list[Column] = []
    for place, (label, cells) in enumerate(frame.items()):
        name = str(label) if is_frame else default_name(place)
        if holds_numbers(cells, marks, has_own_type=is_frame):
            values = _numbers(name, cells, file_format)
            columns.append(_learn_numbers(name, values, gap_flags))
        else:
            columns.append(_learn_categories(name, cells, marks))
    return Schema(tuple(columns), tuple(target_names), file_format)


def holds_numbers(cells: pd.Series, marks: Sequence[str], has_own_type: bool) -> bool:
    if cells.dtype != object:
        return cells.dtype.kind in "iuf"
    present = [cell for cell in cells.dropna().unique() if cell_text(cell) not in marks]
    if not all(isinstance(cell, Real) and not isinstance(cell, bool) for cell in present):
        return False
    # Whole numbers that a DataFrame holds as objects are codes; an array has no other choice.
    return not has_own_type or any(cell % 1 != 0 for cell in present)


def _learn_numbers(name: str, values: Floats, gap_flags: bool) -> NumberColumn:
    present = values[~np.isnan(values)]
    if present.size == 0:
        return NumberColumn(name, fill=0.0)
    return NumberColumn(
        name,
        fill=float(np.median(present)),
        has_gap_flag=gap_flags and present.size < values.size,
        training_range=(float(present.min()), float(present.max())),
    )


def _learn_categories(name: str, cells: pd.Series, marks: Sequence[str]) -> TextColumn:
    counts: dict[str, int] = {}
    for cell, count in cells.astype(object).value_counts(dropna=False).items():
        label = "" if pd.isna(cell) or cell_text(cell) in marks else cell_text(cell)
        counts[label] = counts.get(label, 0) + count
    return TextColumn(name, tuple(sorted(counts.keys() - respellings(counts).keys())))


def encode(schema: Schema, table: Table) -> Floats:
    """The table as a matrix of finite numbers, with the columns `schema.encoded_names`."""
    columns = select_columns(schema, table)
    width = len(schema.encoded_names)
    check_memory(f"{len(table):,} rows of {width:,} encoded columns", 16 * len(table) * width)
    encoded = np.zeros((len(table), width))

    for column in schema.number_columns:
        place = schema.groups[column.name].start
        values = _numbers(column.name, columns[column.name], schema.file_format)
        gaps = np.isnan(values)
        encoded[:, place] = np.where(gaps, column.fill, values)
        if column.has_gap_flag:
            encoded[:, place + 1] = gaps

    for text in schema.text_columns:
        codes = category_codes(text, columns[text.name], schema.file_format)
        rows = np.flatnonzero(codes != UNSEEN)
        encoded[rows, schema.groups[text.name].start + codes[rows]] = 1
    return encoded


def select_columns(schema: Schema, table: Table) -> dict[str, Cells]:
    """The schema's columns: by name from a DataFrame, and by position from an array."""
    if isinstance(table, pd.DataFrame):
        places = {str(label): place for place, label in enumerate(table.columns.tolist())}
        missing = [name for name in schema.names if name not in places]
        if not missing and len(table) > _FEW_ROWS:
            return {name: table.iloc[:, places[name]] for name in schema.names}
        if not missing:
            cells = table.to_numpy(object)
            return {name: cells[:, places[name]] for name in schema.names}
        if schema.names != tuple(map(default_name, range(len(places)))):
            raise ValueError(f"the table lacks the column {missing[0]!r}, which the model needs")
    array = np.asarray(table)
    if array.ndim != 2 or array.shape[1] != len(schema.names):
        raise ValueError(f"expected rows of {len(schema.names)} columns, got shape {array.shape}")
    return dict(zip(schema.names, array.T, strict=True))


def category_codes(column: TextColumn, cells: Cells, file_format: FileFormat) -> Indices:
    """Each cell's place among the column's categories, or UNSEEN."""
    codes, distinct = pd.factorize(cells)
    places = []
    for cell in [*distinct.tolist(), ""]:  # A blank has the code -1, and so takes the last place.
        is_marked = cell_text(cell) in file_format.gap_marks
        place = column.lookup.find("" if is_marked else cell)
        places.append(UNSEEN if place is None else place)
    found: Indices = np.array(places)[codes]
    return found


def _numbers(name: str, cells: Cells, file_format: FileFormat) -> Floats:
    """The cells as floats, with NaN for each gap."""
    values: Floats
    if cells.dtype.kind in "biuf":
        values = np.asarray(cells, dtype=float)
    else:
        values = np.array([_number(name, cell, file_format) for cell in cells.tolist()], float)
    if file_format.gap_marks:
        values = np.where(np.isin(values, gap_numbers(file_format.gap_marks)), np.nan, values)
    if np.isinf(values).any():
        raise ValueError(f"column {name!r} holds infinity, at index {np.isinf(values).argmax()}")
    return values


def _number(name: str, cell: Hashable, file_format: FileFormat) -> float:
    if isinstance(cell, float | int | Real):
        return float(cell)
    text = cell_text(cell)
    if pd.isna(cell) or is_gap(text) or text in file_format.gap_marks:
        return np.nan
    decimal = file_format.decimal if isinstance(cell, str) else "."
    number = to_number(text, decimal or ".")
    if number is None:
        raise ValueError(f"column {name!r} held numbers in training, but now holds {text!r}")
    return number
