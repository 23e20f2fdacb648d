"""`evolve`: checks a user's choices, sets up or resumes a run, and hands it to the loop."""

import math
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

from deap import tools
from deap.base import Toolbox
from numpy.typing import ArrayLike

from ..runtime.checks import check_integer, finite_array
from ..runtime.files import PathLike
from ..runtime.types import Floats, RandomState
from .budget import Budget
from .checkpoint import Checkpoint, describe_problem
from .encodings.real import RealCodec
from .limits import DEFAULT_GENERATIONS, Limits
from .loop import optimise
from .monitor import Callback, Monitor
from .objective import Validating
from .operators.registered import check_operators
from .optimisers.base import Optimiser, Search, State
from .outside import optimise_outside
from .pareto import MOST_OBJECTIVES
from .record import Recorder
from .run import Run
from .scoring import Scorer
from .seeding import draw_seed, resolve_seed
from .settings import Algorithm, algorithm_settings, check_settings, find_algorithm, optimiser_class
from .start import initial_arrays, read_initial, usual_species

Validation: TypeAlias = tuple[ArrayLike, ArrayLike] | Callable[[Floats], float]


def evolve(
    toolbox: Toolbox,
    population_size: int | None = None,
    generations: int | None = None,
    *,
    algorithm: Algorithm = "ga",
    cxpb: float | None = None,
    mutpb: float | None = None,
    elitism: int | None = None,
    evaluations: int | None = None,
    seconds: float | None = None,
    target: float | None = None,
    stagnation: int | None = None,
    initial: Iterable[ArrayLike] | None = None,
    validation: Validation | None = None,
    stats: tools.Statistics | None = None,
    halloffame: tools.HallOfFame | None = None,
    reference_point: ArrayLike | None = None,
    callbacks: Callback | Iterable[Callback] = (),
    progress: bool = False,
    random_state: RandomState = None,
    checkpoint: PathLike | None = None,
    **settings: object,
) -> Run:
    """Minimise a toolbox's objective, by default with a generational GA.

    Parameters
    ----------
    toolbox : deap.base.Toolbox
        From `make_toolbox`, with whatever has been registered since.
    population_size : int, optional
        50 by default, or for CMA-ES fewer in few dimensions, but enough to hold `initial`.
    generations, evaluations, seconds, target, stagnation : optional
        The first limit reached ends the run. `target` is a loss, and `stagnation` a count of
        generations with no improvement. With no limit but `target`, there are 100 generations.
    algorithm : str, class or function
        "ga" and "nsga2" use the toolbox's genes and operators. "de", "pso", "cma_es", "gwo", "woa",
        "ssa" and "random" search its bounds. So does a function that minimises the `Problem` that
        it is given, and a subclass of `Optimiser`.
    cxpb, mutpb : float, optional
        For the GAs, the probabilities that a pair is mated (0.9) and that a child is mutated (1).
    elitism : int, optional
        For "ga", how many of the best individuals pass to the next generation unchanged (1).
    initial : list of arrays or individuals, optional
        Members of the first population. The rest of it is drawn as usual.
    validation : (X, y), or a function of the weights, optional
        Gives a loss that is logged for the best individual. It never steers the search.
    stats : deap.tools.Statistics or MultiStatistics, optional
        Compiled on each generation, and added to the log.
    halloffame : deap.tools.HallOfFame or ParetoFront, optional
        Updated with each new individual.
    reference_point : sequence of floats, optional
        For several losses, the point up to which the log measures the hypervolume. By default it
        is a little worse than the worst of the first population. Give one to compare runs.
    callbacks : function or list of functions
        Called with the run after each generation. A true result ends the run.
    progress : bool
        Whether to show a progress bar.
    random_state : int, NumPy generator or None
        As in DEAP, None follows `random.seed`.
    checkpoint : str or path, optional
        A file to save the run to, and to resume it from if the file exists.
    **settings
        The optimiser's own settings, which `algorithm_settings` lists. Any other is refused.

    Returns
    -------
    Run

    Raises
    ------
    Interrupted
        On Ctrl-C, after saving the checkpoint. Its `run` holds the finished generations.

    Examples
    --------
    >>> from ga_elm import make_toolbox
    >>> toolbox = make_toolbox(lambda x: sum((x - 2) ** 2), shape=3, bounds=(-5, 5))
    >>> run = evolve(toolbox, algorithm="pso", inertia=0.5, evaluations=3000, random_state=0)
    >>> run.weights.round(2)
    array([2., 2., 2.])
    """
    if not hasattr(toolbox, "evaluator"):
        raise TypeError(f"toolbox must come from make_toolbox, got {type(toolbox).__name__}")
    kind = optimiser_class(algorithm)  # None for an outside optimiser, which has the defaults.
    traits = kind or Optimiser
    settings = check_settings(
        algorithm, settings | {"cxpb": cxpb, "mutpb": mutpb, "elitism": elitism}
    )
    codec = toolbox.codec
    starts = read_initial(initial, codec)
    if traits.uses_operators:
        check_operators(toolbox)
    else:
        codec = RealCodec(codec.shape, (codec.lower, codec.upper))
    if population_size is None:
        population_size = max(traits.default_population(codec.size), len(starts))
    check_integer("population_size", population_size, traits.least_population)
    if generations is None and evaluations is None and seconds is None and stagnation is None:
        generations = DEFAULT_GENERATIONS
    limits = Limits(population_size, generations, evaluations, seconds, target, stagnation)
    reference = None
    if reference_point is not None:
        reference = finite_array("reference_point", reference_point)

    store = None if checkpoint is None else Checkpoint(checkpoint)
    seed = _choose_seed(random_state, store)
    takes_several = kind is None or kind.takes_several_losses
    check_count = partial(_check_loss_count, takes_several, reference)
    scorer = Scorer(toolbox, seed, Budget(evaluations or math.inf), check_count)
    search = Search(toolbox, codec, limits, scorer)
    optimiser = kind(search, **settings) if kind else None
    recorder = Recorder(seed, _validator(toolbox, validation), stats, reference)
    callbacks = [callbacks] if callable(callbacks) else list(callbacks)
    monitor = Monitor(search, recorder, store, halloffame, callbacks, progress)

    state: State = {}
    if store:
        all_settings = algorithm_settings(algorithm) | settings
        problem = describe_problem(search, algorithm, all_settings, validation)
        arrays = initial_arrays(starts, toolbox.codec) if starts else None
        horizon = limits.horizon if traits.follows_schedule else None
        store.claim(problem, {"initial": arrays, "reference_point": reference}, horizon)
        state = _resume(store, search, monitor, horizon)
    with monitor:
        if optimiser:
            optimiser.state |= state
            optimise(optimiser, monitor, starts, seed)
        else:
            function = partial(find_algorithm(algorithm), **settings)
            optimise_outside(function, search, monitor, starts, seed, state)
    toolbox.evaluator.budget.spend(scorer.budget.spent)  # In case an operator has called us.
    assert monitor.run
    monitor.run.stop_reason = monitor.stop_reason or "converged"
    return monitor.run


