"""Mutation operators. As in DEAP, they change the individual in place and return it in a tuple."""

import random
from typing import Any

import numpy as np

from ...kernels.bitwise import BYTE, flip_bits, on_copies
from ..encodings.individual import Individual


def mutPerGene(individual: Any, indpb: float | None = None, bits: int | None = None) -> tuple[Any]:
    """Flip one random bit in each gene with probability `indpb`.

    By default a tenth of the genes change, on average, but no more than 8 and no fewer than 1.
    `bits` is needed only for individuals without a codec.
    """
    bits = bits or individual.codec.bits
    if indpb is None:
        share = bits / len(individual)
        indpb = 8 * share if share < 1 / 80 else min(max(share, 0.1), 0.5)
    if isinstance(individual, bytearray):
        flip_bits(np.frombuffer(individual, BYTE), bits, float(indpb), random.getrandbits(63))
    else:
        on_copies(flip_bits, (individual,), bits, float(indpb), random.getrandbits(63))
    return (individual,)


def mutFlipBit(individual: Any, indpb: float | None = None) -> tuple[Any]:
    """Flip each bit with probability `indpb`: DEAP's `mutFlipBit`, skipping the bits that stay."""
    return mutPerGene(individual, indpb, bits=1)


def mutNeuron(individual: Individual, redraw: float = 0.5, sigma: float = 0.1) -> tuple[Individual]:
    """Redraw one neuron with probability `redraw`, or else add Gaussian noise to its weights.

    `sigma` is the noise's standard deviation, as a share of the range between the bounds.
    """
    codec = individual.codec
    size = len(individual) // codec.shape[0]
    start = size * random.randrange(codec.shape[0])
    if random.random() < redraw:
        levels = np.array([random.getrandbits(codec.bits) for _ in range(size // codec.bits)])
    else:
        levels = codec.to_levels(np.frombuffer(individual[start : start + size], np.uint8))
        levels += [random.gauss(0, sigma * codec.top) for _ in levels]
    individual[start : start + size] = codec.from_levels(levels)
    return (individual,)


def mutRedraw(individual: Individual) -> tuple[Individual]:
    """Redraw every bit, which turns the GA into a random search."""
    individual[:] = individual.codec.random_individual()
    return (individual,)


def mutNone(individual: Any) -> tuple[Any]:
    return (individual,)
