"""Mutation operators. As in DEAP, they change the individual in place and return it in a tuple."""

import math
import random
from typing import Any

import numpy as np

from .individual import Individual


def mutPerGene(individual: Any, indpb: float | None = None, bits: int | None = None) -> tuple[Any]:
    """Flip one random bit in each gene with probability `indpb`.

    By default `MUTATIONS` genes of an individual change, on average. `bits` is needed only for
    individuals without a codec.
    """
    bits = bits or individual.codec.bits
    genes = len(individual) // bits
    rate = min(0.5, MUTATIONS / genes) if indpb is None else indpb
    if rate > 0:
        # The gaps between mutated genes are geometric, so the others cost nothing.
        scale = 1 / math.log1p(-rate) if rate < 1 else 0
        draw, log = random.random, math.log
        gene = int(log(1 - draw()) * scale)
        while gene < genes:
            individual[gene * bits + int(draw() * bits)] ^= 1
            gene += 1 + int(log(1 - draw()) * scale)
    return (individual,)


MUTATIONS = 4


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
