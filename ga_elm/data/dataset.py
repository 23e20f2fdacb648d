"""A prediction problem: which columns are features, which are targets, and how rows are split."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from ..runtime.checks import check_name, check_number
from .cells import is_date
from .tables import find_column, read_table

TASKS = {"regression": False, "classification": True}
BUNDLED = {
    "diabetes": datasets.load_diabetes,
    "iris": datasets.load_iris,
    "wine": datasets.load_wine,
    "breast_cancer": datasets.load_breast_cancer,
    "digits": datasets.load_digits,
}
MOST_CATEGORIES, _FEWEST_ROWS = 1000, 5
_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|no|nr|index|idx|row)\.?)|.*(I[Dd]|编号|序号)|#")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features `X` (numbers or text, maybe with gaps) and targets `Y`, as DataFrames."""

    name: str
    X: pd.DataFrame
    Y: pd.DataFrame
    task: str
    notes: list[str] = field(default_factory=list)

    @property
    def is_classification(self) -> bool:
        return TASKS[self.task]

    @property
    def y(self) -> np.ndarray:
        return (self.Y.iloc[:, 0] if self.Y.shape[1] == 1 else self.Y).to_numpy()

    def split(self, seed: int, test_size: float, ordered: bool) -> tuple["Dataset", "Dataset"]:
        """Training and test rows: the last ones if `ordered`, else random, keeping class shares."""
        check_number("test_size", test_size, 0, 1, "()")
        count = len(self.X)
        held = min(max(1, round(test_size * count)), count - 2)
        sizes = self.Y.value_counts() if self.is_classification and not ordered else None
        fits = sizes is not None and sizes.min() > 1 and len(sizes) <= min(held, count - held)
        parts = train_test_split(
            np.arange(count),
            test_size=held,
            random_state=seed % 2**32,
            shuffle=not ordered,
            stratify=self.y if fits else None,
        )
        train, test = (
            Dataset(self.name, self.X.iloc[rows], self.Y.iloc[rows], self.task)
            for rows in map(np.sort, parts)
        )
        return train, test

    def summary(self) -> str:
        kind = f"{self.task}, {self.Y.nunique().iloc[0]} classes" if TASKS[self.task] else self.task
        targets = ", ".join(self.Y.columns)
        size = f"{len(self.X):,} rows, {self.X.shape[1]} feature{'s' * (self.X.shape[1] > 1)}"
        return "\n".join([f"{self.name}: {size}, target {targets} ({kind}).", *self.notes])

    def fingerprint_parts(self) -> list[Any]:
        hashes = (pd.util.hash_pandas_object(t, index=False).to_numpy() for t in (self.X, self.Y))
        return [self.task, *hashes]


