"""How a study of format 1 keeps opening and extending.

Its further runs must be comparable with those that it holds. So they split and scale rows, and
start their searches, as version 0.1 did. Its variants may have settings that nothing uses.
"""

import random
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from ...data.dataset import Dataset
from ...data.encoder import TableEncoder
from ...runtime.files import Document
from ...runtime.fingerprint import matches
from ...search.encodings.base import Encoding, Individual
from .measure import Measure
from .rows import Rows
from .settings import Settings, used
from .variants import BASELINES, Combination, Variants, as_list


def in_file_order(dataset: Dataset) -> Dataset:
    """Version 0.1 did not turn a newest-first file round."""
    return replace(dataset, X=dataset.X.sort_index(), Y=dataset.Y.sort_index(), ordered=False)


def split_rows(dataset: Dataset, seed: int, test_size: float, ordered: bool) -> tuple[Rows, Rows]:
    """Single rows held out at random, gaps filled without a flag, and columns standardised."""
    count = len(dataset.X)
    held = min(max(1, round(test_size * count)), count - 2)
    strata = None
    if dataset.is_classification and not ordered:
        sizes = dataset.Y.value_counts()
        if sizes.min() > 1 and len(sizes) <= min(held, count - held):
            strata = dataset.y
    parts = train_test_split(
        np.arange(count), test_size=held, random_state=seed, shuffle=not ordered, stratify=strata
    )
    train, test = map(np.sort, parts)
    X = TableEncoder(gap_flags=False).fit(dataset.X.iloc[train]).transform(dataset.X)
    X = StandardScaler().fit(X[train]).transform(X)
    return Rows(X[train], dataset.y[train]), Rows(X[test], dataset.y[test])


def draw_individual(codec: Encoding) -> Individual:
    """A member of the first population that a repeat's stored runs started from."""
    rng = np.random.default_rng(random.getrandbits(63))
    return codec.encode(rng.uniform(codec.lower, codec.upper, codec.shape))


def stored_variants(design: Document, variants: Variants, shared: Settings) -> dict[str, Settings]:
    """The variants under their stored labels, less the settings that they do not use."""
    digests = {
        label: variant["fingerprint"]
        for label, variant in design["variants"].items()
        if label not in BASELINES
    }
    asked = []
    for settings in as_list(variants, shared):
        # The stored study has all the copies that `grid` now leaves out.
        originals = settings.originals if isinstance(settings, Combination) else [{}]
        asked += [shared | original | settings for original in originals]
    found = {}
    for label, digest in digests.items():
        candidates = asked
        if isinstance(variants, Mapping):
            candidates = [s for name, s in zip(variants, asked, strict=True) if str(name) == label]
        same = [settings for settings in candidates if matches(digest, settings)]
        if same:
            found[label] = used(same[0])
    if not len(found) == len(digests) == len(asked):
        changed = [label for label in digests if label not in found] or ["some are new"]
        raise ValueError(
            f"the folder holds a study with different variants ({', '.join(changed)}); "
            "restore them, or choose another folder"
        )
    return found


def measure(design: Document) -> Measure:
    """The expectile loss, if all variants have one `tau`, and otherwise the RMSE."""
    taus = {_tau(variant["settings"]) for variant in design["variants"].values()}
    return Measure(tau=taus.pop()) if len(taus) == 1 else Measure()


def scored_on(record: Document) -> str:
    """Version 0.1 scored each run on its own variant's expectile loss."""
    return Measure(tau=_tau(record)).name


def _tau(described: Document) -> float:
    return float(described.get("tau", 0.5))
