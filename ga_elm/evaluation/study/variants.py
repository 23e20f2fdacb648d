"""What a study compares: labelled sets of settings."""

import inspect
import itertools
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from ...objectives.recipe import RecipeFitness
from ...objectives.weights import ELMFitness
from ...search.operators.mutation import mutRedraw
from ...search.toolbox import make_toolbox

Settings = dict[str, Any]

RANDOM_SEARCH, PLAIN_ELM = BASELINES = ("random search", "plain ELM")
FITNESS_SETTINGS = ("n_hidden", "activation", "p", "C", "intercept", "tau")
GENES = {"weights": ELMFitness, "recipe": RecipeFitness}
TOOLBOX_SETTINGS = tuple(inspect.signature(make_toolbox).parameters)[2:]
EVOLVE_SETTINGS = ("population_size", "cxpb", "mutpb", "elitism")
_DEFAULTS = {"genes": "weights"} | {
    name: parameter.default
    for function in (ELMFitness, make_toolbox)
    for name, parameter in inspect.signature(function).parameters.items()
}


def grid(**choices: Iterable[Any]) -> list[Settings]:
    """Every combination of the values given, as in `grid(selection=[...], bits=[8, 16])`."""
    lists = [[given] if isinstance(given, str) else given for given in choices.values()]
    return [dict(zip(choices, values, strict=True)) for values in itertools.product(*lists)]


def label_variants(
    variants: Mapping[str, Settings] | Iterable[Settings], shared: Settings
) -> dict[str, Settings]:
    """Each variant's whole settings under a label of its own, and then the baselines'."""
    if not isinstance(variants, Mapping):
        listed = list(variants)
        labels = _labels(listed)
        variants = {
            label if labels.count(label) == 1 else f"{label} #{index}": settings
            for index, (label, settings) in enumerate(zip(labels, listed, strict=True), 1)
        }
    if not variants:
        raise ValueError("a study needs at least one variant")
    known = (*TOOLBOX_SETTINGS, *FITNESS_SETTINGS, *EVOLVE_SETTINGS, "genes")
    for label, settings in variants.items():
        if label in BASELINES:
            raise ValueError(f"{label!r} is a baseline's label; give the variant another")
        if not isinstance(settings, Mapping):
            raise ValueError(f"variant {label!r} must be a dict of settings, got {settings!r}")
        if unknown := [name for name in {**shared, **settings} if name not in known]:
            raise ValueError(f"unknown setting {unknown[0]!r}; choose from {', '.join(known)}")
    whole = {str(label): {**shared, **settings} for label, settings in variants.items()}
    # The baselines get the network of the first variant that evolves weights.
    first = next((s for s in whole.values() if s.get("genes") != "recipe"), {})
    network = pick(first, (*FITNESS_SETTINGS, "bounds", "population_size"))
    blind = network | {"selection": "random", "crossover": "none"}
    return whole | {
        RANDOM_SEARCH: blind | {"mutation": mutRedraw},
        PLAIN_ELM: blind | {"mutation": "none"},
    }


def pick(settings: Settings, names: Iterable[str]) -> Settings:
    return {name: settings[name] for name in names if name in settings}


def describe(settings: Settings, name: str) -> str:
    """The setting's value, or its default, as a person would name it."""
    value = settings.get(name, _DEFAULTS.get(name))
    if isinstance(value, partial):
        fixed = ", ".join(f"{key}={item}" for key, item in value.keywords.items())
        return f"{describe({name: value.func}, name)}({fixed})"
    if callable(value):
        return getattr(value, "__name__", type(value).__name__)
    return f"{value:g}" if isinstance(value, float) else str(value)


def _labels(variants: list[Settings]) -> list[str]:
    """Name each variant by the settings in which the variants differ."""
    names = list(dict.fromkeys(name for settings in variants for name in settings))
    varying = [name for name in names if len({describe(v, name) for v in variants}) > 1] or names
    alone = len(varying) == 1 and varying[0] in ("selection", "crossover", "mutation", "activation")
    return [
        ", ".join(f"{name}=" * (not alone) + describe(settings, name) for name in varying)
        or "classic"
        for settings in variants
    ]
