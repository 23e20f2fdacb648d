"""Crossover operators. As in DEAP, they change both parents in place and return them."""

import random
from collections.abc import Callable
from typing import Any

import numpy as np

from ..runtime.compiled import kernel
from .individual import Individual


def cxPerGene(ind1: Any, ind2: Any, indpb: float = 0.5, bits: int | None = None) -> tuple[Any, Any]:
    """Cross each gene with probability `indpb`, at a cut point of its own inside the gene.

    A one-bit gene is swapped whole. `bits` is needed only for individuals without a codec.
    """
    bits = bits or ind1.codec.bits
    return _cross(_swap_tails, ind1, ind2, bits, float(indpb), random.getrandbits(63))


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


def _cross(swap: Callable[..., None], ind1: Any, ind2: Any, *settings: Any) -> tuple[Any, Any]:
    if len(ind1) != len(ind2):
        raise ValueError(f"parents must be equally long, got {len(ind1)} and {len(ind2)} bits")
    if isinstance(ind1, bytearray) and isinstance(ind2, bytearray):
        swap(np.frombuffer(ind1, np.uint8), np.frombuffer(ind2, np.uint8), *settings)
    else:
        first, second = np.array([ind1, ind2], dtype=np.uint8)
        swap(first, second, *settings)
        ind1[:], ind2[:] = first.tolist(), second.tolist()
    return ind1, ind2


@kernel
def _swap_tails(first: np.ndarray, second: np.ndarray, bits: int, rate: float, seed: int) -> None:
    state = np.uint64(seed)
    for start in range(0, len(first) - bits + 1, bits):
        state += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64: seeding NumPy would cost far more.
        z = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        z ^= z >> np.uint64(31)
        cut = (bits > 1) + (np.int64(z & np.uint64(0xFFFFFFFF)) * (bits - 1) >> 32)
        if np.int64(z >> np.uint64(32)) < rate * 2.0**32:
            for bit in range(np.uint64(start + cut), np.uint64(start + bits)):
                first[bit], second[bit] = second[bit], first[bit]
