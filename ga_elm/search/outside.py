"""Lets any library's optimiser drive a run, through a `Problem` that it calls."""

import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.types import Floats
from .encodings.base import Individual
from .monitor import Monitor
from .optimisers.base import Search, State
from .pareto import fittest
from .population import Population, Species
from .seeding import Generators, seeded
from .start import first_population

_SEED_LIMIT = 2**32 - 1  # The most that all libraries take. Seeds start at 1, as pycma ignores 0.


class _Stop(BaseException):
    """Unwinds the optimiser. It is no `Exception`, so that libraries do not take it for a fault."""


class Problem:
    """What an outside optimiser is given: a function to minimise over flat vectors within bounds.

    Every call is counted and logged, and the optimiser is stopped as soon as the run is over.
    A point outside the bounds is scored at the nearest point within them.

    Attributes
    ----------
    lower, upper : arrays of shape (dimension,)
    dimension : int
    seed : int
        For the optimiser's random numbers. The global generators are seeded too.
    evaluations : int or None
        The run's budget, if it has one.
    population_size : int
        A generation in the log ends with the call that brings it to this many evaluations.
    initial : array of shape (population_size, dimension)
        The first population that any other optimiser would get, to use or to ignore.
    """

    def __init__(
        self, search: Search, score: Callable[[Floats], Floats], initial: Floats, seed: int
    ) -> None:
        self.lower = search.codec.flat_lower.copy()
        self.upper = search.codec.flat_upper.copy()
        self.dimension = search.codec.size
        self.seed = seed % _SEED_LIMIT + 1
        self.evaluations = search.limits.evaluations
        self.population_size = search.limits.population_size
        self.initial = initial
        self._score = score

    def __call__(self, x: ArrayLike) -> float | tuple[float, ...]:
        """The loss of one vector, or its tuple of losses."""
        losses = self.many(np.reshape(x, (1, -1)))[0]
        return tuple(losses.tolist()) if losses.ndim else float(losses)

    def many(self, X: ArrayLike) -> Floats:
        """The losses of a matrix's rows, at full speed: shape (n,), or (n, objectives)."""
        points = np.ascontiguousarray(X, np.float64)
        if points.ndim != 2 or points.shape[1] != self.dimension:
            raise ValueError(f"expected rows of {self.dimension} numbers, got shape {points.shape}")
        if np.isnan(points).any():
            raise ValueError("the optimiser asked for the loss of a point that holds NaN")
        losses = self._score(points).copy()
        return losses[:, 0] if losses.shape[1] == 1 else losses

    def __deepcopy__(self, memo: object) -> Self:
        return self  # A copy would keep its own count.

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a problem counts its evaluations, so it cannot go to another process; "
            "use problem.many, which scores in threads"
        )


def optimise_outside(
    optimiser: Callable[[Problem], object],
    search: Search,
    monitor: Monitor,
    initial: Sequence[Individual | Floats],
    seed: int,
    state: State,
) -> None:
    """Call the optimiser until it returns or the monitor has a reason to stop."""
    if monitor.stop_reason:
        return
    budget = search.scorer.budget
    spent = budget.spent
    _, first = first_population(search, initial, Generators(seed).of_generation(0))
    if monitor.run:
        budget.spent = spent  # The stored run has paid for its first population.
    ledger = _Ledger(search, monitor, state)
    problem = Problem(search, ledger.score, np.array(first, np.float64), seed)
    with suppress(_Stop), seeded(seed, stream=1):
        if initial:  # The result is then no worse than these, even if the optimiser ignores them.
            problem.many(problem.initial[: len(initial)])
        optimiser(problem)
        ledger.close()


class _Ledger:
    """Groups an optimiser's calls into generations.

    Another library's state cannot be saved. So the checkpoint holds every loss, and a resumed run
    replays them: the optimiser starts afresh, and asks for the same points, as a checksum confirms.
    """

    def __init__(self, search: Search, monitor: Monitor, state: State) -> None:
        self._search = search
        self._monitor = monitor
        self._species = Species(search.codec)
        self._lock = threading.Lock()
        self._pending: list[Population] = []
        self._pending_count = 0
        self._stored = state
        self._to_replay = len(state.get("losses", ()))
        self._losses = state.get("losses", np.empty((0, 1)))  # With room to grow.
        self._answered = 0
        self._checksum = 0

    def score(self, points: Floats) -> Floats:
        with self._lock:
            if self._monitor.stop_reason:
                raise _Stop
            self._checksum = zlib.crc32(points.data, self._checksum)
            if self._answered < self._to_replay:
                return self._replay(len(points))
            scorer = self._search.scorer
            affordable = scorer.budget.affordable(len(points))
            scored = scorer.score(points[:affordable], self._species, generation=None)
            self._remember(scored)
            is_whole = self._pending_count >= self._search.limits.population_size
            if is_whole or scorer.budget.spent >= scorer.budget.limit:
                self._end_generation()
            if self._monitor.stop_reason:
                raise _Stop
            return scored.losses

    def close(self) -> None:
        """The optimiser has returned of its own accord."""
        if self._answered < self._to_replay:
            raise self._diverged()
        if self._pending:
            self._end_generation()
        if self._monitor.run is None:
            raise ValueError("the optimiser returned without calling its problem")

    def _replay(self, count: int) -> Floats:
        start = self._answered
        self._answered += count
        is_last = self._answered >= self._to_replay
        if is_last and self._checksum != self._stored["checksum"]:
            raise self._diverged()
        return self._losses[start : self._answered]

    def _remember(self, scored: Population) -> None:
        if len(scored) == 0:
            return
        end = self._answered + len(scored)
        if end > len(self._losses):
            self._losses = np.resize(self._losses, (2 * end, scored.objectives))
        self._losses[self._answered : end] = scored.losses
        self._answered = end
        self._pending.append(scored)
        self._pending_count += len(scored)

    def _end_generation(self) -> None:
        budget = self._search.scorer.budget
        size = self._search.limits.population_size
        if self._pending_count < size and budget.spent >= budget.limit:
            budget.cut_short = True
        genes = np.concatenate([part.genes for part in self._pending])
        losses = np.concatenate([part.losses for part in self._pending])
        scored = Population(self._species, genes, losses)
        population = scored
        run = self._monitor.run
        if run and scored.objectives > 1:  # A front must outlast a generation.
            population = fittest(run.members.join(scored), max(size, len(scored)))
        self._pending = []
        self._pending_count = 0
        state = {
            "losses": self._losses[: self._answered],
            "checksum": np.array(self._checksum, np.float64),
        }
        self._monitor.add(population, scored, state)

    def _diverged(self) -> ValueError:
        return ValueError(
            "the optimiser did not repeat the points of the run in its checkpoint; give it "
            "problem.seed, keep its settings and version as they were, or use another path"
        )
