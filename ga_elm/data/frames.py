"""A table that is already in memory, made like one that `read_table` returns."""

from collections.abc import Sequence
from typing import TypedDict

import pandas as pd

from .cells import cell_text
from .encoding import GapMarks, gap_marks, gap_numbers, holds_numbers
from .reading.columns import unify_spellings
from .reading.names import Columns, find_columns
from .wording import option


class ReadingOptions(TypedDict, total=False):
    """The options of `read_table`."""

    sheet: str | int | None
    encoding: str | None
    separator: str | None
    decimal: str | None
    header: int | None
    na: GapMarks
    text: Columns
    numbers: Columns
    drop: Columns
    columns: Sequence[str] | None


def prepare_frame(
    frame: pd.DataFrame, reading: ReadingOptions, keep_times: bool = True
) -> pd.DataFrame:
    """A copy with text as names, rows numbered from 0, and `drop`, `na` and `text` applied.

    With `keep_times`, an index of dates becomes the first column.
    """
    for name, value in reading.items():
        if name not in ("drop", "na", "text") and value not in (None, (), []):
            raise ValueError(f"{option(name)} applies only to a file")
    table = frame.rename(columns=str).reset_index(drop=True)
    table.attrs = {}
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"the table has more than one column named {repeated!r}")
    # A table from `read_table` counts positions as its file does, unless it was changed since.
    names = frame.attrs.get("columns", [])
    if [name for name in names if name in table.columns] != list(table.columns):
        names = list(table.columns)

    dropped = find_columns(names, reading.get("drop", ()))
    notes = [*frame.attrs.get("notes", ()), *(f"Left out {name}, as asked." for name in dropped)]
    table = table.drop(columns=dropped, errors="ignore")
    marks = gap_marks(reading.get("na"))
    as_text = find_columns(names, reading.get("text", ()))
    for name, column in table.items():
        if marks or name in as_text or column.dtype.kind == "O":
            table[name] = _prepare_column(column, marks, name in as_text, notes)
    if keep_times and isinstance(frame.index, pd.DatetimeIndex) and "the index" not in table:
        table.insert(0, "the index", frame.index)

    file_format = dict(frame.attrs.get("format", {}))
    file_format["gap_marks"] = [*file_format.get("gap_marks", ()), *marks]
    table.attrs = {"notes": notes, "columns": names, "format": file_format}
    return table


def _prepare_column(
    column: pd.Series, marks: Sequence[str], as_text: bool, notes: list[str]
) -> pd.Series:
    if marks:
        column = column.mask(column.isin([*marks, *gap_numbers(marks)]))
    if not as_text and column.dtype.kind != "O":
        return column
    if not as_text and holds_numbers(column, marks, has_own_type=True):
        return column.astype(float)
    # Labels that are all of one type stay as they are. In a mixture, 1 and "1" are one label.
    content = pd.api.types.infer_dtype(column.dropna().astype(object))
    if as_text or content.startswith("mixed"):
        column = column.astype(object).map(cell_text, na_action="ignore")
    elif content != "string":
        return column
    return unify_spellings(column, column.dropna().unique(), notes)
