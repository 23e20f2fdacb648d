"""What a member of the default model is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from ...network.activations import Activation
from ...network.network import Network
from ...runtime.types import Floats, Indices
from ...search.run import Run
from ..settings import Settings
from ..training import TrainingRows


class Member(NamedTuple):
    """A network, and its outputs for pooled rows that it did not learn from (elsewhere NaN)."""

    network: Network
    unseen: Floats


@dataclass
class Context:
    """What all members share. The rows' columns are the scaled inputs, and then their ranks."""

    rows: TrainingRows
    folds: Indices
    settings: Settings
    activation: Activation
    rng: np.random.Generator
    members: dict[str, Member] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)


MemberMaker: TypeAlias = Callable[[Context], list[Member]]
