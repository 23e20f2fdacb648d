"""One run of a study: one variant on one split of one data set."""

import random
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from ...data.dataset import Dataset
from ...data.encoder import TableEncoder
from ...runtime.checks import check_name
from ...runtime.fingerprint import fingerprint
from ...runtime.threads import threads
from ...search.evolve import evolve
from ...search.toolbox import make_toolbox
from .variants import (
    EVOLVE_SETTINGS,
    FITNESS_SETTINGS,
    GENES,
    PLAIN_ELM,
    TOOLBOX_SETTINGS,
    Settings,
    pick,
)

Outcome = tuple[dict[str, float], list[dict[str, float]]]  # The run's scores, and its log.


@dataclass(frozen=True)
class Protocol:
    """What all runs of a study share."""

    evaluations: int | None
    seconds: float | None
    test_size: float
    ordered: bool
    seed: int

    @property
    def budget(self) -> Settings:
        return {"evaluations": self.evaluations, "seconds": self.seconds}


@dataclass(frozen=True)
class Trial:
    dataset: Dataset
    variant: str
    settings: Settings
    repeat: int
    protocol: Protocol

    @property
    def seed(self) -> int:
        """The same for every variant, so that they share the split and the first population."""
        return int(fingerprint([self.protocol.seed, self.repeat]), 16) % 2**32

    def check(self) -> None:
        """Raise whatever the settings would raise, without searching."""
        toolbox = self._toolbox(self._arrays()[0])
        toolbox.register("evaluate", lambda _: (0.0,))
        evolve(
            toolbox, generations=0, **self.protocol.budget, **pick(self.settings, EVOLVE_SETTINGS)
        )

    def run(self, thread_count: int | None = None) -> Outcome:
        with threads(thread_count) if thread_count else nullcontext():
            train, (X_test, Y_test, labels) = self._arrays()
            toolbox = self._toolbox(train)
            log, bests = self._search(toolbox)
            # Test rows come in only now, so that they cannot even use up a budget of seconds.
            measured = {"test": toolbox.objective.loss_on(X_test, Y_test)}
            if self.settings.get("genes") == "recipe":  # Its own loss is the evidence, not an RMSE.
                measured["best"] = toolbox.objective.loss_on(*train)
            losses = {
                best: {name: loss(toolbox.decode(best)) for name, loss in measured.items()}
                for best in dict.fromkeys(bests)
            }
            log = [record | losses[best] for record, best in zip(log, bests, strict=True)]
            last = log[-1]
            scores = {"evaluations": last["evaluations"], "train_loss": last["best"]}
            scores |= {"test_loss": last["test"], "generations": last["gen"]}
            if labels is not None:
                network = toolbox.objective.network(toolbox.decode(bests[-1]))
                scores["test_accuracy"] = labels(network.predict(X_test))
            return scores | {"seconds": last["elapsed"]}, log

    def _search(self, toolbox: Any) -> tuple[list[dict[str, float]], list[bytes]]:
        settings: Any = pick(self.settings, EVOLVE_SETTINGS) | {"random_state": self.seed}
        if self.variant == PLAIN_ELM:  # The first network of the others' first population.
            toolbox.register("population", lambda n: [toolbox.individual()] * n)
            run = evolve(toolbox, 2, 0, random_state=self.seed)
            return [run.logbook[0] | {"nevals": 1, "evaluations": 1}], [bytes(run.best)]
        if self.protocol.seconds:  # Loading the kernels must not eat into the first run's time.
            evolve(toolbox, 4, 1, cxpb=1, random_state=0)
        bests: list[bytes] = []

        def remember(run: Any) -> None:
            bests.append(bytes(run.best) if run.last_improved == run.generation else bests[-1])

        return evolve(
            toolbox, callbacks=remember, **self.protocol.budget, **settings
        ).logbook, bests

    def _toolbox(self, train: tuple[np.ndarray, np.ndarray]) -> Any:
        objective = check_name("genes", self.settings.get("genes", "weights"), GENES)
        fitness = objective(*train, **pick(self.settings, FITNESS_SETTINGS))
        toolbox = make_toolbox(fitness, **pick(self.settings, TOOLBOX_SETTINGS))
        codec = toolbox.codec

        def individual() -> Any:  # Weights rather than bits, so that every coding starts alike.
            rng = np.random.default_rng(random.getrandbits(63))
            return codec.encode(rng.uniform(codec.lower, codec.upper, codec.shape))

        toolbox.register("individual", individual)
        return toolbox

    def _arrays(self) -> tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray, Any]]:
        """Scaled training and test arrays, and for classes a function from outputs to accuracy."""
        parts = self.dataset.split(self.seed, self.protocol.test_size, self.protocol.ordered)
        encoder = TableEncoder().fit(parts[0].X)
        X_train, X_test = (encoder.transform(part.X) for part in parts)
        classes = np.unique(parts[0].y) if self.dataset.is_classification else None
        Y_train, Y_test = (
            part.Y.to_numpy(float) if classes is None else 1.0 * (part.y[:, None] == classes)
            for part in parts
        )
        inputs = StandardScaler().fit(X_train)
        # One target keeps its units. Several are scaled, so that each counts alike.
        targets = StandardScaler(with_std=classes is None and Y_train.shape[1] > 1).fit(Y_train)

        def accuracy(outputs: np.ndarray) -> float:
            chosen = targets.inverse_transform(outputs).argmax(axis=1)
            return float(Y_test[np.arange(len(chosen)), chosen].mean())

        test = inputs.transform(X_test), targets.transform(Y_test)
        train = inputs.transform(X_train), targets.transform(Y_train)
        return train, (*test, None if classes is None else accuracy)
