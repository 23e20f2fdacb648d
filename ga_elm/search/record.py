"""What a run keeps of each generation: the best so far, and a line of the log."""

import time
from typing import Any

import numpy as np

from ..kernels.compiled import kernel
from .encodings.binary import bit_matrix
from .encodings.individual import clone
from .generation import Generation
from .operators.selection import loss_of
from .run import Run, new_logbook


def advance(run: Run | None, new: Generation, seed: int, start: float, validate: Any) -> Run:
    """Return the run one generation on. The old one stays valid, in case of Ctrl-C."""
    losses = np.array([loss_of(individual) for individual in new.population])
    number = run.generation + 1 if run else 0
    if run and run.loss <= losses.min():
        best, last_improved = run.best, run.last_improved
    else:
        best, last_improved = clone(new.population[losses.argmin()]), number
    least, mean, spread, diversity = _statistics(losses, bit_matrix(new.population))
    total = new.nevals + (run.evaluations if run else 0)
    record = {
        "gen": number,
        "nevals": new.nevals,
        "evaluations": total,
        "best": loss_of(best),
        "min": least,
        "avg": mean,
        "std": spread,
        "diversity": diversity,
    }
    if validate and run and best is run.best:
        record["validation"] = run.logbook[-1]["validation"]
    elif validate:
        record["validation"] = float(validate(best.codec.decode(best)))
    record["elapsed"] = elapsed = time.perf_counter() - start
    if run:
        run.logbook.append(record)
    logbook = run.logbook if run else new_logbook([record])
    last_evaluated = run.last_evaluated if run and not new.nevals else number
    return Run(
        best, new.population, logbook, seed, number, total, elapsed, last_improved, last_evaluated
    )


@kernel
def _statistics(losses: np.ndarray, bits: np.ndarray) -> tuple[float, float, float, float]:
    """The finite losses' least, mean and deviation, and the mean share of bits that differ."""
    least, count, mean, squares = np.inf, 0, 0.0, 0.0
    for loss in losses:
        if loss < np.inf:
            least, count, step = min(least, loss), count + 1, loss - mean
            mean += step / count
            squares += step * (loss - mean)
    n, length = bits.shape
    ones, differences = np.zeros(length, np.int32), 0
    for row in bits:
        for i in range(length):
            ones[i] += row[i]
    for i in range(length):
        differences += ones[i] * (n - ones[i])
    diversity = 2 * differences / (n * (n - 1) * length)
    return least, mean if count else np.inf, np.sqrt(squares / count), diversity
