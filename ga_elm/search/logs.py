"""Logs as DataFrames and as CSV files."""

import csv
import io
import json
import math
import os
from numbers import Real
from typing import TypeAlias

import numpy as np
import pandas as pd
from deap import tools
from numpy.typing import ArrayLike

from ..runtime.files import PathLike, check_version, reading, write_text
from .logbook import SEPARATOR, Record, as_table, flat_records, new_logbook
from .run import Run

Log: TypeAlias = Run | tools.Logbook | pd.DataFrame | PathLike

# Version 1 is a full table of numbers. Version 2 may also have chapters, gaps and JSON cells.
_VERSION = 2
_VERSION_COLUMN = "log_version"


def as_history(log: Log) -> pd.DataFrame:
    """A run, logbook, DataFrame or saved log, as a DataFrame with one row per generation."""
    history = as_table(_records(log))
    if isinstance(log, pd.DataFrame):
        history.attrs = log.attrs
    return history


def save_log(log: Log, path: PathLike) -> None:
    """Write a log as CSV, with any chapters and array values.

    Parameters
    ----------
    log : Run, DEAP Logbook or DataFrame
    path : str or path
        The file to write. It is replaced whole, or not at all.
    """
    records = _records(log)
    if not records:
        raise ValueError("the log is empty, so there is nothing to save")
    columns = list(dict.fromkeys(name for record in records for name in record))
    has_chapters = any(SEPARATOR in str(name) for name in columns)
    all_numbers = all(isinstance(record.get(name), Real) for record in records for name in columns)
    version = 1 if all_numbers and not has_chapters else _VERSION

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*columns, _VERSION_COLUMN])
    for record in records:
        cells = [_write_cell(record[name]) if name in record else "" for name in columns]
        writer.writerow([*cells, version])
    write_text(path, text.getvalue())


def load_log(path: PathLike) -> tools.Logbook:
    """Read a log that `save_log` wrote.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    deap.tools.Logbook
        With its chapters. Values that were arrays, lists or tuples are arrays.
    """
    with reading(path, "log"):
        # As text, since Python's own parsing of numbers is exact.
        table = pd.read_csv(path, dtype=str, index_col=False, keep_default_na=False)
        lines = table.fillna("").to_dict("records")
        versions = [line.pop(_VERSION_COLUMN) for line in lines]
        if not lines or not all(versions):  # The version is last, so a cut line lacks it.
            raise ValueError("it is cut short")
        version = max(map(float, versions))
    check_version(path, version, _VERSION)
    with reading(path, "log"):
        gap = "nan" if version == 1 else ""
        return new_logbook(_read_line(line, gap) for line in lines)


def _records(log: Log) -> list[Record]:
    if isinstance(log, str | os.PathLike):
        log = load_log(log)
    if isinstance(log, Run):
        return flat_records(log.logbook)[: log.generation + 1]
    if isinstance(log, tools.Logbook):
        return flat_records(log)
    if isinstance(log, pd.DataFrame):
        return list(log.to_dict("records"))
    raise TypeError(f"expected a run, logbook, DataFrame or path, got {type(log).__name__}")


def _write_cell(value: ArrayLike) -> str:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    # Text gets quotes of its own, so a spreadsheet never takes it for a formula.
    return json.dumps(value, default=_as_json)


def _as_json(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)


def _read_line(line: dict[str, str], gap: str) -> Record:
    return {name: _read_cell(cell or gap) for name, cell in line.items() if cell or gap}


def _read_cell(cell: str) -> ArrayLike:
    if cell in ("nan", "inf", "-inf"):
        return float(cell)
    value: ArrayLike = json.loads(cell)
    if not isinstance(value, list):
        return value
    try:
        return np.array(value)
    except ValueError:  # Lists of different lengths.
        return value
