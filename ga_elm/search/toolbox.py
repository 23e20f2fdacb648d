"""A DEAP toolbox, built from an objective and the names of an encoding and of operators."""

import inspect
from collections.abc import Mapping

from deap import base

from ..runtime.checks import check_integer, check_name, check_number
from .encodings.base import Encoding, Shape
from .encodings.binary import DEFAULT_BITS, Codec
from .encodings.individual import clone
from .encodings.real import RealCodec
from .evaluation import Evaluator, batch_map
from .objective import Bounded, Bounds, Objective, Shaped
from .operators.catalogue import OPERATORS as OPERATORS
from .operators.catalogue import Function
from .operators.catalogue import Operator as Operator
from .operators.registered import ALIASES, check_operators, open_parameters, unwrap
from .start import new_individual, new_population

ENCODINGS: dict[str, type[Encoding]] = {"binary": Codec, "real": RealCodec}
DEFAULTS = {"bits": DEFAULT_BITS, "bounds": (-1, 1), "tournament_size": 3}  # What None stands for.

# For each kind of operator: the settings of `make_toolbox`, and the parameters that they go to.
OPERATOR_SETTINGS = {
    "selection": {"death_rate": "death_rate", "tournament_size": "tournsize"},
    "crossover": {"crossover_rate": "indpb"},
    "mutation": {"mutation_rate": "indpb"},
}
_POSITIONAL_ARGUMENTS = {"selection": 2, "crossover": 2, "mutation": 1}


def make_toolbox(
    objective: Objective,
    *,
    shape: Shape | None = None,
    encoding: str = "binary",
    bits: int | None = None,
    bounds: Bounds | None = None,
    gray: bool = False,
    selection: Operator = "death_list",
    crossover: Operator = "per_gene",
    mutation: Operator = "per_gene",
    death_rate: float | None = None,
    tournament_size: int | None = None,
    crossover_rate: float | None = None,
    mutation_rate: float | None = None,
) -> base.Toolbox:
    """Build a DEAP toolbox that minimises `objective`, by default with the classic operators.

    A setting that the chosen encoding or operator does not take is refused.

    Parameters
    ----------
    objective : ELMFitness or function
        Any function from an array to a loss, or to a tuple of losses.
    shape : int or tuple of ints, optional
        The array's shape, if the objective has no `shape` of its own.
    encoding : {"binary", "real"}
        An individual is a `bytearray` with one byte per bit, or a list of floats.
    bits : int from 1 to 32, optional
        The bits in a binary gene; 16 by default.
    bounds : (lower, upper), optional
        Each is a number, or an array that broadcasts to the shape. By default they are the
        objective's own `bounds`, or else (-1, 1).
    gray : bool
        Whether binary genes are Gray-coded.
    selection, crossover, mutation : str or function
        A name in `OPERATORS`, or a function with DEAP's signature. A parameter named `toolbox` is
        given this toolbox and, under `evolve`, one named `run` is given the run so far.
    death_rate : float, optional
        Passed to the selection's `death_rate`.
    tournament_size : int, optional
        Passed to the selection's `tournsize`; 3 by default.
    crossover_rate, mutation_rate : float, optional
        Passed to the operator's `indpb`.

    Returns
    -------
    deap.base.Toolbox
        With the aliases `individual`, `population`, `decode`, `encode`, `evaluate`, `map`, `clone`,
        `select`, `mate` and `mutate`, and the attributes `objective`, `codec` and `evaluator`.

    Examples
    --------
    >>> toolbox = make_toolbox(lambda x: x @ x, shape=2, encoding="real", bounds=(-5, 5))
    >>> toolbox.evaluate(toolbox.encode([3, 4]))
    (25.0,)
    """
    if not callable(objective):
        raise TypeError(f"objective must be callable, got {type(objective).__name__}")
    if tournament_size is not None:
        check_integer("tournament_size", tournament_size, 1)
    check_number("death_rate", death_rate or 0, 0, 1, "[)")
    check_number("crossover_rate", crossover_rate or 0, 0, 1)
    check_number("mutation_rate", mutation_rate or 0, 0, 1)
    codec = _make_codec(objective, shape, encoding, bounds, {"bits": bits, "gray": gray or None})

    toolbox = base.Toolbox()
    toolbox.objective = objective
    toolbox.codec = codec
    toolbox.evaluator = Evaluator(objective, codec)
    toolbox.register("individual", new_individual, codec)
    toolbox.register("population", new_population, toolbox)
    toolbox.register("decode", codec.decode)
    toolbox.register("encode", codec.encode)
    toolbox.register("evaluate", toolbox.evaluator)
    toolbox.register("map", batch_map)
    toolbox.register("clone", clone)
    pressure = {"death_rate": death_rate, "tournament_size": tournament_size}
    _register(toolbox, "selection", selection, pressure)
    _register(toolbox, "crossover", crossover, {"crossover_rate": crossover_rate})
    _register(toolbox, "mutation", mutation, {"mutation_rate": mutation_rate})
    check_operators(toolbox)
    for kind in ALIASES:
        _check_signature(toolbox, kind)
    return toolbox


