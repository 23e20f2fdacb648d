"""The operators' names, and a DEAP toolbox built from them."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from deap import base, tools

from ..runtime.checks import check_integer, check_memory, check_name, check_number
from .encodings.binary import Codec
from .encodings.individual import clone
from .evaluation import Evaluator, batch_map
from .operators.crossover import cxNeuron, cxNone, cxPerGene, cxUniform
from .operators.informed import cxBestNeurons, mutRefine
from .operators.mutation import mutFlipBit, mutNeuron, mutNone, mutPerGene
from .operators.selection import selBest, selDeathList, selInverseRoulette, selInverseSUS

Operator = str | Callable[..., Any]

OPERATORS: dict[str, dict[str, Callable[..., Any]]] = {
    "selection": {
        "death_list": selDeathList,
        "tournament": tools.selTournament,
        "roulette": selInverseRoulette,
        "sus": selInverseSUS,
        "best": selBest,
        "random": tools.selRandom,
    },
    "crossover": {
        "per_gene": cxPerGene,
        "one_point": tools.cxOnePoint,
        "two_point": tools.cxTwoPoint,
        "uniform": cxUniform,
        "neuron": cxNeuron,
        "best_neurons": cxBestNeurons,
        "none": cxNone,
    },
    "mutation": {
        "per_gene": mutPerGene,
        "flip_bit": mutFlipBit,
        "neuron": mutNeuron,
        "refine": mutRefine,
        "none": mutNone,
    },
}
# The method that an operator needs of the objective.
_ADVICE = {cxBestNeurons: "best_neurons", mutRefine: "refine"}
_MAXIMISERS = {tools.selRoulette: "roulette", tools.selStochasticUniversalSampling: "sus"}


def make_toolbox(
    objective: Callable[..., Any],
    *,
    shape: int | Sequence[int] | None = None,
    bits: int = 16,
    bounds: Any = (-1, 1),
    gray: bool = False,
    selection: Operator = "death_list",
    crossover: Operator = "per_gene",
    mutation: Operator = "per_gene",
    death_rate: float | None = None,
    tournament_size: int = 3,
    crossover_rate: float | None = None,
    mutation_rate: float | None = None,
) -> base.Toolbox:
    """Build a DEAP toolbox that minimises `objective`, by default with the classic operators.

    Parameters
    ----------
    objective : an `ELMFitness`, or any function from an array to a number
    shape : the array's shape, if the objective has no `shape` of its own
    bits : int from 1 to 32
    bounds : (lower, upper), each a scalar or an array that broadcasts to the shape
    gray : whether genes are Gray-coded
    selection, crossover, mutation : a name, or a function with DEAP's signature
        A function with a parameter named `toolbox` is given this toolbox.
    death_rate, tournament_size : passed to a selection's `death_rate` and `tournsize`
    crossover_rate, mutation_rate : passed to the operator's `indpb`

    Returns
    -------
    A toolbox with the aliases `individual`, `population`, `decode`, `encode`, `evaluate`, `map`,
    `clone`, `select`, `mate` and `mutate`, and the attributes `objective` and `codec`.
    """
    if not callable(objective):
        raise TypeError(f"objective must be callable, got {type(objective).__name__}")
    own_shape = getattr(objective, "shape", None)
    if shape is None and own_shape is None:
        raise ValueError("shape is required for an objective that has none, as in shape=(10,)")
    codec = Codec(own_shape if shape is None else shape, bits, bounds, gray)  # type: ignore[arg-type]
    if own_shape is not None and codec.shape != tuple(own_shape):
        raise ValueError(f"shape must be the objective's, {own_shape}, got {shape}")
    check_integer("tournament_size", tournament_size, 1)
    check_number("death_rate", death_rate or 0, 0, 1, "[)")
    check_number("crossover_rate", crossover_rate or 0, 0, 1)
    check_number("mutation_rate", mutation_rate or 0, 0, 1)

    toolbox = base.Toolbox()
    toolbox.objective, toolbox.codec = objective, codec
    toolbox.register("individual", codec.random_individual)
    toolbox.register("population", _population, toolbox)
    toolbox.register("decode", codec.decode)
    toolbox.register("encode", codec.encode)
    toolbox.register("evaluate", Evaluator(objective, codec))
    toolbox.register("map", batch_map)
    toolbox.register("clone", clone)
    pressure = {"death_rate": death_rate, "tournsize": tournament_size}
    _register(toolbox, "select", "selection", selection, 2, **pressure)
    _register(toolbox, "mate", "crossover", crossover, 2, indpb=crossover_rate)
    _register(toolbox, "mutate", "mutation", mutation, 1, indpb=mutation_rate)
    check_selection(toolbox.select)
    return toolbox


def is_built_in(registered: Any) -> bool:
    function = getattr(registered, "func", None)
    return any(function in table.values() for table in OPERATORS.values())


def check_selection(select: Any) -> None:
    """Refuse DEAP's fitness-proportionate selectors, however they are wrapped."""
    for function, name in _MAXIMISERS.items():
        if select is function:
            raise ValueError(
                f"DEAP's {function.__name__} would favour the worst individuals when minimising; "
                f"use selection={name!r}, which is ga_elm.{OPERATORS['selection'][name].__name__}"
            )
    closure = getattr(select, "__closure__", None) or ()
    for inner in (getattr(select, "func", None), *(cell.cell_contents for cell in closure)):
        if callable(inner) and inner is not select:
            check_selection(inner)


def _population(toolbox: base.Toolbox, n: int) -> list[Any]:
    check_memory(f"a population of {n:,}", 4 * n * toolbox.codec.length)
    return [toolbox.individual() for _ in range(n)]


def _register(
    toolbox: base.Toolbox, alias: str, kind: str, operator: Operator, arity: int, **offered: Any
) -> None:
    """Register an operator with those of the offered settings that it has parameters for."""
    function = operator if callable(operator) else check_name(kind, operator, OPERATORS[kind])
    for informed, method in _ADVICE.items():
        if function is informed and not hasattr(toolbox.objective, method):
            raise ValueError(f"the {kind} {operator!r} needs an ELMFitness as the objective")
    signature, fixed = inspect.signature(function), getattr(function, "keywords", {})
    settings = {
        name: value
        for name, value in {**offered, "toolbox": toolbox}.items()
        if value is not None and name in signature.parameters and name not in fixed
    }
    try:
        signature.bind(*[None] * arity, **settings)
    except TypeError as error:
        raise ValueError(
            f"the {kind} cannot be called as DEAP calls it ({error}); "
            "fix its other arguments with functools.partial"
        ) from None
    toolbox.register(alias, function, **settings)
