"""Operators that ask the objective for advice, through the toolbox that they are given."""

from typing import Any

import numpy as np

from .codec import bit_matrix
from .individual import Individual


def cxBestNeurons(
    ind1: Individual, ind2: Individual, toolbox: Any
) -> tuple[Individual, Individual]:
    """Pool the parents' neurons, and give the most useful half to the first child."""
    neurons = ind1.codec.shape[0]
    pool = ind1.codec.decode_many([ind1, ind2]).reshape(2 * neurons, -1)
    kept = toolbox.objective.best_neurons(pool)
    genes = bit_matrix([ind1, ind2]).reshape(2 * neurons, -1)
    ind1[:], ind2[:] = genes[kept].tobytes(), np.delete(genes, kept, axis=0).tobytes()
    return ind1, ind2
