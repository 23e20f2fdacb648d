"""Looks inside what a toolbox has registered, which is a `partial` and may be decorated."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TypeVar

from deap.base import Toolbox

from ...runtime.functions import enclosed_values
from .catalogue import MAXIMISERS, NEEDS_ENCODING, NEEDS_OF_OBJECTIVE, OPERATORS, Function
from .in_place import require

Result = TypeVar("Result")

ALIASES = {"selection": "select", "crossover": "mate", "mutation": "mutate"}


def unwrap(registered: Function) -> tuple[Function, dict[str, object]]:
    """The function inside any partials that fix keywords only, and those keywords."""
    keywords: dict[str, object] = {}
    while isinstance(registered, partial) and not registered.args:
        keywords = registered.keywords | keywords
        registered = registered.func
    return registered, keywords


def open_parameters(function: Function) -> set[str]:
    """The names of the parameters that no partial has fixed."""
    return set(inspect.signature(function).parameters) - set(unwrap(function)[1])


def is_built_in(registered: Function) -> bool:
    function, _ = unwrap(registered)
    return any(function in table.values() for table in OPERATORS.values())


def array_form(
    registered: Function, table: Mapping[Function, Callable[..., Result]]
) -> Callable[..., Result] | None:
    """The operator's form for a whole population, with its settings, if there is one."""
    function, settings = unwrap(registered)
    if not inspect.isfunction(function) or function not in table:
        return None
    settings.pop("codec", None)
    form = table[function]
    if not settings.keys() <= open_parameters(form):
        return None
    return partial(form, **settings)


def check_operators(toolbox: Toolbox) -> None:
    """Refuse operators that cannot suit the toolbox, however they are wrapped."""
    for kind, alias in ALIASES.items():
        for function in _functions_inside(getattr(toolbox, alias, None), seen=set()):
            label = f"the {kind} {function.__name__}"
            if function in NEEDS_ENCODING:
                require(NEEDS_ENCODING[function], toolbox.codec, label)
            needed = NEEDS_OF_OBJECTIVE.get(function, object)
            if not isinstance(toolbox.evaluator.objective, needed):
                raise ValueError(f"{label} needs an ELMFitness as the objective")
            if function in MAXIMISERS:
                name = MAXIMISERS[function]
                raise ValueError(
                    f"DEAP's {function.__name__} would favour the worst individuals when "
                    f"minimising; use selection={name!r}, which is "
                    f"ga_elm.{OPERATORS['selection'][name].__name__}"
                )


def _functions_inside(wrapper: object, seen: set[int]) -> Iterator[Function]:
    if id(wrapper) in seen:
        return
    seen.add(id(wrapper))
    if isinstance(wrapper, partial):
        yield from _functions_inside(wrapper.func, seen)
    elif inspect.isfunction(wrapper):
        yield wrapper
        for value in enclosed_values(wrapper).values():  # A decorator holds what it decorates.
            yield from _functions_inside(value, seen)
