"""Tables as people save them, read into named and typed columns."""

import csv
import math
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..runtime.files import PathLike
from .cells import clean, is_date, is_gap, is_number
from .columns import cleaned, typed
from .sources import Source, read_source

_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|average|合计|总计|平均值?", re.IGNORECASE)


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    na: Sequence[Any] = (),
    text: Sequence[str | int] = (),
    numbers: Sequence[str | int] = (),
    drop: Sequence[str | int] = (),
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, whitespace-separated, xlsx or xls file.

    Each column comes back as numbers or as text. `attrs["notes"]` lists what was passed over.
    The options settle what the file leaves open. Positions count from 1.

    Parameters
    ----------
    sheet : name or position; by default the largest sheet
    encoding, separator, decimal : found from the content by default
    header : the row that holds the column names, or 0 if none does
    na : further values that mark a gap
    text, numbers : columns to read as labels, or as numbers, whatever most of their cells hold
    drop : columns to leave out
    columns : the only columns to read
    """
    try:
        if decimal not in (None, ".", ","):
            raise ValueError(f"--decimal must be '.' or ',', got {decimal!r}")
        read = partial(read_source, Path(path), sheet, encoding, separator, decimal, header)
        table, places = _named_columns(source := read(()))
        names = list(table.columns)
        if text:  # Only now is it known where they are, and parsing has made 01 into 1.
            source = read([places[find_column(names, column)] for column in text])
            table, _ = _named_columns(source)
        dropped = [find_column(names, column) for column in drop]
        kinds = {
            find_column(names, c): k for k, group in ((float, numbers), (str, text)) for c in group
        }
        wanted = names if columns is None else [find_column(names, name) for name in columns]
        columns_read = {
            name: typed(table[name], source.decimal, [*map(str, na)], kinds.get(name), table)
            for name in wanted
            if name not in dropped
        }
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from None
    result = pd.DataFrame(columns_read, copy=False)
    result.index = pd.RangeIndex(len(result))
    result.attrs = {"notes": source.notes + [f"Left out {name}, as asked." for name in dropped]}
    result.attrs["columns"] = names
    return result


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """By name, or else by position: 1 is the first and -1 the last."""
    if (name := clean(str(wanted))) in names:
        return name
    alike = [other for other in names if other.casefold() == name.casefold()]
    if len(alike) == 1:
        return alike[0]
    if re.fullmatch(r"-?[0-9]+", name) and 1 <= abs(position := int(name)) <= len(names):
        return names[position - (position > 0)]
    listed = ", ".join(names[:30]) + ", …" * (len(names) > 30)
    raise ValueError(f"there is no column {wanted!r}; the {len(names)} columns are {listed}")


def _named_columns(source: Source) -> tuple[pd.DataFrame, dict[str, int]]:
    """The body without blanks, footers or a saved index, and each name's place in the file."""
    body = pd.DataFrame({i: cleaned(column) for i, column in source.body.items()}, copy=False)
    rows = _data_rows(body, source.notes)
    if not rows.any():
        raise ValueError("it has no rows of data")
    body = body if rows.all() else body[rows]
    used = [i for i, column in body.items() if column[:9].notna().any() or column.notna().any()]
    names = dict(enumerate(source.names))
    if names and used[-1] >= len(names):
        extra, labels = body[used[-1]].notna(), body[0]
        counted = labels.dtype.kind not in "iuf" or (labels == np.arange(len(labels)) + 1).all()
        if used[-1] > len(names) or not extra.all() or not (counted and labels.is_unique):
            raise ValueError(
                f"row {extra.idxmax()} has more cells than the header has names; "
                "quote any value that holds the separator, or set --separator or --header"
            )
        names = dict(enumerate(["", *source.names]))  # R gives its row names no header.
    first = names.get(used[0])
    if first in ("", "Unnamed: 0") and len(used) > 1 and _is_index(body[used[0]]):
        source.notes.append("Left out the unnamed first column: it is a saved index.")
        names.pop(used.pop(0))
    places: dict[str, int] = {}
    for number, i in enumerate(sorted({*used, *(i for i, name in names.items() if name)}), 1):
        name = names.get(i) or f"column {number}"
        places[f"{name} (column {number})" if name in places else name] = i
    table = {name: body.get(i, math.nan) for name, i in places.items()}
    return pd.DataFrame(table, copy=False), places


def _data_rows(body: pd.DataFrame, notes: list[str]) -> np.ndarray:
    """Mark the rows that are not blank, and not a closing total or remark."""
    rows = np.zeros(len(body), bool)
    for _, column in body.items():
        if not rows.all():
            rows |= column.notna().to_numpy()
    filled = np.flatnonzero(rows)
    several = len(filled) > 2 and body.iloc[filled[0]].count() > 1
    for index in filled[:1:-1] if several else ():
        cells = body.iloc[index].dropna()
        first, above = cells.iloc[0], body[cells.index[0]].iloc[:index]
        if not isinstance(first, str) or is_number(first) or is_date(first) or is_gap(first):
            break
        remark = len(cells) == 1 and (not rows[index - 1] or re.search(r"[ ：]|^\W+$", first))
        if not (remark or _TOTAL.fullmatch(first)) or (above == first).any():
            break
        rows[index] = False
        notes.append(f"Left out row {body.index[index]}: it is a total or a remark.")
    return rows


def _is_index(column: pd.Series) -> bool:
    return bool((column % 1 == 0).all() if column.dtype.kind in "iuf" else column.is_unique)
