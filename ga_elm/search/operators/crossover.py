"""Crossovers for either encoding. As in DEAP, they change both parents in place and return them.

Each is a function with DEAP's signature around an array form, which `in_place` describes.
"""

import numpy as np

from ...kernels.bitwise import swap_tails
from ...kernels.draws import random_integers, random_places, uniform
from ...kernels.moves import spread_genes
from ...kernels.population import Genes, swap_between, swap_blocks
from ...runtime.types import Indices
from ..encodings.base import Encoding, Individual
from ..encodings.binary import Codec
from ..encodings.individual import codec_of
from ..seeding import draw_seed
from .in_place import BYTE, Pair, cross_pair, plain_bits

CROSSOVER_RATE = 0.5
_CUT_OCTAVES = 16  # As many powers of two as a 16-bit gene has places to cut.


def cxPerGene(
    ind1: Individual,
    ind2: Individual,
    indpb: float = CROSSOVER_RATE,
    bits: int | None = None,
    codec: Encoding | None = None,
) -> Pair:
    """Cross each gene with probability `indpb`, at a cut point of its own.

    A binary gene is cut between two of its bits, and one of a single bit is swapped whole. So a
    child gets the other parent's value, but for its last digits. Real genes do the like: they
    swap, but for a share 2^−u of their difference, with u uniform from 0 to 16.

    Parameters
    ----------
    ind1, ind2 : individuals
        The parents, which become the children.
    indpb : float from 0 to 1
    bits : int, optional
        The size of a gene, for bit strings that have no codec.
    codec : Codec, optional
        By default the individuals' own.

    Returns
    -------
    ind1, ind2
    """
    codec = plain_bits(len(ind1), bits) if bits else codec or codec_of(ind1)
    if type(codec) is Codec and isinstance(ind1, bytearray) and isinstance(ind2, bytearray):
        # Straight to the kernel, which halves the cost of the classic GA under DEAP's loops.
        first = np.frombuffer(ind1, BYTE)
        second = np.frombuffer(ind2, BYTE)
        swap_tails(first, second, codec.bits, float(indpb), draw_seed())
        return ind1, ind2
    return cross_pair(cross_per_gene, ind1, ind2, codec, indpb)


def cross_per_gene(
    first: Genes, second: Genes, codec: Encoding, seed: int, indpb: float = CROSSOVER_RATE
) -> None:
    if type(codec) is Codec:
        swap_tails(first.ravel(), second.ravel(), codec.bits, float(indpb), seed)
        return
    places = random_places(seed, first.size, float(indpb))
    kept = np.exp2(-_CUT_OCTAVES * uniform(seed + 1, len(places)))
    spread_genes(first, second, places, 2 * kept - 1, codec.box)


def cxUniform(
    ind1: Individual, ind2: Individual, indpb: float = CROSSOVER_RATE, codec: Encoding | None = None
) -> Pair:
    """Swap each bit or real gene with probability `indpb`: DEAP's `cxUniform`, compiled."""
    return cross_pair(cross_uniformly, ind1, ind2, codec, indpb)


def cross_uniformly(
    first: Genes, second: Genes, codec: Encoding, seed: int, indpb: float = CROSSOVER_RATE
) -> None:
    if type(codec) is Codec:
        swap_tails(first.ravel(), second.ravel(), 1, float(indpb), seed)
    else:
        swap_blocks(first.reshape(-1, 1), second.reshape(-1, 1), float(indpb), seed)


def cxNeuron(
    ind1: Individual, ind2: Individual, indpb: float = CROSSOVER_RATE, codec: Encoding | None = None
) -> Pair:
    """Swap each neuron, a whole row of the array, with probability `indpb`.

    Parameters
    ----------
    ind1, ind2 : individuals
        The parents, which become the children.
    indpb : float from 0 to 1
    codec : Codec, optional
        By default the individuals' own.

    Returns
    -------
    ind1, ind2
    """
    return cross_pair(cross_neurons, ind1, ind2, codec, indpb)


def cross_neurons(
    first: Genes, second: Genes, codec: Encoding, seed: int, indpb: float = CROSSOVER_RATE
) -> None:
    width = codec.length // codec.shape[0]
    swap_blocks(first.reshape(-1, width), second.reshape(-1, width), float(indpb), seed)


def cross_at_one_point(first: Genes, second: Genes, codec: Encoding, seed: int) -> None:
    """The array form of DEAP's `cxOnePoint`."""
    cuts = _cuts(seed, len(first), codec.length - 1)
    swap_between(first, second, cuts, np.full_like(cuts, codec.length))


def cross_at_two_points(first: Genes, second: Genes, codec: Encoding, seed: int) -> None:
    """The array form of DEAP's `cxTwoPoint`."""
    one = _cuts(seed, len(first), codec.length)
    other = _cuts(seed + 1, len(first), codec.length - 1)
    other[other >= one] += 1  # The two cuts differ.
    swap_between(first, second, np.minimum(one, other), np.maximum(one, other))


def cxNone(ind1: Individual, ind2: Individual) -> Pair:
    return ind1, ind2


def cross_nothing(first: Genes, second: Genes, codec: Encoding, seed: int) -> None:
    pass


def _cuts(seed: int, count: int, last: int) -> Indices:
    """Integers from 1 to `last`."""
    cuts: Indices = 1 + random_integers(seed, count, last)
    return cuts
