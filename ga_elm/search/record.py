"""What a run keeps of each generation: the best so far, and a line of the log."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from deap import tools

from ..kernels.population import summarise
from ..runtime.types import Floats
from . import pareto
from .encodings.individual import clone
from .logbook import Record, append_record, flatten
from .population import Population
from .run import Run

# Plots and studies rely on these columns. A user's statistics may replace the others.
_RESERVED = {"gen", "nevals", "evaluations", "best", "hypervolume", "validation", "elapsed"}


class Recorder:
    """Turns each generation into the next `Run`. The one before stays valid, in case of Ctrl-C."""

    def __init__(
        self,
        seed: int,
        validate: Callable[[Floats], float] | None,
        stats: tools.Statistics | None,
        reference_point: Floats | None,
    ) -> None:
        self._seed = seed
        self._validate = validate
        self._stats = stats
        self._reference_point = reference_point
        self._start = time.perf_counter()
        self._best_hypervolume = -np.inf
        self._validated: Population | None = None  # The champion whose validation loss is known.
        self._validation_loss = np.nan

    def resume(self, run: Run) -> None:
        self._start = time.perf_counter() - run.elapsed
        self._reference_point = run.reference_point
        if run.reference_point is not None:
            self._best_hypervolume = max(run.logbook.select("hypervolume"))

    def advance(
        self, run: Run | None, population: Population, scored: Population, evaluations: int
    ) -> Run:
        """The run one generation on, in which `scored` were the new individuals."""
        generation = run.generation + 1 if run else 0
        nevals = evaluations - run.evaluations if run else evaluations
        champion = _champion(run, scored)
        improved = run is None or champion is not run.champion
        least, mean, deviation = summarise(np.ascontiguousarray(population.loss))
        record: Record = {
            "gen": generation,
            "nevals": nevals,
            "evaluations": evaluations,
            "best": float(champion.losses[0, 0]),
            "min": least,
            "avg": mean,
            "std": deviation,
            "diversity": population.species.codec.diversity(population.genes),
        }
        if population.objectives > 1:
            hypervolume = self._hypervolume(population)
            improved = hypervolume > self._best_hypervolume
            self._best_hypervolume = max(hypervolume, self._best_hypervolume)
            record["hypervolume"] = hypervolume
        if self._validate:
            if champion is not self._validated:
                (weights,) = champion.species.codec.decode_rows(champion.genes)
                self._validation_loss = float(self._validate(weights))
                self._validated = champion
            record["validation"] = self._validation_loss
        if self._stats is not None:
            record |= _statistics(self._stats, population)
        elapsed = time.perf_counter() - self._start
        record["elapsed"] = elapsed

        logbook = run.logbook if run else tools.Logbook()
        if run and self._stats is None:
            logbook.append(record)  # It has no chapters to sort out.
        else:
            append_record(logbook, record)
        return Run(
            members=population,
            champion=champion,
            logbook=logbook,
            seed=self._seed,
            generation=generation,
            evaluations=evaluations,
            elapsed=elapsed,
            last_improved=run.last_improved if run and not improved else generation,
            last_evaluated=run.last_evaluated if run and not nevals else generation,
            reference_point=self._reference_point,
        )

    def _hypervolume(self, population: Population) -> float:
        if self._reference_point is None:
            self._reference_point = pareto.default_reference_point(population.losses)
        return pareto.hypervolume(population.losses, self._reference_point)


def _champion(run: Run | None, scored: Population) -> Population:
    """The best ever seen. Further losses break ties in the first, and then the earlier stays."""
    if run and len(scored) == 0:
        return run.champion
    row = scored.loss.argmin() if scored.objectives == 1 else np.lexsort(scored.losses.T[::-1])[0]
    if run and run.champion.losses[0].tolist() <= scored.losses[row].tolist():
        return run.champion
    champion = scored.take([int(row)])
    if champion.originals:  # A user's selection can reach the original.
        return replace(champion, originals=[clone(champion.originals[0])])
    return champion


def _statistics(stats: tools.Statistics, population: Population) -> Record:
    values = stats.compile(population.individuals)
    taken = sorted(_RESERVED & values.keys())
    if taken:
        raise ValueError(f"the log has its own {taken[0]!r}; give the statistic another name")
    return flatten(values)
