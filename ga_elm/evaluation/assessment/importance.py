"""Permutation importance (Breiman, "Random forests", Machine Learning 45, 2001)."""

import numpy as np
import pandas as pd

from ...runtime.types import Floats
from ..scores import log_loss, regression_scores
from .assess import Assessment

_SHUFFLES = 3
# Each column costs a prediction of all sampled rows, so wider tables get fewer of those.
_MOST_ROWS_TIMES_COLUMNS = 20_000
_FEWEST_ROWS = 100


def importances(assessment: Assessment) -> pd.DataFrame:
    """The rise in test loss when a column is shuffled, with a row for each shuffle.

    The encoded columns are shuffled by group. scikit-learn would encode each shuffle anew.
    """
    model = assessment.model
    groups = assessment.pipeline[0].groups()
    rng = np.random.default_rng(assessment.seed)
    count = max(_FEWEST_ROWS, _MOST_ROWS_TIMES_COLUMNS // len(groups))
    rows = rng.permutation(len(assessment.X_test))[:count]
    X = assessment.X_test[rows]
    y: np.ndarray = assessment.test.y[rows]

    def loss(inputs: Floats) -> float:
        if assessment.dataset.is_classification:
            return log_loss(model.predict_proba(inputs), y[:, None] == model.classes_)
        return regression_scores(y, model.predict(inputs))["rmse"]

    def loss_when_shuffled(columns: slice) -> float:
        shuffled = X.copy()
        shuffled[:, columns] = rng.permutation(X[:, columns])
        return loss(shuffled)

    losses = {
        name: [loss_when_shuffled(columns) for _ in range(_SHUFFLES)]
        for name, columns in groups.items()
    }
    return pd.DataFrame(losses) - loss(X)
