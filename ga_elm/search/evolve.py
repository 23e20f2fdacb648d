"""The generation loop: stopping, checkpoints and callbacks."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from ..runtime.checks import check_integer, check_number
from ..runtime.files import PathLike
from .checkpoint import Checkpoint
from .generation import Breeder
from .record import advance
from .run import Interrupted, Run
from .seeding import resolve_seed
from .toolbox import check_selection

_IDLE_GENERATIONS = 200  # So many without a new individual end a run that has no last generation.


def evolve(
    toolbox: Any,
    population_size: int = 50,
    generations: int | None = None,
    *,
    cxpb: float = 0.9,
    mutpb: float = 1.0,
    elitism: int = 1,
    evaluations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    stagnation: int | None = None,
    validation: Any = None,
    callbacks: Callable[[Run], Any] | Iterable[Callable[[Run], Any]] = (),
    progress: bool = False,
    random_state: Any = None,
    checkpoint: PathLike | None = None,
) -> Run:
    """Run a generational GA with whatever `toolbox`, from `make_toolbox`, has registered.

    Parameters
    ----------
    generations, evaluations, seconds, target, stagnation : the first limit reached ends the run
        `target` is a loss, and `stagnation` a count of generations with no improvement.
        `generations` is 100 unless `evaluations`, `seconds` or `stagnation` is given.
    cxpb, mutpb : the probabilities that a pair is mated, and that a child is mutated
    elitism : how many of the best individuals pass to the next generation unchanged
    validation : (X, y), or a function of the weights
        Gives a loss that is logged for the best individual. It never steers the search.
    callbacks : functions called with the run after each generation; a true result stops it
    progress : whether to show a progress bar
    random_state : int, NumPy generator or None
    checkpoint : a file to save the run to, and to resume from if it exists

    Raises
    ------
    Interrupted
        On Ctrl-C, after saving the checkpoint. Its `run` holds the finished generations.
    """
    if not hasattr(toolbox, "codec"):
        raise TypeError(f"toolbox must come from make_toolbox, got {type(toolbox).__name__}")
    check_selection(toolbox.select)
    check_integer("population_size", population_size, 2)
    check_integer("elitism", elitism, 0, population_size - 1)
    check_number("cxpb", cxpb, 0, 1)
    check_number("mutpb", mutpb, 0, 1)
    if (generations, evaluations, seconds, stagnation) == (None,) * 4:
        generations = 100
    limits = _Limits(generations, evaluations, seconds, target, stagnation)
    limits.check(population_size)
    validate = _validator(toolbox, validation)
    callbacks = [callbacks] if callable(callbacks) else list(callbacks)
    settings = population_size, cxpb, mutpb, elitism
    seed, run, store = resolve_seed(random_state), None, None
    if checkpoint is not None:
        store = Checkpoint(checkpoint, toolbox.codec, _problem(toolbox, settings, validation))
        run = store.load()
        if run and random_state is not None and run.seed != seed:
            raise store.mismatch("random_state")
    breeder = Breeder(toolbox, run.seed if run else seed, *settings)
    if store and run and not breeder.reproduces(run.best):
        raise store.mismatch("data or objective")

    start = time.perf_counter() - (run.elapsed if run else 0)
    resumable, cut_short = run, False
    bar = tqdm(total=generations, initial=run.generation if run else 0, disable=not progress)
    try:
        reason = limits.reached(run) if run else None
        while run is None or reason is None:
            if run is None:
                generation = breeder.first()
            else:
                budget = (evaluations or math.inf) - run.evaluations
                generation = breeder.next(run.population, run.generation + 1, budget)
            run = advance(run, generation, breeder.seed, start, validate)
            # A larger budget would breed a cut generation differently, so it is not saved.
            cut_short |= generation.cut_short
            if store and not cut_short:
                store.save_if_due(resumable := run)
            if progress:
                bar.set_postfix_str(f"loss {run.loss:.5g}", refresh=False)
                bar.update(run.generation - bar.n)
            stops = [callback(run) for callback in callbacks]
            reason = limits.reached(run) or ("callbacks" if any(stops) else None)
            if generation.cut_short and not generation.nevals:
                reason = reason or "evaluations"
    except KeyboardInterrupt as interrupt:
        if run is None:
            raise
        run.logbook[:] = run.logbook[: run.generation + 1]
        raise Interrupted(run) from interrupt
    finally:
        bar.close()
        if store and resumable:
            store.save(resumable)
    run.stop_reason = reason
    return run


@dataclass(frozen=True)
class _Limits:
    generations: int | None
    evaluations: int | None
    seconds: float | None
    target: float | None
    stagnation: int | None

    def check(self, population_size: int) -> None:
        for name, least in ("generations", 0), ("evaluations", population_size), ("stagnation", 1):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name), least)
        check_number("seconds", self.seconds or 0, 0, math.inf, "[)")
        check_number("target", self.target or 0, -math.inf, math.inf)

    def reached(self, run: Run) -> str | None:
        if self.target is not None and run.loss <= self.target:
            return "target"
        progress = {
            "generations": run.generation,
            "evaluations": run.evaluations,
            "seconds": run.elapsed,
            "stagnation": run.generation - run.last_improved,
        }
        for name, value in progress.items():
            if getattr(self, name) is not None and value >= getattr(self, name):
                return name
        idle = run.generation - run.last_evaluated >= _IDLE_GENERATIONS
        return "converged" if idle and self.generations is None else None


def _validator(toolbox: Any, validation: Any) -> Any:
    if validation is None or callable(validation):
        return validation
    if not hasattr(toolbox.objective, "loss_on") or len(validation) != 2:
        raise ValueError(
            "validation must be a function of the weights, or (X, y) for an ELMFitness"
        )
    return toolbox.objective.loss_on(*validation)


def _problem(toolbox: Any, settings: tuple[Any, ...], validation: Any) -> dict[str, Any]:
    held_out = validation if isinstance(validation, tuple | list) else ()
    knows_itself = hasattr(toolbox.objective, "fingerprint_parts")  # Else `reproduces` decides.
    return {
        "data or objective": toolbox.objective if knows_itself else None,
        "shape, bits or bounds": toolbox.codec,
        "operators": [toolbox.select, toolbox.mate, toolbox.mutate],
        "population_size, cxpb, mutpb or elitism": settings,
        "validation": [np.asarray(part, float) for part in held_out] or bool(validation),
    }
