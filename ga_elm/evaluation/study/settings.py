"""A variant's settings: which there are, which of them it uses, and how they read in print."""

import inspect
from collections.abc import Iterable
from functools import partial
from typing import TypeAlias

from ...objectives.base import Objective
from ...objectives.kernel import KernelFitness
from ...objectives.recipe import RecipeFitness
from ...objectives.weights import ELMFitness
from ...runtime.checks import check_name
from ...runtime.files import Document
from ...search.settings import (
    DEFAULTS,
    SEARCH_SETTINGS,
    TOOLBOX_SETTINGS,
    algorithm_settings,
    used_settings,
)

Settings: TypeAlias = Document  # Each is checked by the function that it is handed to.

GENES: dict[str, type[Objective]] = {
    "weights": ELMFitness,
    "recipe": RecipeFitness,
    "kernel": KernelFitness,
}
FITNESS_SETTINGS = (
    "n_hidden",
    "activation",
    "p",
    "C",
    "intercept",
    "tau",
    "loss",
    "cv",
    "weight_decay",
    "kernel",
)
_OWN_SETTINGS = ("genes", "callbacks")
_DEFAULTS: Settings = DEFAULTS | {"genes": "weights"}


def pick(settings: Settings, names: Iterable[str]) -> Settings:
    return {name: settings[name] for name in names if name in settings}


def fitness_class(settings: Settings) -> type[Objective]:
    return check_name("genes", settings.get("genes", "weights"), GENES)


def evolve_settings(settings: Settings) -> Settings:
    """Those that `evolve` takes: all that no other function does."""
    others = {*FITNESS_SETTINGS, *TOOLBOX_SETTINGS, "shape", "genes"}
    return {name: value for name, value in settings.items() if name not in others}


def known_names(variants: Iterable[Settings]) -> list[str]:
    """The settings that exist, with the parameters of any outside optimiser among the variants."""
    names = [*SEARCH_SETTINGS, *FITNESS_SETTINGS, *_OWN_SETTINGS, "shape"]
    for settings in variants:
        if callable(settings.get("algorithm")):
            names += algorithm_settings(settings["algorithm"])
    return list(dict.fromkeys(names))


def used(settings: Settings) -> Settings:
    """The settings, less those that would have no effect beside the others."""
    idle = set()
    if settings.get("activation", "p") != "p":
        idle.add("p")
    idle |= set(FITNESS_SETTINGS) - set(inspect.signature(fitness_class(settings)).parameters)
    # What is left over can only be a parameter of some outside optimiser.
    idle |= settings.keys() - set(known_names([settings]))
    return {name: value for name, value in used_settings(settings).items() if name not in idle}


def applies(settings: Settings, name: str) -> bool:
    """Whether the variant uses this setting, be it given or left at its default."""
    return name in used({name: value_of(settings, name)} | settings)


def value_of(settings: Settings, name: str) -> object:
    if name in settings:
        return settings[name]
    if name in FITNESS_SETTINGS:
        # A fitness that takes no `loss`, say, is still scored on the usual one.
        for fitness in fitness_class(settings), ELMFitness:
            parameters = inspect.signature(fitness).parameters
            if name in parameters:
                return parameters[name].default
    own_defaults = algorithm_settings(settings.get("algorithm") or "ga")
    return own_defaults.get(name, _DEFAULTS.get(name))


def describe(value: object) -> str:
    """A setting's value as a person would name it, the same in every process."""
    if isinstance(value, partial):
        fixed = ", ".join(f"{key}={describe(item)}" for key, item in value.keywords.items())
        return f"{describe(value.func)}({fixed})"
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    if isinstance(value, list | tuple) and any(map(callable, value)):
        return " + ".join(map(describe, value))
    if isinstance(value, float):
        return f"{value:g}"
    has_own_words = type(value).__repr__ is not object.__repr__  # Which shows an address.
    return " ".join(str(value).split()) if has_own_words else type(value).__name__
