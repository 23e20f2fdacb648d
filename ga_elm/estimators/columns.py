"""How an estimator reads a DataFrame: the first step of a model that was fitted to one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.encoding import Table, category_codes, encode, learn_schema, select_columns
from ..data.schema import Schema, TextColumn
from ..data.seconds import check_time_kinds, time_kinds, with_seconds
from ..data.splitting import deal_folds, row_groups
from ..runtime.types import Floats, Indices

# A text column with more categories than this is encoded by their mean targets, not one-hot.
MOST_INDICATORS = 64
_FOLDS = 10
# The prior weights, in rows, among which a category's shrinkage toward the mean is chosen.
_PRIOR_ROWS = (0.5, 2.0, 8.0, 32.0, 128.0)


@dataclass(frozen=True, eq=False)
class Columns:
    """Encodes a table by its schema, and each column of many categories by their mean targets.

    That is the encoding of D. Micci-Barreca, "A preprocessing scheme for high-cardinality
    categorical attributes in classification and prediction problems", 2001.

    Attributes
    ----------
    means : for each such column, an array of shape (categories + 1, outputs)
        Its last row is for a category not seen in training. These columns come last.
    times : for each column of dates or durations, its kind, as in `data.seconds`
    """

    schema: Schema
    means: dict[str, Floats]
    times: dict[str, str]

    @classmethod
    def learn(
        cls, table: pd.DataFrame, Y: Floats, weights: Floats, ordered: bool
    ) -> tuple[Self, Floats]:
        """Return the step, and the training rows, each encoded without its own target."""
        times = time_kinds(table)
        table = with_seconds(table)
        schema = learn_schema(table)
        cells = select_columns(schema, table)
        many = [text for text in schema.text_columns if len(text.categories) > MOST_INDICATORS]
        means = {}
        out_of_fold = []
        if many:
            groups = np.arange(len(Y)) if ordered else row_groups(table, Y)
            folds = deal_folds(groups, _FOLDS, None if ordered else np.random.default_rng(0))
        for text in many:
            codes = category_codes(text, cells[text.name], schema.file_format)
            means[text.name], unseen = _category_means(text, codes, Y, weights, folds)
            out_of_fold.append(unseen)
        step = cls(schema, means, {name: times[name] for name in schema.names if name in times})
        return step, np.hstack([*step._one_hot(table), *out_of_fold])

    @cached_property
    def one_hot_schema(self) -> Schema | None:
        """The schema of the columns that are not encoded by means, if there are any."""
        columns = tuple(column for column in self.schema.columns if column.name not in self.means)
        return replace(self.schema, columns=columns) if columns else None

    @cached_property
    def inputs(self) -> Indices:
        """For each encoded column, the place of its table column in the schema."""
        groups = self.one_hot_schema.groups if self.one_hot_schema else {}
        widths = {name: group.stop - group.start for name, group in groups.items()}
        widths |= {name: means.shape[1] for name, means in self.means.items()}
        places = [self.schema.names.index(name) for name in widths]
        return np.repeat(places, list(widths.values()))

    def encode(self, X: ArrayLike) -> Floats:
        table: Table = self._with_seconds(X) if isinstance(X, pd.DataFrame) else _as_array(X)
        if len(table) == 0:
            raise ValueError("X has no rows")
        if not self.means:
            return encode(self.schema, table)
        cells = select_columns(self.schema, table)
        looked_up = [
            self.means[text.name][category_codes(text, cells[text.name], self.schema.file_format)]
            for text in self.schema.text_columns
            if text.name in self.means
        ]
        named = pd.DataFrame({name: np.asarray(column) for name, column in cells.items()})
        return np.hstack([*self._one_hot(named), *looked_up])

    def _with_seconds(self, table: pd.DataFrame) -> pd.DataFrame:
        found = time_kinds(table)
        if not found:
            return table
        number_kinds = {column.name: "numbers" for column in self.schema.number_columns}
        check_time_kinds(found, number_kinds | self.times)
        return with_seconds(table)

    def _one_hot(self, table: pd.DataFrame) -> list[Floats]:
        return [encode(self.one_hot_schema, table)] if self.one_hot_schema else []


def _as_array(rows: ArrayLike) -> Table:
    # NumPy would make text of the numbers in a list of mixed rows.
    return np.array(rows, object) if isinstance(rows, list | tuple) else np.asarray(rows)


def _category_means(
    text: TextColumn, codes: Indices, Y: Floats, weights: Floats, folds: Indices
) -> tuple[Floats, Floats]:
    """Each category's shrunk mean target, and each row's from the folds other than its own."""
    overall = np.average(Y, axis=0, weights=weights)
    sums = np.zeros((_FOLDS, len(text.categories) + 1, Y.shape[1]))
    counts = np.zeros((_FOLDS, len(text.categories) + 1, 1))
    np.add.at(sums, (folds, codes), weights[:, None] * (Y - overall))
    np.add.at(counts, (folds, codes), weights[:, None])
    other_sums = (sums.sum(axis=0) - sums)[folds, codes]
    other_counts = (counts.sum(axis=0) - counts)[folds, codes]

    def squared_error(prior: float) -> float:
        errors = Y - overall - other_sums / (other_counts + prior)
        return float(weights @ np.square(errors).sum(axis=1))

    prior = min(_PRIOR_ROWS, key=squared_error)
    means = overall + sums.sum(axis=0) / (counts.sum(axis=0) + prior)
    return means, overall + other_sums / (other_counts + prior)
