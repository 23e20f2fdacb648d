"""A prediction problem: which columns are features, which are targets, and how rows are split."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..runtime.checks import check_name
from ..runtime.files import PathLike
from ..runtime.types import Indices
from . import roles
from .cells import cell_text
from .frames import ReadingOptions, prepare_frame
from .reading.names import find_column
from .splitting import hold_out
from .tables import read_table
from .times import find_time_order
from .wording import counted, listing, option

TASKS = {"regression": False, "classification": True}  # Whether the task's targets are classes.
BUNDLED = ("diabetes", "iris", "wine", "breast_cancer", "digits")  # They come with scikit-learn.
_FEWEST_ROWS = 5


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features `X` (numbers or text, maybe with gaps) and targets `Y`, as DataFrames.

    Their index is each row's place, from 0, among the source's rows of data. If `ordered`, the
    rows run from the earliest to the latest. `notes` says what was decided about the source.
    """

    name: str
    X: pd.DataFrame
    Y: pd.DataFrame
    task: str
    notes: list[str] = field(default_factory=list)
    ordered: bool = False

    @property
    def is_classification(self) -> bool:
        return TASKS[self.task]

    @property
    def y(self) -> NDArray[np.generic]:
        """The targets as an array: flat, if there is one."""
        targets = self.Y.iloc[:, 0] if self.Y.shape[1] == 1 else self.Y
        return np.asarray(targets)

    def split(
        self, seed: int, test_size: float, ordered: bool | None = None
    ) -> tuple["Dataset", "Dataset"]:
        """Divide the rows into training rows and test rows.

        Parameters
        ----------
        seed : int
            Decides which rows are drawn.
        test_size : float
            The share of the rows to hold out.
        ordered : bool, optional
            Whether to hold out the last rows, and not a random draw that keeps the classes'
            shares. By default, whether the rows are known to be in time order.
        """
        if ordered is None:
            ordered = self.ordered
        rows = self if ordered else self._in_source_order()
        train, test = hold_out(
            rows.X, rows.Y, test_size, seed, ordered=ordered, stratify=self.is_classification
        )
        return rows._take(train, ordered), rows._take(test, ordered)

    def summary(self) -> str:
        """The problem's size and task, and then the notes, a line each."""
        size = f"{counted(len(self.X), 'row')}, {counted(self.X.shape[1], 'feature')}"
        task = self.task
        if self.is_classification:
            task += f", {self.Y.iloc[:, 0].nunique()} classes"
        heading = f"{self.name}: {size}, target {', '.join(self.Y.columns)} ({task})."
        return "\n".join([heading, *self.notes])

    def fingerprint_parts(self) -> list[str | NDArray[np.uint64]]:
        """What a stored study knows its data by."""
        rows = self._in_source_order()
        hashes = [pd.util.hash_pandas_object(part, index=False) for part in (rows.X, rows.Y)]
        return [self.task, *(part.to_numpy() for part in hashes)]

    def _in_source_order(self) -> "Dataset":
        return self._take(np.argsort(self.X.index), ordered=False) if self.ordered else self

    def _take(self, rows: Indices, ordered: bool) -> "Dataset":
        return replace(self, X=self.X.iloc[rows], Y=self.Y.iloc[rows], notes=[], ordered=ordered)


Source: TypeAlias = "PathLike | pd.DataFrame | tuple[ArrayLike, ArrayLike] | Dataset"


def load_dataset(
    source: Source,
    target: str | int | Sequence[str | int] = -1,
    task: str | None = None,
    *,
    name: str | None = None,
    **reading: Unpack[ReadingOptions],
) -> Dataset:
    """Make a prediction problem of a table.

    IDs, dates and rows with no target are left out. Rows that follow a column of dates are put
    in time order. `summary()` says what was decided.

    Parameters
    ----------
    source : path, name of a bundled set, DataFrame, (X, y) or Dataset
        The bundled sets are diabetes, iris, wine, breast_cancer and digits.
    target : column or list of columns, default=-1
        By name, or by position from 1. By default the last column.
    task : {"regression", "classification"}, optional
        By default judged from the target.
    name : str, optional
        What reports call the data. By default the file's name.
    **reading
        Options of `read_table`. `drop`, `na` and `text` also apply to a table in memory.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> from ga_elm import load_dataset
    >>> print(load_dataset("iris").summary())
    iris: 150 rows, 4 features, target target (classification, 3 classes).
    """
    if isinstance(source, Dataset):
        return replace(source, name=name or source.name)
    if isinstance(source, str) and source in BUNDLED and not os.path.isfile(source):
        name = name or source
        table = prepare_frame(_load_bundled(source), reading)
    elif isinstance(source, str | os.PathLike):
        name = name or Path(source).stem
        table = read_table(source, **reading)
    elif isinstance(source, pd.DataFrame):
        table = prepare_frame(source, reading)
    else:
        X, Y = (pd.DataFrame(part) for part in source)
        if len(X) != len(Y):
            raise ValueError(f"X and y must have the same length, got {len(X)} and {len(Y)} rows")
        Y = prepare_frame(Y, {"na": reading.get("na", ())}, keep_times=False)
        return _make_dataset(name or "data", prepare_frame(X, reading), Y, task)

    targets = _find_targets(table, target)
    return _make_dataset(name or "data", table.drop(columns=targets), table[targets], task)


