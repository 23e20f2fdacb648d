"""The one path from a table to scaled numbers, learnt from the training rows alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..runtime.types import Floats
from .encoder import TableEncoder
from .scaling import Scaling


@dataclass(frozen=True)
class Preparation:
    """Encodes a table's text and gaps, and then scales each column as the estimators do."""

    encoder: TableEncoder
    scaling: Scaling

    @classmethod
    def learn(cls, training_rows: pd.DataFrame) -> Self:
        encoder = TableEncoder().fit(training_rows)
        encoded = np.asarray(encoder.transform(training_rows))
        return cls(encoder, Scaling.learn(encoded, np.ones(len(encoded))))

    def apply(self, rows: pd.DataFrame) -> Floats:
        return self.scaling.apply(np.asarray(self.encoder.transform(rows)))
