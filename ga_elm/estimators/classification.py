"""What all classifiers share: labels, class weights and calibrated probabilities."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from ..data.scaling import Scaling
from ..network.problem import Problem
from ..runtime.types import Floats, Mask
from .base import ELMBase, Targets
from .calibration import calibrate
from .predicting import PredictsClasses
from .training import Learnt, TrainingRows

ClassWeight: TypeAlias = Mapping[Hashable, float] | Literal["balanced"] | None


class Classifier(ClassifierMixin, PredictsClasses, ELMBase):  # type: ignore[misc]
    """Its steps are a `Scaling`, the learning method's own, and a `Softmax`."""

    class_weight: ClassWeight

    def _read_targets(self, y: Targets) -> Floats:
        check_classification_targets(y)
        if not hasattr(self, "classes_"):
            self.classes_ = np.unique(y)
        is_member = y[:, None] == self.classes_
        known = is_member.any(axis=1)
        if not known.all():
            raise ValueError(f"the label {y[~known][0]!r} is not among the classes given at first")
        return np.where(is_member, 1.0, -1.0)

    def _usable_weights(self, X: Floats, Y: Floats, weights: Floats) -> Floats:
        usable = np.where(self._class_factors(Y, weights) > 0, weights, 0)
        if not usable.any():
            raise ValueError("class_weight and sample_weight leave no row with a weight above zero")
        return usable

    def _scale_targets(self, rows: Problem) -> Problem:
        return self._weigh_classes(rows)

    def _adopt(
        self,
        learnt: Learnt,
        rows: TrainingRows,
        scaling: Scaling,
        rng: np.random.Generator,
        used: Mask | None = None,
    ) -> None:
        softmax = calibrate(learnt.unseen[rows.groups], self._weigh_classes(rows.whole))
        self.steps_ = (replace(scaling, margin=learnt.margin), *learnt.steps, softmax)

    def _weigh_classes(self, rows: Problem) -> Problem:
        return rows._replace(weights=rows.weights * self._class_factors(rows.Y, rows.weights))

    def _class_factors(self, Y: Floats, weights: Floats) -> Floats:
        """How much each row's class counts."""
        factors: Floats
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            totals = weights @ (Y > 0)  # As repeated rows would give.
            factors = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf)
        else:
            classes = self.classes_
            factors = compute_class_weight(self.class_weight, classes=classes, y=classes)
        row_factors: Floats = factors[Y.argmax(axis=1)]
        return row_factors
