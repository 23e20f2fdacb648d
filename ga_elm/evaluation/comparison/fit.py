"""One task of a comparison: one model on one split."""

import time
import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.multioutput import MultiOutputRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags

from ...data.dataset import Dataset
from ...data.preparation import Preparation
from ...runtime.files import Document
from ...runtime.types import Floats
from ..fitting import seeded_copy
from ..running import Outcome
from ..scores import score

# The last rows are the same in every repeat, so significance is judged on stretches of them.
# Few and long stretches are nearly independent (Ibragimov and Müller, JBES 28, 2010).
PERIODS = 8


@dataclass(frozen=True, eq=False)
class Split:
    dataset: Dataset
    test_size: float
    ordered: bool
    seed: int

    def prepared(self) -> tuple[Floats, np.ndarray, Floats, np.ndarray]:
        """X and y of the training rows, and then those of the test rows."""
        train, test = self.dataset.split(self.seed, self.test_size, self.ordered)
        preparation = Preparation.learn(train.X)
        return preparation.apply(train.X), train.y, preparation.apply(test.X), test.y


def fit_and_score(given: BaseEstimator, split: Split) -> Outcome:
    classification = split.dataset.is_classification
    X_train, y_train, X_test, y_test = split.prepared()
    model = seeded_copy(given, split.seed, split.ordered)
    if not classification:
        model = _on_standard_targets(model, several=y_train.ndim > 1)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        start = time.perf_counter()
        model.fit(X_train, y_train)
        seconds = time.perf_counter() - start

    scores: Document = score(model, X_test, y_test, classification)
    scores["fit_seconds"] = seconds
    scores["neurons"] = getattr(getattr(model, "regressor_", model), "n_neurons_", None)
    if split.ordered:
        predicted = model.predict(X_test).reshape(y_test.shape)
        losses = predicted != y_test if classification else (predicted - y_test) ** 2
        periods = np.array_split(losses, min(PERIODS, len(losses)))
        scores["period_losses"] = [float(period.mean()) for period in periods]
    return Outcome(scores)


def _on_standard_targets(model: BaseEstimator, several: bool) -> BaseEstimator:
    """So that the targets' units favour no model. Those of ga_elm scale their own."""
    if type(model).__module__.startswith("ga_elm."):
        return model  # Centring would hide from it that a target is never negative.
    if several and not get_tags(model).target_tags.multi_output:
        model = MultiOutputRegressor(model)
    return TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
