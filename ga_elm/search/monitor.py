"""What happens after each generation, whatever made it: log, checkpoint, callbacks and stopping."""

from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Self, TypeAlias

import numpy as np
from deap import tools
from tqdm import tqdm

from .archive import Snapshot
from .checkpoint import Checkpoint
from .encodings.base import Individual
from .logbook import truncate
from .optimisers.base import Search, State
from .population import Population, Species
from .record import Recorder
from .run import Interrupted, Run

Callback: TypeAlias = Callable[[Run], object]


class Monitor:
    """Keeps the run. Leaving its `with` block, in any way, saves the checkpoint.

    Attributes
    ----------
    run : the run as of its last whole generation, or None before the first
    stop_reason : why the run is over, or None while it is not
    """

    def __init__(
        self,
        search: Search,
        recorder: Recorder,
        checkpoint: Checkpoint | None,
        halloffame: tools.HallOfFame | None,
        callbacks: Sequence[Callback],
        progress: bool,
    ) -> None:
        self.run: Run | None = None
        self.stop_reason: str | None = None
        self._limits = search.limits
        self._budget = search.scorer.budget
        self._recorder = recorder
        self._checkpoint = checkpoint
        self._halloffame = halloffame
        self._callbacks = callbacks
        self._progress = progress
        self._bar: tqdm | None = None
        self._unsaved: Snapshot | None = None

    def resume(self, snapshot: Snapshot) -> None:
        run = snapshot.run
        self.run = run
        self.stop_reason = self._limits.reached(run)
        self._budget.spent = run.evaluations
        self._recorder.resume(run)
        if self._halloffame is not None:
            self._halloffame.update(snapshot.fame or [run.best, *run.population])

    def add(self, population: Population, scored: Population, state: State) -> Run:
        """Finish a generation that scored some new individuals, and left this population."""
        if self.run is None and np.isinf(population.loss).all():
            raise ValueError("the objective is NaN or infinite for the whole first population")
        run = self._recorder.advance(self.run, population, scored, self._budget.spent)
        self.run = run
        if self._halloffame is not None:
            self._halloffame.update(scored.individuals)
        # A larger budget would have bred a cut generation differently, so it is not saved.
        if self._checkpoint and not self._budget.cut_short:
            self._unsaved = Snapshot(run, dict(state), self._famous(population.species))
            self._checkpoint.save_if_due(self._unsaved)
        if self._bar is not None:
            self._bar.set_postfix_str(f"loss {run.loss:.5g}", refresh=False)
            self._bar.update(self._position() - self._bar.n)

        stops = [callback(run) for callback in self._callbacks]
        self.stop_reason = self._limits.reached(run) or ("callbacks" if any(stops) else None)
        if self._budget.cut_short and run.last_evaluated < run.generation:
            self.stop_reason = self.stop_reason or "evaluations"  # What is left buys nothing.
        return run

    def __enter__(self) -> Self:
        if self._progress:
            total = self._limits.generations or self._limits.evaluations
            self._bar = tqdm(total=total, initial=self._position())
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if self._bar is not None:
            self._bar.close()
        if self._checkpoint and self._unsaved:
            self._checkpoint.save_last(self._unsaved)
        if isinstance(error, KeyboardInterrupt) and self.run is not None:
            truncate(self.run.logbook, self.run.generation + 1)
            raise Interrupted(self.run) from error

    def _famous(self, species: Species) -> list[Individual]:
        """A hall of fame may also hold individuals of other kinds, which are not saved."""
        famous = []
        for individual in self._halloffame or ():
            codec = getattr(individual, "codec", None)
            if type(codec) is type(species.codec) and len(individual) == species.codec.length:
                famous.append(individual)
        return famous

    def _position(self) -> int:
        """What the progress bar counts."""
        if self.run is None:
            return 0
        counts_evaluations = self._limits.evaluations and not self._limits.generations
        return self.run.evaluations if counts_evaluations else self.run.generation
