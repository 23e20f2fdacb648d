"""CSV that a spreadsheet opens safely."""

import re
from typing import Any

import pandas as pd

from ..runtime.files import PathLike, write_text
from .cells import to_number


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which no text can run as a formula."""

    def defuse(cell: Any) -> Any:
        risky = isinstance(cell, str) and re.match(r"\s*[-=+@].|[\t\r]", cell, re.DOTALL)
        return f"'{cell}" if risky and to_number(cell, ".") is None else cell

    safe = table.apply(lambda column: column if column.dtype.kind in "biuf" else column.map(defuse))
    return safe.rename(columns=defuse).to_csv(index=False, lineterminator="\n")


def save_csv(table: pd.DataFrame, path: PathLike) -> None:
    write_text(path, to_csv(table), "utf-8-sig")  # Without the mark Excel garbles Chinese.