def find_operator(kind: str, operator: object) -> Function:
    return operator if callable(operator) else check_name(kind, operator, OPERATORS[kind])


def _make_codec(
    objective: Objective,
    shape: Shape | None,
    encoding: str,
    bounds: Bounds | None,
    offered: Mapping[str, object],
) -> Encoding:
    own_shape = objective.shape if isinstance(objective, Shaped) else None
    if shape is None and own_shape is None:
        raise ValueError("shape is required for an objective that has none, as in shape=(10,)")
    if bounds is None and isinstance(objective, Bounded):
        bounds = objective.bounds
    kind = check_name("encoding", encoding, ENCODINGS)
    settings = {name: value for name, value in offered.items() if value is not None}
    for name in settings:
        if name not in open_parameters(kind):
            raise ValueError(f"{name} is not used by encoding={encoding!r}; leave it out")
    settings["shape"] = own_shape if shape is None else shape
    settings["bounds"] = DEFAULTS["bounds"] if bounds is None else bounds
    codec = kind(**settings)  # type: ignore[arg-type]
    if own_shape is not None and codec.shape != tuple(own_shape):
        raise ValueError(f"shape must be the objective's, {own_shape}, got {shape}")
    return codec


def _register(
    toolbox: base.Toolbox, kind: str, operator: Operator, settings: Mapping[str, float | None]
) -> None:
    function = find_operator(kind, operator)
    parameters = open_parameters(function)
    label = operator if isinstance(operator, str) else _name_of(function)
    offered = {"toolbox": toolbox, "codec": toolbox.codec}
    keywords = {name: value for name, value in offered.items() if name in parameters}
    for setting, value in settings.items():
        parameter = OPERATOR_SETTINGS[kind][setting]
        if parameter not in parameters and value is not None:
            raise ValueError(
                f"{setting} is not used by the {kind} {label!r}, which has no {parameter} to set; "
                "leave it out"
            )
        chosen = DEFAULTS.get(setting) if value is None else value
        if parameter in parameters and chosen is not None:
            keywords[parameter] = chosen
    toolbox.register(ALIASES[kind], function, **keywords)


def _check_signature(toolbox: base.Toolbox, kind: str) -> None:
    function, keywords = unwrap(getattr(toolbox, ALIASES[kind]))
    if "run" in open_parameters(function):
        keywords["run"] = None
    try:
        inspect.signature(function).bind(*[None] * _POSITIONAL_ARGUMENTS[kind], **keywords)
    except TypeError as error:
        raise ValueError(
            f"the {kind} cannot be called as DEAP calls it ({error}); "
            "fix its other arguments with functools.partial"
        ) from None


def _name_of(function: Function) -> str:
    inner, _ = unwrap(function)
    return getattr(inner, "__name__", type(inner).__name__)
