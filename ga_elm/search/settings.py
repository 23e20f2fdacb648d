"""Which settings a search really uses."""

import inspect
from collections.abc import Mapping
from typing import TypeVar

from .toolbox import OPERATORS

Value = TypeVar("Value")

_PARAMETERS = {
    "death_rate": ("selection", "death_list", "death_rate"),
    "tournament_size": ("selection", "death_list", "tournsize"),
    "crossover_rate": ("crossover", "per_gene", "indpb"),
    "mutation_rate": ("mutation", "per_gene", "indpb"),
}


def used_settings(settings: Mapping[str, Value]) -> dict[str, Value]:
    """The settings, less those that the chosen operators have no parameter for."""
    used = dict(settings)
    for name, (kind, default, parameter) in _PARAMETERS.items():
        operator = settings.get(kind) or default
        function = operator if callable(operator) else OPERATORS[kind].get(str(operator))
        if function and parameter not in inspect.signature(function).parameters:
            used.pop(name, None)
    return used
