"""Turns a table with text and gaps into numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import check_is_fitted

from ..runtime.checks import check_memory


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fills gaps in numbers with the training median, and one-hot encodes text.

    Columns are matched by name. A gap in text is a category of its own, and a category not seen
    in training encodes as all zeros. `na` lists further values that mark a gap.
    """

    def __init__(self, na: Any = ()) -> None:
        self.na = na

    def fit(self, X: pd.DataFrame, y: Any = None) -> "TableEncoder":
        self.feature_names_in_ = X.columns.to_numpy(object)
        numbers, labels = self._columns(X, list(X.select_dtypes("number")))
        imputer = SimpleImputer(strategy="median", keep_empty_features=True)
        medians = imputer.fit(numbers).statistics_.tolist() if numbers.size else []
        categories = OneHotEncoder().fit(labels).categories_ if labels.size else []
        self.target_names_ = [*map(str, y.columns)] if hasattr(y, "columns") else None
        self.medians_ = dict(zip(numbers, medians, strict=True))
        self.categories_ = {
            name: found.tolist() for name, found in zip(labels, categories, strict=True)
        }
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        check_is_fitted(self)
        X = pd.DataFrame(X, columns=None if hasattr(X, "columns") else self.feature_names_in_)
        if missing := [name for name in self.feature_names_in_ if name not in X]:
            raise ValueError(f"the table lacks the column {missing[0]!r}, which the model needs")
        numbers, labels = self._columns(X, list(self.medians_))
        categories = list(self.categories_.values())
        width = numbers.shape[1] + sum(map(len, categories))
        check_memory(f"{len(X):,} rows of {width:,} encoded columns", 16 * len(X) * width)
        parts = [numbers.fillna(self.medians_).to_numpy()]
        if categories:
            one_hot = OneHotEncoder(categories=categories, handle_unknown="ignore")
            parts.append(one_hot.fit_transform(labels).toarray())
        return np.hstack(parts)

    def groups(self) -> dict[str, slice]:
        """The encoded columns that each of the table's columns becomes."""
        widths = dict.fromkeys(self.medians_, 1) | {k: len(v) for k, v in self.categories_.items()}
        ends = np.cumsum(list(widths.values()))
        return {
            name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)
        }

    def _columns(self, X: pd.DataFrame, numeric: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        marks = [*map(str, self.na), *pd.to_numeric(list(self.na), errors="coerce")]
        X = X[self.feature_names_in_]
        X = X.mask(X.isin(marks)) if marks else X
        labels = X.drop(columns=numeric).astype(object).fillna("").astype(str)
        return X[numeric].astype(float), labels
