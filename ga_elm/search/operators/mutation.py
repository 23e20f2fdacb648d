"""Mutations. As in DEAP, they change the individual in place and return it in a tuple.

Each is a function with DEAP's signature around an array form, which `in_place` describes.
"""

from functools import cache

import numpy as np

from ...kernels.bitwise import flip_bits
from ...kernels.draws import normal, random_integers, random_places, uniform
from ...kernels.moves import shift_genes
from ...kernels.population import Genes
from ..encodings.base import Encoding, Individual
from ..encodings.binary import Codec
from ..encodings.individual import codec_of
from ..seeding import draw_seed
from .in_place import BYTE, mutate_one, plain_bits, require

_BINARY_RATE = 0.1
_REAL_RATE = 0.05  # More than this slows the search on the test functions.
_HIGHEST_RATE = 0.5
_MOST_MUTATED_GENES = 8
_STEP_OCTAVES = 16  # Real steps span as many powers of two as the flips in a 16-bit gene.
_REDRAW_RATE = 0.5
_NEURON_SIGMA = 0.1


def mutPerGene(
    individual: Individual,
    indpb: float | None = None,
    bits: int | None = None,
    codec: Encoding | None = None,
) -> tuple[Individual]:
    """Mutate each gene with probability `indpb`, by a step of any size from coarse to fine.

    A binary gene flips one of its bits. A real gene moves up or down by its range times 2^−u, with
    u uniform from 1 to 17, much as in the Breeder GA (Mühlenbein and Schlierkamp-Voosen 1993).

    Parameters
    ----------
    individual : individual
    indpb : float from 0 to 1, optional
        By default a tenth of binary genes change, on average, or a twentieth of real ones, but no
        more than 8 and no fewer than 1.
    bits : int, optional
        The size of a gene, for bit strings that have no codec.
    codec : Codec, optional
        By default the individual's own.

    Returns
    -------
    (individual,)
    """
    codec = plain_bits(len(individual), bits) if bits else codec or codec_of(individual)
    if type(codec) is Codec and isinstance(individual, bytearray):
        # Straight to the kernel, which halves the cost of the classic GA under DEAP's loops.
        rate = _default_rate(codec.size, _BINARY_RATE) if indpb is None else float(indpb)
        flip_bits(np.frombuffer(individual, BYTE), codec.bits, rate, draw_seed())
        return (individual,)
    return mutate_one(mutate_per_gene, individual, codec, indpb)


def mutate_per_gene(genes: Genes, codec: Encoding, seed: int, indpb: float | None = None) -> None:
    usual = _BINARY_RATE if type(codec) is Codec else _REAL_RATE
    rate = _default_rate(codec.size, usual) if indpb is None else float(indpb)
    if type(codec) is Codec:
        flip_bits(genes.ravel(), codec.bits, rate, seed)
        return
    places = random_places(seed, genes.size, rate)
    draws = 2 * uniform(seed + 1, len(places)) - 1
    sizes = np.exp2(-1 - _STEP_OCTAVES * np.abs(draws))
    shift_genes(genes, places, np.copysign(sizes, draws), codec.box)


def mutFlipBit(
    individual: Individual, indpb: float | None = None, codec: Encoding | None = None
) -> tuple[Individual]:
    """Flip each bit with probability `indpb`: DEAP's `mutFlipBit`, skipping the bits that stay."""
    return mutate_one(mutate_bits, individual, codec, indpb)


def mutate_bits(genes: Genes, codec: Encoding, seed: int, indpb: float | None = None) -> None:
    require("binary", codec, "the bit-flip mutation")
    rate = _default_rate(codec.length, _BINARY_RATE) if indpb is None else float(indpb)
    flip_bits(genes.ravel(), 1, rate, seed)


def mutNeuron(
    individual: Individual,
    redraw: float = _REDRAW_RATE,
    sigma: float = _NEURON_SIGMA,
    codec: Encoding | None = None,
) -> tuple[Individual]:
    """Redraw one neuron, a whole row of the array, or else add Gaussian noise to its weights.

    Parameters
    ----------
    individual : individual
    redraw : float from 0 to 1
        The probability that the neuron is redrawn.
    sigma : float
        The noise's standard deviation, as a share of the range between the bounds.
    codec : Codec, optional
        By default the individual's own.

    Returns
    -------
    (individual,)
    """
    return mutate_one(mutate_neurons, individual, codec, redraw, sigma)


def mutate_neurons(
    genes: Genes,
    codec: Encoding,
    seed: int,
    redraw: float = _REDRAW_RATE,
    sigma: float = _NEURON_SIGMA,
) -> None:
    count = len(genes)
    neurons = codec.shape[0]
    rows = np.arange(count)
    chosen = random_integers(seed, count, neurons)
    lower = codec.flat_lower.reshape(neurons, -1)[chosen]
    ranges = codec.ranges.reshape(neurons, -1)[chosen]

    weights = codec.decode_rows(genes).reshape(count, neurons, -1)
    noise = normal(seed + 1, ranges.size).reshape(ranges.shape)
    perturbed = weights[rows, chosen] + sigma * ranges * noise
    redrawn = lower + ranges * uniform(seed + 2, ranges.size).reshape(ranges.shape)
    is_redrawn = uniform(seed + 3, count) < redraw
    weights[rows, chosen] = np.where(is_redrawn[:, None], redrawn, perturbed)
    genes[:] = codec.encode_rows(weights)


def mutRedraw(individual: Individual, codec: Encoding | None = None) -> tuple[Individual]:
    """Redraw every gene, which turns the GA into a random search."""
    return mutate_one(mutate_everything, individual, codec)


def mutate_everything(genes: Genes, codec: Encoding, seed: int) -> None:
    genes[:] = codec.random_rows(seed, len(genes))


def mutNone(individual: Individual) -> tuple[Individual]:
    return (individual,)


def mutate_nothing(genes: Genes, codec: Encoding, seed: int) -> None:
    pass


@cache
def _default_rate(genes: int, usual: float) -> float:
    at_least_one_gene = max(usual, 1 / genes)
    return min(at_least_one_gene, _MOST_MUTATED_GENES / genes, _HIGHEST_RATE)