def _load_bundled(name: str) -> pd.DataFrame:
    from sklearn import datasets  # Slow to import, and a file needs none of it.

    return getattr(datasets, f"load_{name}")(as_frame=True).frame


def _find_targets(table: pd.DataFrame, target: str | int | Sequence[str | int]) -> list[str]:
    if target == -1:
        filled = table.columns[table.notna().any().to_numpy()]
        return list(filled[-1:] if len(filled) else table.columns[-1:])
    wanted = [target] if isinstance(target, str | int) else target
    targets = list(dict.fromkeys(find_column(table.attrs["columns"], name) for name in wanted))
    for name in targets:
        if name not in table.columns:
            raise ValueError(f"{name!r} cannot be both the target and dropped")
    return targets


def _make_dataset(name: str, X: pd.DataFrame, Y: pd.DataFrame, task: str | None) -> Dataset:
    notes = list(X.attrs["notes"])
    file_format = X.attrs["format"]
    X.attrs = {}  # pandas would copy them with each column.
    Y.attrs = {}

    unlabelled = Y.isna().any(axis=1)
    if unlabelled.any():
        notes.append(f"Set aside {counted(unlabelled.sum(), 'row')} with no target.")
        X = X[~unlabelled]
        Y = Y[~unlabelled].convert_dtypes()  # Gaps had made floats of whole numbers.
        Y = pd.DataFrame({target: column.tolist() for target, column in Y.items()}, Y.index)
    if len(X) < _FEWEST_ROWS:
        raise ValueError(f"at least {_FEWEST_ROWS} rows with a target are needed, got {len(X)}")
    task = _settle_task(Y, task)

    reasons = {label: roles.why_unusable(column) for label, column in X.items()}
    unusable = {label: reason for label, reason in reasons.items() if reason}
    notes += [f"Left out {label}: {reason}." for label, reason in unusable.items()]
    times = [label for label, reason in unusable.items() if reason.startswith(roles.HOLDS_TIMES)]
    order = find_time_order(X[times])
    X = X.drop(columns=list(unusable))
    if X.shape[1] == 0:
        advice = "To forecast a series from its past, use `ga-elm forecast` or ga_elm.Forecaster."
        raise ValueError(" ".join(["no column is left to predict from.", advice, *notes]))
    if order:
        X = X.iloc[order.positions]
        Y = Y.iloc[order.positions]
        how = "were newest first, and are now" if order.newest_first else "are"
        notes.append(
            f"The rows {how} in time order by {order.column}: by default the latest are held out."
        )

    notes += _notes_on_values(X, Y if task == "regression" else Y.iloc[:, :0])
    X.attrs = {"format": file_format}  # For the encoder, which saves it with the model.
    return Dataset(name, X, Y, task, notes, ordered=order is not None)


def _settle_task(Y: pd.DataFrame, task: str | None) -> str:
    if task is None:
        has_classes = Y.shape[1] == 1 and roles.looks_like_classes(Y.iloc[:, 0])
        task = "classification" if has_classes else "regression"
    is_classification = check_name("task", task, TASKS)
    if is_classification and Y.shape[1] > 1:
        raise ValueError(f"classification takes one target, got {Y.shape[1]}")
    for _, column in Y.items():
        roles.check_target(column, is_classification)
    return task


def _notes_on_values(X: pd.DataFrame, measured_targets: pd.DataFrame) -> list[str]:
    notes = []
    gaps = int(X.isna().to_numpy().sum())
    if gaps:
        notes.append(f"The features have {counted(gaps, 'gap')}, which the model can tell apart.")
    labelled = [name for name, column in X.items() if not roles.is_numeric(column)]
    if labelled:
        notes.append(f"Read as categories: {', '.join(labelled)}.")

    marked = defaultdict(list)
    for name, column in [*X.items(), *measured_targets.items()]:
        mark = roles.likely_gap_mark(column) if roles.is_numeric(column) else None
        if mark is not None:
            marked[cell_text(mark)].append(name)
    for text, names in marked.items():
        notes.append(
            f"{text} lies apart from the other values of {listing(names)}; "
            f"if it marks a gap, pass {option('na', text)}."
        )
    return notes
