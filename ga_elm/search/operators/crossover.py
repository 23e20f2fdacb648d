"""Crossover operators. As in DEAP, they change both parents in place and return them."""

import random
from typing import Any

import numpy as np

from ...kernels.bitwise import BYTE, on_copies, swap_tails
from ..encodings.individual import Individual


def cxPerGene(ind1: Any, ind2: Any, indpb: float = 0.5, bits: int | None = None) -> tuple[Any, Any]:
    """Cross each gene with probability `indpb`, at a cut point of its own inside the gene.

    A one-bit gene is swapped whole. `bits` is needed only for individuals without a codec.
    """
    settings = bits or ind1.codec.bits, float(indpb), random.getrandbits(63)
    if isinstance(ind1, bytearray) and isinstance(ind2, bytearray):
        swap_tails(np.frombuffer(ind1, BYTE), np.frombuffer(ind2, BYTE), *settings)
    else:
        on_copies(swap_tails, (ind1, ind2), *settings)
    return ind1, ind2


def cxUniform(ind1: Any, ind2: Any, indpb: float = 0.5) -> tuple[Any, Any]:
    """Swap each bit with probability `indpb`: DEAP's `cxUniform`, compiled."""
    return cxPerGene(ind1, ind2, indpb, bits=1)


def cxNeuron(
    ind1: Individual, ind2: Individual, indpb: float = 0.5
) -> tuple[Individual, Individual]:
    """Swap each neuron, a whole row of the array, with probability `indpb`."""
    size = len(ind1) // ind1.codec.shape[0]
    for start in range(0, len(ind1), size):
        if random.random() < indpb:
            row = slice(start, start + size)
            ind1[row], ind2[row] = ind2[row], ind1[row]
    return ind1, ind2


def cxNone(ind1: Any, ind2: Any) -> tuple[Any, Any]:
    return ind1, ind2
