"""CSV that a spreadsheet opens safely."""

import re
from collections.abc import Hashable

import pandas as pd

from ..runtime.files import PathLike, write_text
from .cells import to_number

# What a spreadsheet takes for the start of a formula. A sign on its own is harmless.
_FORMULA = re.compile(r"\s*[-=+@].|[\t\r]", re.DOTALL)


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a formula."""
    safe = table.apply(_defuse_column).rename(columns=_defuse)
    text: str = safe.to_csv(index=False, lineterminator="\n")
    return text


def save_csv(table: pd.DataFrame, path: PathLike) -> None:
    write_text(path, to_csv(table), "utf-8-sig")  # Without the mark Excel garbles Chinese.


def _defuse_column(column: pd.Series) -> pd.Series:
    return column if column.dtype.kind in "biuf" else column.map(_defuse)


def _defuse(cell: Hashable) -> Hashable:
    if isinstance(cell, str) and _FORMULA.match(cell) and to_number(cell, ".") is None:
        return f"'{cell}"
    return cell
