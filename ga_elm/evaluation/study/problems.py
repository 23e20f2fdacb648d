"""What a study runs on: tables, on which it evolves ELMs, or functions, which it minimises."""

import os
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd

from ...data.dataset import Dataset, load_dataset
from ...data.dataset import Source as TableSource
from ...objectives.functions import FUNCTIONS, ShiftedFunction
from ...runtime.files import Document
from ...runtime.types import Floats
from ...search.objective import Objective
from ...search.run import Run
from ..running import Outcome
from .settings import Settings, describe

Source: TypeAlias = "TableSource | Objective"
Sources: TypeAlias = "Source | Sequence[Source] | Mapping[str, Source]"


class Instance(Protocol):
    """A problem as one run meets it."""

    @property
    def objective(self) -> Objective: ...

    @property
    def search_settings(self) -> Settings:
        """What `evolve` must be told, whatever the variant."""

    def outcome(self, run: Run, log: pd.DataFrame, best_arrays: dict[int, Floats]) -> Outcome:
        """Score a finished run. `best_arrays` has each new best, by its row in the log."""


class Problem(Protocol):
    @property
    def identity(self) -> object:
        """What a stored study recognises it by."""

    @property
    def scoring(self) -> Document:
        """For the design: the name of the "loss" that ranks the variants, and its particulars."""

    def instance(self, settings: Settings, seed: int) -> Instance: ...


def load_sources(sources: Sources, shared: Settings) -> dict[str, Dataset | Objective]:
    """Each table or function by its name."""
    if isinstance(sources, Mapping):
        loaded = [(str(name), _load(source, shared)) for name, source in sources.items()]
    else:
        listed = sources if isinstance(sources, list) else [sources]
        loaded = [(_name(found), found) for found in (_load(source, shared) for source in listed)]
    names = [name for name, _ in loaded]
    if not names or len(set(names)) < len(names):
        raise ValueError(
            f"a study needs data sets with different names, got {names}; a dict can name them"
        )
    if len({isinstance(found, Dataset) for _, found in loaded}) > 1:
        raise ValueError("a study runs on tables or on functions; make one study for each kind")
    return dict(loaded)


def _load(source: Source, shared: Settings) -> Dataset | Objective:
    if isinstance(source, str) and source in FUNCTIONS and not os.path.isfile(source):
        if "shape" not in shared:
            return ShiftedFunction(source)
        return ShiftedFunction(source, dimension=int(np.prod(shared["shape"])))
    return source if callable(source) else load_dataset(source)


def _name(found: Dataset | Objective) -> str:
    return str(getattr(found, "name", None) or describe(found))
