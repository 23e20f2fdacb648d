"""One run of a study: one variant on one repeat of one problem."""

import hashlib
import json
from dataclasses import dataclass

import pandas as pd
from deap.base import Toolbox

from ...runtime.types import Floats
from ...search.evolve import evolve
from ...search.run import Run
from ...search.settings import TOOLBOX_SETTINGS
from ...search.toolbox import make_toolbox
from ..running import Outcome
from ..running.copies import fresh_copy
from . import version_1
from .problems import Instance, Problem
from .settings import Settings, evolve_settings, pick

_WARM_UP_POPULATION = 8  # Enough for every optimiser.


@dataclass(frozen=True)
class Protocol:
    """What all runs of a study share. With `ordered` None, each table's dates decide."""

    evaluations: int | None
    seconds: float | None
    test_size: float
    ordered: bool | None
    seed: int

    @property
    def budget(self) -> Settings:
        return {"evaluations": self.evaluations, "seconds": self.seconds}

    def seed_of(self, repeat: int) -> int:
        """The same for every variant, so that they share the split and the first population.

        A hash, so that studies with neighbouring seeds share no repeat. Stored studies rely on it.
        """
        digest = hashlib.sha256(json.dumps([self.seed, repeat]).encode()).hexdigest()
        return int(digest[:20], 16) % 2**32


@dataclass(frozen=True)
class Trial:
    problem: Problem
    settings: Settings
    protocol: Protocol
    repeat: int
    is_version_1: bool = False

    def check(self) -> None:
        """Raise whatever the settings would raise, without running any of the user's code."""
        settings, instance, toolbox = self._set_up()
        losses = len(instance.search_settings.get("reference_point", [None]))
        toolbox.register("evaluate", lambda _individual: (0.0,) * losses)
        search = evolve_settings(settings)
        search.pop("callbacks", None)
        if callable(search.get("algorithm")):
            search = pick(search, ["population_size"]) | {"algorithm": "random"}
        evolve(toolbox, generations=0, random_state=0, **self.protocol.budget, **search)

    def search(self) -> Outcome:
        if self.protocol.seconds:
            self._warm_up()
        settings, instance, toolbox = self._set_up()
        best_arrays: dict[int, Floats] = {}

        def remember_best(run: Run) -> None:
            if run.last_improved == run.generation:
                best_arrays[run.generation] = run.weights

        search = evolve_settings(settings) | instance.search_settings | self.protocol.budget
        callbacks = search.pop("callbacks", None) or []
        callbacks = [callbacks] if callable(callbacks) else list(callbacks)
        seed = self.protocol.seed_of(self.repeat)
        run = evolve(toolbox, callbacks=[remember_best, *callbacks], random_state=seed, **search)
        log = run.history
        return _with_effort(instance.outcome(run, log, best_arrays), log)

    def first_network(self) -> Outcome:
        """The plain ELM: the first network of the other variants' first population."""
        _, instance, toolbox = self._set_up()
        seed = self.protocol.seed_of(self.repeat)
        pair = evolve(toolbox, 2, 0, algorithm="random", random_state=seed)
        weights = pair.members.genes[0].reshape(toolbox.codec.shape)
        loss = pair.members.losses[0, 0]
        record = {"gen": 0, "nevals": 1, "evaluations": 1, "best": loss, "min": loss, "avg": loss}
        log = pd.DataFrame([record | {"std": 0.0, "diversity": 0.0, "elapsed": pair.elapsed / 2}])
        return _with_effort(instance.outcome(pair, log, {0: weights}), log)

    def _set_up(self) -> tuple[Settings, Instance, Toolbox]:
        settings = fresh_copy(self.settings)  # An operator with a counter starts as it was given.
        instance = self.problem.instance(settings, self.protocol.seed_of(self.repeat))
        toolbox = make_toolbox(instance.objective, **pick(settings, ["shape", *TOOLBOX_SETTINGS]))
        if self.is_version_1:
            toolbox.register("individual", version_1.draw_individual, toolbox.codec)
        return settings, instance, toolbox

    def _warm_up(self) -> None:
        """Loading the kernels must not eat into the time of a process's first run."""
        settings, _, toolbox = self._set_up()
        algorithm = settings.get("algorithm", "ga")
        built_in = "random" if callable(algorithm) else algorithm
        evolve(toolbox, _WARM_UP_POPULATION, 1, algorithm=built_in, random_state=0)


def _with_effort(outcome: Outcome, log: pd.DataFrame) -> Outcome:
    last = log.iloc[-1]
    effort = {
        "evaluations": int(last["evaluations"]),
        "generations": int(last["gen"]),
        "seconds": float(last["elapsed"]),
    }
    return Outcome(outcome.scores | effort, outcome.log)
