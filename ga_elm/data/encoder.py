"""A scikit-learn transformer that turns a table with text and gaps into numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted

from ..runtime.types import Floats
from .encoding import GapMarks, Table, encode, learn_schema
from .schema import Schema


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn a table of numbers, text and gaps into a matrix of numbers.

    A gap among numbers gets the training median. Text is one-hot encoded: a gap is a category of
    its own, and a category not seen in training encodes as all zeros. A DataFrame's columns are
    matched by name, and an array's by position.

    Parameters
    ----------
    na : value or list of values, default=()
        Further values that mark a gap. Those given to `read_table` or `load_dataset` come with
        the table, and need not be repeated.
    gap_flags : bool, default=True
        Whether a column of numbers that has gaps in the training rows is followed by a column
        that is 1 at each gap, so that a model can tell a gap from the median.

    Attributes
    ----------
    schema_ : Schema
        All that was learnt. `schema_.describe()` says it in words.

    Examples
    --------
    >>> import pandas as pd
    >>> from ga_elm import TableEncoder
    >>> table = pd.DataFrame({"load": [1.0, None, 3.0], "site": ["north", "south", "north"]})
    >>> TableEncoder().set_output(transform="pandas").fit_transform(table)
       load  load_is_gap  site_north  site_south
    0   1.0          0.0         1.0         0.0
    1   2.0          1.0         0.0         1.0
    2   3.0          0.0         1.0         0.0
    """

    def __init__(self, na: GapMarks = (), gap_flags: bool = True) -> None:
        self.na = na
        self.gap_flags = gap_flags

    @classmethod
    def from_schema(cls, schema: Schema) -> Self:
        """Make a fitted encoder.

        Parameters
        ----------
        schema : Schema
            Another encoder's `schema_`.
        """
        encoder = cls(na=schema.file_format.gap_marks)
        encoder._adopt(schema, has_names=True)
        return encoder

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Learn the schema.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_columns)
            The training rows.
        y : DataFrame, optional
            Only its column names are kept, to name the predictions of several targets.
        """
        table = _as_table(X)
        if len(table) == 0:
            raise ValueError("the table has no rows to learn from")
        target_names = [str(name) for name in getattr(y, "columns", ())]
        schema = learn_schema(table, target_names, self.na, self.gap_flags)
        self._adopt(schema, has_names=isinstance(table, pd.DataFrame))
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Encode rows: first the columns of numbers, and then those of text.

        Parameters
        ----------
        X : DataFrame or array of shape (n_rows, n_columns)
            A DataFrame may have further columns, and any order.
        """
        check_is_fitted(self)
        table = _as_table(X)
        if isinstance(table, np.ndarray) and table.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {table.shape[1]} features, but TableEncoder is expecting "
                f"{self.n_features_in_} features as input"
            )
        return encode(self.schema_, table)

    def groups(self) -> dict[str, slice]:
        """The encoded columns that each of the table's columns becomes."""
        return dict(self.schema_.groups)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """The names of the encoded columns.

        Parameters
        ----------
        input_features : list of str, optional
            Names for the table's columns, if it was an array.
        """
        check_is_fitted(self)
        names = self.schema_.names if input_features is None else tuple(input_features)
        if hasattr(self, "feature_names_in_") and names != self.schema_.names:
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(names) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}")
        pairs = zip(self.schema_.columns, names, strict=True)
        renamed = Schema(tuple(replace(column, name=name) for column, name in pairs))
        return np.array(renamed.encoded_names, dtype=object)

    def _adopt(self, schema: Schema, has_names: bool) -> None:
        self.schema_ = schema
        self.n_features_in_ = len(schema.names)
        if has_names:
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        elif hasattr(self, "feature_names_in_"):  # From an earlier fit.
            del self.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        return tags


def _as_table(X: ArrayLike) -> Table:
    if isinstance(X, pd.DataFrame):
        return X
    if isinstance(X, list | tuple):  # NumPy would make text of the numbers in a mixed row.
        X = np.array(X, dtype=object)
    return check_array(X, dtype=None, ensure_all_finite=False)
