"""Logs as DataFrames and as CSV files."""

import os
from typing import Any

import pandas as pd
from deap import tools

from ..runtime.files import PathLike, check_version, reading, write_text
from .run import Run, new_logbook

_VERSION, _VERSION_COLUMN = 1, "log_version"


def as_history(log: Any) -> pd.DataFrame:
    """A run, logbook, DataFrame or saved log, as a DataFrame with one row per generation."""
    if isinstance(log, str | os.PathLike):
        log = load_log(log)
    log = log.logbook if isinstance(log, Run) else log
    if not isinstance(log, tools.Logbook | pd.DataFrame):
        raise TypeError(f"expected a run, logbook, DataFrame or path, got {type(log).__name__}")
    return pd.DataFrame(log)


def save_log(log: Any, path: PathLike) -> None:
    """Write a run's log, or any DEAP logbook of numbers, as CSV."""
    table = as_history(log).assign(**{_VERSION_COLUMN: _VERSION})
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def load_log(path: PathLike) -> tools.Logbook:
    with reading(path, "log"):
        table = pd.read_csv(path, dtype=str, index_col=False)  # Python's own parsing is exact.
        table = table.map(lambda cell: int(cell) if str(cell).isdigit() else float(cell))
        versions = table.pop(_VERSION_COLUMN)
        if table.empty or versions.isna().any():  # The version is last, so a cut row lacks it.
            raise ValueError("it is cut short")
    check_version(path, versions.max(), _VERSION)
    return new_logbook(table.to_dict("records"))
