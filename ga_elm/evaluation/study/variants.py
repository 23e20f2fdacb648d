"""What a study compares: labelled sets of settings, and the baselines beside them."""

import itertools
from collections.abc import Iterable, Mapping
from typing import TypeAlias

from ...objectives.weights import ELMFitness
from ...runtime.fingerprint import fingerprint
from .settings import (
    FITNESS_SETTINGS,
    Settings,
    applies,
    describe,
    fitness_class,
    known_names,
    pick,
    used,
    value_of,
)

Variants: TypeAlias = Mapping[str, Settings] | Iterable[Settings]

RANDOM_SEARCH = "random search"
PLAIN_ELM = "plain ELM"
BASELINES = (RANDOM_SEARCH, PLAIN_ELM)
# Their values need no "name=" in a label, if nothing else varies.
_SELF_EXPLAINING = ("algorithm", "encoding", "selection", "crossover", "mutation", "activation")


class Combination(Settings):
    """A variant from `grid`, which remembers the combinations that it stands for."""

    originals: list[Settings]


def grid(**choices: object) -> list[Settings]:
    """Every combination of the values given, as the variants of a study.

    A combination loses a setting that it has no use for, and copies that then arise are left out.

    Parameters
    ----------
    **choices : list of values
        For any setting that a variant takes. A single value stands for a list of one.

    Returns
    -------
    list of dict

    Examples
    --------
    >>> import ga_elm
    >>> for variant in ga_elm.grid(algorithm=["ga", "pso"], bits=[8, 16]):
    ...     print(variant)
    {'algorithm': 'ga', 'bits': 8}
    {'algorithm': 'ga', 'bits': 16}
    {'algorithm': 'pso'}
    """
    lists = [
        values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
        for values in choices.values()
    ]
    combinations = [dict(zip(choices, values, strict=True)) for values in itertools.product(*lists)]
    # One that no combination uses is kept: a shared setting may need it, or else it is refused.
    useful = {name for combination in combinations for name in used(combination)}
    variants: dict[tuple[tuple[str, int], ...], Combination] = {}
    for combination in combinations:
        idle = useful - used(combination).keys()
        kept = {name: value for name, value in combination.items() if name not in idle}
        key = tuple((name, id(value)) for name, value in kept.items())
        if key not in variants:
            variants[key] = Combination(kept)
            variants[key].originals = []
        variants[key].originals.append(combination)
    return list(variants.values())


def whole_variants(variants: Variants, shared: Settings) -> dict[str, Settings]:
    """Each variant's label, and its settings with those of the shared ones that it uses."""
    listed = as_list(variants, shared)
    whole = [used(shared | settings) for settings in listed]
    labels = [*map(str, variants)] if isinstance(variants, Mapping) else _labels(listed, shared)
    for label, own, settings in zip(labels, listed, whole, strict=True):
        if label in BASELINES:
            raise ValueError(f"{label!r} is a baseline's label; give the variant another")
        for name in own:
            if name not in settings and own[name] is not None:
                raise ValueError(
                    f"variant {label!r} does not use {name}: its optimiser, encoding, operators "
                    "and activation take no such setting"
                )
    for name in shared:
        if shared[name] is not None and not any(name in settings for settings in whole):
            raise ValueError(f"no variant uses {name}, so it would have no effect")
    return dict(zip(labels, whole, strict=True))


def as_list(variants: Variants, shared: Settings) -> list[Settings]:
    """The variants without their labels, once it is sure that they hold known settings."""
    listed = list(variants.values() if isinstance(variants, Mapping) else variants)
    if not listed:
        raise ValueError("a study needs at least one variant")
    for settings in listed:
        if not isinstance(settings, Mapping):
            raise ValueError(f"a variant must be a dict of settings, got {settings!r}")
    known = known_names(shared | settings for settings in listed)
    for name in itertools.chain(shared, *listed):
        if name not in known:
            raise ValueError(f"unknown setting {name!r}; choose from {', '.join(known)}")
    return listed


def baselines(variants: Iterable[Settings], on_tables: bool) -> dict[str, Settings]:
    """Random search and, on tables, a plain ELM. Both get the first variant's network."""
    variants = list(variants)
    of_weights = [settings for settings in variants if fitness_class(settings) is ELMFitness]
    first = of_weights[0] if of_weights else pick(variants[0], ["tau", "population_size"])
    # They minimise the loss on which the study ranks, so a loss that is not shared is not theirs.
    disputed = [name for name in ("loss", "tau") if not is_shared(variants, name)]
    names = [name for name in FITNESS_SETTINGS if name not in disputed]
    names += ["genes", "shape", "bounds", "population_size"]
    plain = pick(first, names) | {"algorithm": "random"}
    blind = plain
    if all(settings.get("genes") == "kernel" for settings in variants):  # Chance must tune it too.
        blind = pick(variants[0], names) | {"algorithm": "random"}
    return {RANDOM_SEARCH: blind, PLAIN_ELM: plain} if on_tables else {RANDOM_SEARCH: blind}


def is_shared(variants: Iterable[Settings], name: str) -> bool:
    return len({fingerprint(value_of(settings, name)) for settings in variants}) == 1


def columns(variants: dict[str, Settings]) -> dict[str, dict[str, str | None]]:
    """Each variant's settings in words, as runs.csv has them. One that is not used is None."""
    given = itertools.chain(["selection", "crossover", "mutation"], *variants.values())
    names = list(dict.fromkeys(given))
    return {
        label: {name: _words(settings, name) for name in names}
        for label, settings in variants.items()
    }


def _words(settings: Settings, name: str) -> str | None:
    return describe(value_of(settings, name)) if applies(settings, name) else None


def _labels(variants: list[Settings], shared: Settings) -> list[str]:
    """Name each variant by the settings in which the variants differ."""
    names = list(dict.fromkeys(itertools.chain(*variants)))
    rows = [{name: _words(shared | settings, name) for name in names} for settings in variants]
    varying = [name for name in names if len({row[name] for row in rows} - {None}) > 1] or names
    is_plain = len(varying) == 1 and varying[0] in _SELF_EXPLAINING
    labels = []
    for row in rows:
        shown = [name for name in varying if row[name] is not None]
        parts = [f"{row[name]}" if is_plain else f"{name}={row[name]}" for name in shown]
        labels.append(", ".join(parts) or "classic")
    return [
        label if labels.count(label) == 1 else f"{label} #{number}"
        for number, label in enumerate(labels, start=1)
    ]
