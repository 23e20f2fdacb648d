"""Saves a run as it goes, and makes sure that a saved run belongs to the problem at hand."""

import os
import time
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ..runtime.files import PathLike
from ..runtime.fingerprint import fingerprint, matches
from ..runtime.fingerprint_1 import Identified
from ..runtime.types import Floats
from .archive import Snapshot, StoredRun, write_snapshot
from .operators.catalogue import Function
from .operators.registered import ALIASES, is_built_in
from .optimisers.base import Search
from .population import Population
from .run import Run

_SAVING_SHARE = 0.1  # Of the run's time.
_PAUSES = (0.05, 0.2, 0.5, 1.0)  # Seconds between tries at the last save.
_RETRY_SECONDS = 1.0  # The longest wait for the next try at any other.

_RESCORED = 3  # Members of the population, besides the best individual.
_SAME_LOSS = 2e-4  # Twice the relative error that ELMFitness allows itself.
_NOISE_SAMPLES = 16
_NOISE_DEVIATIONS = 10  # Generous, as a stored loss may be the luckiest of a million draws.

_OBJECTIVE = "data or objective"
_CODING = "shape, bits or bounds"
_SETTINGS_1 = "population_size, cxpb, mutpb or elitism"  # Version 1 had one fingerprint for these.


def describe_problem(
    search: Search, algorithm: object, settings: Mapping[str, object], validation: object
) -> dict[str, object]:
    """Everything that a run's course depends on, under the names that a refusal gives."""
    toolbox = search.toolbox
    objective = toolbox.evaluator.objective
    held_out = validation if isinstance(validation, tuple | list) else ()
    problem = {
        "algorithm": algorithm,
        # Any other objective is known by its losses, which `check_losses` computes again.
        _OBJECTIVE: objective if isinstance(objective, Identified) else None,
        _CODING: search.codec,
        "population_size": search.limits.population_size,
        "validation": [np.asarray(part, float) for part in held_out] or bool(validation),
        **settings,
    }
    if search.codec is toolbox.codec:
        operators = [getattr(toolbox, alias) for alias in ALIASES.values()]
        problem["operators"] = list(map(_without_codec, operators))
    return problem


class Checkpoint:
    """One run's file."""

    def __init__(self, path: PathLike) -> None:
        self.path = path
        self.stored = StoredRun(path) if os.path.exists(path) else None
        Path(path).parent.mkdir(parents=True, exist_ok=True)  # A bad path fails before the work.
        self._fingerprints: dict[str, str] = {}
        self._horizon: int | None = None
        self._due = 0.0
        self._warned = False

    def claim(
        self, problem: dict[str, object], optional: dict[str, object], horizon: int | None
    ) -> None:
        """Refuse another problem's file. A resuming call may leave out the `optional` parts."""
        given = problem | {name: part for name, part in optional.items() if part is not None}
        self._horizon = horizon
        self._fingerprints = {name: fingerprint(part) for name, part in given.items()}
        if self.stored is None:
            return
        stored = self.stored.problem
        if self.stored.version == 1:
            given = self._as_in_version_1(given)
        changed = [name for name in given if not matches(stored.get(name, ""), given[name])]
        if changed:
            raise self.mismatch("algorithm" if "algorithm" in changed else ", ".join(changed))
        self._fingerprints = {name: stored[name] for name in optional if name in stored} | (
            self._fingerprints
        )

    def check_losses(self, run: Run, search: Search) -> None:
        """Refuse a run whose losses do not come out again, allowing for the objective's noise."""
        spaced = np.linspace(0, len(run.members) - 1, _RESCORED).astype(int)
        sample = run.champion.join(run.members.take(spaced))

        def score(rows: list[int]) -> Population:
            return search.scorer.score(sample.genes[rows], sample.species, generation=0)

        again = score(list(range(len(sample))))
        if again.objectives != sample.objectives:
            raise self.mismatch(_OBJECTIVE)
        agrees = np.isclose(again.losses, sample.losses, _SAME_LOSS, atol=0).all(axis=1)
        for row in np.flatnonzero(~agrees).tolist():
            if not _within_noise(sample.losses[row], score([row] * _NOISE_SAMPLES).losses):
                raise self.mismatch(_OBJECTIVE)

    def mismatch(self, what: str) -> ValueError:
        return ValueError(
            f"the checkpoint {self.path} is from a run with different {what}; "
            "restore those, or give another path"
        )

    def save_if_due(self, snapshot: Snapshot) -> None:
        """A failure does not end the run: a virus scanner may hold the file for a moment."""
        start = time.perf_counter()
        if start < self._due:
            return
        failure = self._try_to_save(snapshot)
        pause = (time.perf_counter() - start) / _SAVING_SHARE
        self._due = start + (min(pause, _RETRY_SECONDS) if failure else pause)
        if failure and not self._warned:
            self._warned = True
            message = f"the checkpoint could not be saved ({failure}); the run goes on, and retries"
            warnings.warn(message, stacklevel=2)

    def save_last(self, snapshot: Snapshot) -> None:
        """Raising an error here would lose the very result that could not be saved."""
        failure = self._try_to_save(snapshot)
        for pause in _PAUSES:
            if failure:
                time.sleep(pause)
                failure = self._try_to_save(snapshot)
        if failure:
            message = f"the run's end could not be saved ({failure}); its checkpoint is out of date"
            warnings.warn(message, stacklevel=2)

    def _try_to_save(self, snapshot: Snapshot) -> OSError | None:
        try:
            write_snapshot(self.path, snapshot, self._fingerprints, self._horizon)
        except OSError as error:
            return error
        return None

    def _as_in_version_1(self, problem: dict[str, object]) -> dict[str, object]:
        if problem["algorithm"] != "ga":
            raise self.mismatch("algorithm")
        names = ("population_size", "cxpb", "mutpb", "elitism")
        rest = {name: problem[name] for name in problem.keys() - {"algorithm", *names}}
        return rest | {_SETTINGS_1: [problem[name] for name in names]}


def _without_codec(operator: Function) -> Function:
    """The codec has a fingerprint of its own, and version 1 did not pass it to operators."""
    if not isinstance(operator, partial) or not is_built_in(operator):
        return operator
    keywords = {name: value for name, value in operator.keywords.items() if name != "codec"}
    return partial(operator.func, *operator.args, **keywords)


def _within_noise(stored: Floats, samples: Floats) -> bool:
    finite = samples[np.isfinite(samples[:, 0])]
    if np.isinf(stored[0]):
        return len(finite) < len(samples)
    if len(finite) == 0:
        return False
    allowed = _NOISE_DEVIATIONS * finite.std(axis=0) + _SAME_LOSS * np.abs(stored)
    return bool((np.abs(finite.mean(axis=0) - stored) <= allowed).all())