def load_dataset(
    source: Any,
    target: str | int | Sequence[str | int] = -1,
    task: str | None = None,
    *,
    name: str | None = None,
    **reading: Any,
) -> Dataset:
    """Make a prediction problem of a file, a bundled set's name, a DataFrame or `(X, y)`.

    Parameters
    ----------
    target : one or more columns, by name or by position from 1; by default the last
    task : "regression" or "classification"; by default judged from the target
    reading : options of `read_table`
    """
    if isinstance(source, Dataset):
        return Dataset(name or source.name, source.X, source.Y, source.task, source.notes)
    if isinstance(source, str) and source in BUNDLED and not os.path.isfile(source):
        name, source = name or source, BUNDLED[source](as_frame=True).frame
        source = source.drop(columns=[find_column([*source], c) for c in reading.get("drop", ())])
    elif isinstance(source, str | os.PathLike):
        name, source = name or Path(source).stem, read_table(source, **reading)
    if isinstance(source, pd.DataFrame):
        table = source.rename(columns=str).reset_index(drop=True)
        names = source.attrs.get("columns", list(table.columns))
        wanted = [target] if isinstance(target, str | int) else target
        targets = [find_column(names, column) for column in wanted]
        if target == -1:
            targets = [table.dropna(axis=1, how="all").columns[-1]]
        if dropped := set(targets) - set(table.columns):
            raise ValueError(f"{dropped.pop()!r} cannot be both the target and dropped")
        X, Y, notes = table.drop(columns=targets), table[targets], [*source.attrs.get("notes", ())]
    else:
        X, Y = (pd.DataFrame(part).rename(columns=str).reset_index(drop=True) for part in source)
        notes = []
        if len(X) != len(Y):
            raise ValueError(f"X and y must have the same length, got {len(X)} and {len(Y)} rows")

    if (unlabelled := Y.isna().any(axis=1)).any():
        notes.append(f"Set aside {unlabelled.sum():,} rows with no target.")
        X, Y = X[~unlabelled], Y[~unlabelled].convert_dtypes()
        Y = pd.DataFrame({name: column.tolist() for name, column in Y.items()}, Y.index)
    if len(X) < _FEWEST_ROWS:
        raise ValueError(f"at least {_FEWEST_ROWS} rows with a target are needed, got {len(X)}")
    unusable = {name: why for name, column in X.items() if (why := _why_unusable(column))}
    notes += [f"Left out {name}: {why}." for name, why in unusable.items()]
    X = X.drop(columns=list(unusable))
    if X.shape[1] == 0:
        raise ValueError(" ".join(["no column is left to predict from.", *notes]))
    if gaps := int(X.isna().to_numpy().sum()):
        notes.append(f"{gaps:,} gaps in the features are filled from the training rows.")
    if labelled := [name for name, column in X.items() if not _is_numeric(column)]:
        notes.append(f"Read as categories: {', '.join(labelled)}.")
    task = task or ("classification" if _looks_like_classes(Y) else "regression")
    _check_targets(Y, check_name("task", task, TASKS))
    return Dataset(name or "data", X, Y, task, notes)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _why_unusable(column: pd.Series) -> str | None:
    values = column.dropna()
    if values.empty:
        return "it is empty"
    if _is_numeric(column):
        counter = column.name == "column 1" and values.iloc[0] <= 1 and (np.diff(values) == 1).all()
        named = _ID_NAME.fullmatch(column.name) and values.is_unique and (values % 1 == 0).all()
        return "it is an ID" if counter or named else None
    if column.dtype.kind in "mM" or values.head(100).map(str).map(is_date).mean() > 0.9:
        return "it holds dates or times"
    distinct = values.nunique()
    if distinct > 0.9 * len(values):
        return "it is an ID, or text that differs in almost every row"
    if distinct > MOST_CATEGORIES:
        raise ValueError(
            f"column {column.name!r} has {distinct:,} categories, more than the limit of "
            f"{MOST_CATEGORIES:,}; leave it out with --drop"
        )
    return None


def _looks_like_classes(Y: pd.DataFrame) -> bool:
    y = Y.iloc[:, 0]
    if Y.shape[1] > 1 or not _is_numeric(y) or (y % 1 != 0).any():
        return Y.shape[1] == 1 and not _is_numeric(y)
    counts = y.value_counts()
    codes = y.min() in (0, 1) and y.max() <= len(counts) + 1 and len(y) >= 5 * len(counts)
    balanced = len(counts) <= 50 and counts.max() <= 2 * counts.min()
    return bool(len(counts) <= 3 or (codes and (len(counts) <= 10 or balanced)))


def _check_targets(Y: pd.DataFrame, classes: bool) -> None:
    if classes and Y.shape[1] > 1:
        raise ValueError(f"classification takes one target, got {Y.shape[1]}")
    for name, column in Y.items():
        distinct = column.nunique()
        if distinct < 2:
            raise ValueError(f"the target {name!r} has the same value in every row")
        if not classes and not _is_numeric(column):
            raise ValueError(f"the target {name!r} holds text, but regression needs numbers")
        if classes and distinct > (most := min(MOST_CATEGORIES, 0.9 * len(column))):
            raise ValueError(
                f"the target {name!r} has {distinct:,} different labels, more than the limit of "
                f"{int(most):,} for this table; choose another with --target"
            )
