"""A table as a study's problem: evolve an ELM on some rows, and test it on the others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from ...data.dataset import Dataset
from ...objectives.weights import ELMFitness
from ...runtime.files import Document
from ...runtime.types import Floats
from ...search.run import Run
from ..running import Outcome
from ..running.copies import fresh_copy
from .measure import Measure
from .rows import Rows, folds
from .settings import FITNESS_SETTINGS, Settings, fitness_class, pick

RowSplitter: TypeAlias = Callable[[Dataset, int, float, bool], tuple[Rows, Rows]]


@dataclass(frozen=True, eq=False)
class TableProblem:
    """A table, and how every run splits and scores it.

    Attributes
    ----------
    raw_targets : whether some loss needs the targets as they are. All variants then fit an
        intercept. Otherwise the targets are centred, and several are also standardised.
    """

    dataset: Dataset
    measure: Measure
    raw_targets: bool
    test_size: float
    ordered: bool
    split_rows: RowSplitter

    @property
    def identity(self) -> Dataset:
        return self.dataset

    @property
    def scoring(self) -> Document:
        targets = self.dataset.Y.columns
        if self.dataset.is_classification:
            codes = "±1 class codes" if self.raw_targets else "class indicators"
            of = None if self.measure.needs_raw_targets else codes
        elif len(targets) > 1:
            of = "all targets" if self.raw_targets else "standardised targets"
        else:
            of = None if targets[0] == "0" else targets[0]  # An array has no name.
        return {"loss": self.measure.name, "of": of}

    def instance(self, settings: Settings, seed: int) -> "TableInstance":
        return TableInstance(self, settings, seed)


class TableInstance:
    """One split of the table, with a variant's fitness on its training rows."""

    def __init__(self, problem: TableProblem, settings: Settings, seed: int) -> None:
        dataset = problem.dataset
        self._measure = fresh_copy(problem.measure)
        self._raw_targets = problem.raw_targets
        self._own_measure = Measure.own(settings)
        if self._own_measure.is_for_classes and not dataset.is_classification:
            raise ValueError(
                f"the {self._own_measure.name} is for classes, but {dataset.name} is a regression"
            )
        self._train, self._test = problem.split_rows(
            dataset, seed, problem.test_size, problem.ordered
        )
        self._classes = np.unique(self._train.y) if dataset.is_classification else None
        self._scaler = StandardScaler(
            with_mean=not problem.raw_targets,
            # One target keeps its units. Several are scaled, so that each counts alike.
            with_std=not problem.raw_targets and dataset.Y.shape[1] > 1,
        ).fit(self._as_numbers(self._train.y))
        self._Y_train = self._scaler.transform(self._as_numbers(self._train.y))
        self._Y_test = self._scaler.transform(self._as_numbers(self._test.y))

        genes = settings.get("genes", "weights")
        network = pick(settings, FITNESS_SETTINGS)
        if problem.raw_targets and genes == "weights":
            network.setdefault("intercept", True)
        if genes == "kernel":
            network["ordered"] = problem.ordered
        if isinstance(network.get("cv"), int):
            network["cv"] = folds(self._train, network["cv"], problem.ordered, seed)
        y = self._Y_train[:, 0] if self._Y_train.shape[1] == 1 else self._Y_train
        self.objective = fitness_class(settings)(self._train.X, y, **network)  # type: ignore[call-arg]
        self.search_settings: Settings = {}
        # A fitness may also be the evidence, or be of held-out rows, or have a penalty.
        self._fitness_is_measure = (
            isinstance(self.objective, ELMFitness)
            and network.get("cv") is None
            and not self.objective.weight_decay
            and self._own_measure.name == self._measure.name
            and not callable(self._own_measure.loss)
        )

    def outcome(self, run: Run, log: pd.DataFrame, best_arrays: dict[int, Floats]) -> Outcome:
        """Test rows come in only now, so that they cannot even use up a budget of seconds."""
        losses = {}
        for row, array in best_arrays.items():
            network = self.objective.network(array)
            outputs = network.predict(self._test.X).reshape(self._Y_test.shape)
            losses[row] = {"test": self._measure(self._Y_test, outputs)}
            if not self._fitness_is_measure:
                losses[row]["best"] = self._measure(self._Y_train, network.predict(self._train.X))
        curves = pd.DataFrame.from_dict(losses, "index").reindex(log.index, method="ffill")

        extras = {}
        if not self._fitness_is_measure:
            log = log.assign(fitness=log["best"])
            extras["fitness"] = float(log["fitness"].iloc[-1])
        if self._own_measure.name != self._measure.name:
            extras["own_test_loss"] = self._own_measure(self._Y_test, outputs)
        if self._classes is not None:
            chosen = self._scaler.inverse_transform(outputs).argmax(axis=1)
            extras["test_accuracy"] = float(np.mean(self._classes[chosen] == self._test.y))
        log = log.assign(**curves)
        final = {
            "train_loss": float(log["best"].iloc[-1]),
            "test_loss": float(log["test"].iloc[-1]),
        }
        return Outcome(final | extras | {"scored_on": self._measure.name}, log)

    def _as_numbers(self, y: np.ndarray) -> Floats:
        """The targets as columns, or a column for each class that marks its rows with 1."""
        if self._classes is None:
            return y.reshape(len(y), -1).astype(float)
        return np.where(y[:, None] == self._classes, 1.0, -1.0 if self._raw_targets else 0.0)