def _choose_seed(random_state: RandomState, store: Checkpoint | None) -> int:
    stored = store.stored if store else None
    if random_state is None:
        return stored.seed if stored else draw_seed()
    seed = resolve_seed(random_state)
    if store and stored and stored.seed != seed:
        raise store.mismatch("random_state")
    return seed


def _check_loss_count(takes_several: bool, reference_point: Floats | None, count: int) -> None:
    if count > 1 and not takes_several:
        raise ValueError(
            f"the objective must return one number, got {count}; "
            "to minimise several losses, use algorithm='nsga2'"
        )
    if count > MOST_OBJECTIVES:
        raise ValueError(f"an objective may return at most {MOST_OBJECTIVES} losses, got {count}")
    if reference_point is not None and (count == 1 or reference_point.shape != (count,)):
        raise ValueError(
            "reference_point must have an entry for each of several losses; "
            f"it has shape {reference_point.shape}, and the objective returns {count}"
        )


def _validator(toolbox: Toolbox, validation: Validation | None) -> Callable[[Floats], float] | None:
    if validation is None or callable(validation):
        return validation
    objective = toolbox.evaluator.objective
    if not isinstance(objective, Validating) or len(validation) != 2:
        raise ValueError(
            "validation must be a function of the weights, or (X, y) for an ELMFitness"
        )
    return objective.loss_on(*validation)


def _resume(store: Checkpoint, search: Search, monitor: Monitor, horizon: int | None) -> State:
    """Give the monitor the stored run, if there is one, and return its optimiser's state."""
    if store.stored is None:
        return {}
    snapshot = store.stored.snapshot(usual_species(search))
    store.check_losses(snapshot.run, search)
    search.scorer.budget.spent = 0  # Those checks are no part of the search.
    if store.stored.horizon != horizon and not search.limits.reached(snapshot.run):
        warnings.warn(
            f"this optimiser paces itself by its limits, which have changed since {store.path} "
            "was saved, so the run starts again",
            stacklevel=3,
        )
        return {}
    monitor.resume(snapshot)
    return snapshot.state
