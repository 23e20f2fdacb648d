"""Which settings a search has, and which of them a given choice of methods really uses."""

import inspect
from collections.abc import Callable, Mapping
from typing import TypeAlias, TypeVar

from ..runtime.checks import check_name
from .operators.crossover import cxNone
from .operators.mutation import mutNone
from .operators.registered import open_parameters
from .optimisers.base import Optimiser
from .optimisers.catalogue import ALGORITHMS as ALGORITHMS
from .toolbox import DEFAULTS as _TOOLBOX_DEFAULTS
from .toolbox import ENCODINGS, OPERATOR_SETTINGS, find_operator, make_toolbox

Value = TypeVar("Value")
Algorithm: TypeAlias = str | Callable[..., object]  # A name, an Optimiser class, or a function.

_TOOLBOX_PARAMETERS = list(inspect.signature(make_toolbox).parameters.values())[2:]
TOOLBOX_SETTINGS = tuple(parameter.name for parameter in _TOOLBOX_PARAMETERS)
_IDLE_OPERATORS = {"cxpb": ("crossover", cxNone), "mutpb": ("mutation", mutNone)}


def find_algorithm(algorithm: object) -> Callable[..., object]:
    """The optimiser's class, or the outside optimiser's function."""
    return algorithm if callable(algorithm) else check_name("algorithm", algorithm, ALGORITHMS)


def algorithm_settings(algorithm: Algorithm) -> dict[str, object]:
    """An optimiser's own settings, which `evolve` takes as keywords, with their defaults.

    Parameters
    ----------
    algorithm : str, class or function
        As for `evolve`. A function's settings are its parameters after the problem.

    Returns
    -------
    dict

    Examples
    --------
    >>> algorithm_settings("woa")
    {'exploration': 2.0, 'spiral': 1.0}
    """
    parameters = list(inspect.signature(find_algorithm(algorithm)).parameters.values())[1:]
    return {
        parameter.name: None if parameter.default is parameter.empty else parameter.default
        for parameter in parameters
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD)
    }


def optimiser_class(algorithm: Algorithm) -> type[Optimiser] | None:
    """The optimiser's class, or None for an outside optimiser."""
    method = find_algorithm(algorithm)
    if not isinstance(method, type):
        return None
    if Optimiser not in inspect.getmro(method):
        raise TypeError(f"a class given as algorithm must inherit from Optimiser, got {method}")
    return method


def check_settings(algorithm: Algorithm, settings: Mapping[str, object]) -> dict[str, object]:
    """The settings that are not None. Any that the optimiser does not have is refused."""
    given = {name: value for name, value in settings.items() if value is not None}
    known = algorithm_settings(algorithm) if given else {}
    for name in given:
        if name in known:
            continue
        if name in TOOLBOX_SETTINGS:
            raise ValueError(f"{name} is a setting of make_toolbox, not of evolve")
        label = getattr(algorithm, "__name__", algorithm)
        choices = f"its settings are {', '.join(known)}" if known else "it has no settings"
        raise ValueError(f"{name} is not used by the algorithm {label!r}; {choices}")
    return given


def uses_operators(algorithm: Algorithm) -> bool:
    """Whether the optimiser works on the toolbox's genes with its operators."""
    return bool(getattr(find_algorithm(algorithm), "uses_operators", False))


DEFAULTS: dict[str, object] = {
    "algorithm": "ga",
    "population_size": None,  # The optimiser's own.
    **{parameter.name: parameter.default for parameter in _TOOLBOX_PARAMETERS},
    **_TOOLBOX_DEFAULTS,
    **{name: value for key in ALGORITHMS for name, value in algorithm_settings(key).items()},
}
SEARCH_SETTINGS = tuple(DEFAULTS)


def used_settings(settings: Mapping[str, Value]) -> dict[str, Value]:
    """The settings, less those `SEARCH_SETTINGS` that would make no difference to this search.

    Examples
    --------
    >>> used_settings({"crossover": "two_point", "crossover_rate": 0.2, "n_hidden": 8})
    {'crossover': 'two_point', 'n_hidden': 8}
    """
    chosen = DEFAULTS | {name: value for name, value in settings.items() if value is not None}
    algorithm = find_algorithm(chosen["algorithm"])
    used = {"algorithm", "population_size", "bounds", *algorithm_settings(algorithm)}
    if uses_operators(algorithm):
        encoding = check_name("encoding", chosen["encoding"], ENCODINGS)
        used |= {"encoding", *open_parameters(encoding)}
        for kind, parameters in OPERATOR_SETTINGS.items():
            taken = open_parameters(find_operator(kind, chosen[kind]))
            used |= {kind, *(setting for setting in parameters if parameters[setting] in taken)}
        for probability, (kind, idle) in _IDLE_OPERATORS.items():
            if find_operator(kind, chosen[kind]) is idle:
                used.discard(probability)
    return {name: settings[name] for name in settings if name in used or name not in DEFAULTS}
