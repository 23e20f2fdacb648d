"""Crossovers and mutations for real genes only. Unlike DEAP's, they know the toolbox's bounds.

Each is a function with DEAP's signature around an array form, which `in_place` describes.
"""

import math

import numpy as np

from ...kernels.draws import normal, random_places, uniform
from ...kernels.moves import shift_genes, spread_genes
from ...kernels.population import Genes
from ...runtime.checks import check_number
from ...runtime.types import Indices
from ..encodings.base import Encoding, Individual
from .in_place import Pair, cross_pair, mutate_one, require

# The larger a distribution index η, the nearer children stay to their parents. The two values
# are those of Deb and Jain (2014).
_SBX_ETA = 30.0
_SBX_RATE = 0.5
_POLYNOMIAL_ETA = 20.0
_BLEND_ALPHA = 0.5  # The value that Eshelman and Schaffer recommend.
_GAUSSIAN_SIGMA = 0.1
_HIGHEST_RATE = 0.5


def cxSBX(
    ind1: Individual,
    ind2: Individual,
    indpb: float = _SBX_RATE,
    eta: float = _SBX_ETA,
    codec: Encoding | None = None,
) -> Pair:
    """Simulated binary crossover (Deb and Agrawal 1995) of each gene with probability `indpb`."""
    return cross_pair(cross_sbx, ind1, ind2, codec, indpb, eta)


def cross_sbx(
    first: Genes,
    second: Genes,
    codec: Encoding,
    seed: int,
    indpb: float = _SBX_RATE,
    eta: float = _SBX_ETA,
) -> None:
    require("real", codec, "simulated binary crossover")
    check_number("eta", eta, 0, math.inf)
    places = random_places(seed, first.size, float(indpb))
    draws = uniform(seed + 1, len(places))
    contracting = 2 * draws
    expanding = 1 / (2 - 2 * draws)
    spreads = np.where(draws < 0.5, contracting, expanding) ** (1 / (eta + 1))
    sides = uniform(seed + 2, len(places)) - 0.5  # Either child may take after either parent.
    spread_genes(first, second, places, np.copysign(spreads, sides), codec.box)


def cxBlend(
    ind1: Individual,
    ind2: Individual,
    indpb: float = 1.0,
    alpha: float = _BLEND_ALPHA,
    codec: Encoding | None = None,
) -> Pair:
    """BLX-α (Eshelman and Schaffer 1993) of each gene with probability `indpb`.

    A child's gene is uniform between the parents', widened by `alpha` times their gap at each end.
    """
    return cross_pair(cross_blend, ind1, ind2, codec, indpb, alpha)


def cross_blend(
    first: Genes,
    second: Genes,
    codec: Encoding,
    seed: int,
    indpb: float = 1.0,
    alpha: float = _BLEND_ALPHA,
) -> None:
    require("real", codec, "blend crossover")
    check_number("alpha", alpha, 0, math.inf, "[)")
    places = random_places(seed, first.size, float(indpb))
    spreads = (1 + 2 * alpha) * (2 * uniform(seed + 1, len(places)) - 1)
    spread_genes(first, second, places, spreads, codec.box)


def mutPolynomial(
    individual: Individual,
    indpb: float | None = None,
    eta: float = _POLYNOMIAL_ETA,
    codec: Encoding | None = None,
) -> tuple[Individual]:
    """Polynomial mutation (Deb and Goyal 1996), by default of one gene on average."""
    return mutate_one(mutate_polynomially, individual, codec, indpb, eta)


def mutate_polynomially(
    genes: Genes,
    codec: Encoding,
    seed: int,
    indpb: float | None = None,
    eta: float = _POLYNOMIAL_ETA,
) -> None:
    require("real", codec, "polynomial mutation")
    check_number("eta", eta, 0, math.inf)
    places = _mutated_places(genes, seed, indpb)
    draws = 2 * uniform(seed + 1, len(places)) - 1
    sizes = 1 - np.abs(draws) ** (1 / (eta + 1))
    shift_genes(genes, places, np.copysign(sizes, draws), codec.box)


def mutGaussian(
    individual: Individual,
    indpb: float | None = None,
    sigma: float = _GAUSSIAN_SIGMA,
    codec: Encoding | None = None,
) -> tuple[Individual]:
    """Add noise of `sigma` times a gene's range, by default to one gene on average."""
    return mutate_one(mutate_normally, individual, codec, indpb, sigma)


def mutate_normally(
    genes: Genes,
    codec: Encoding,
    seed: int,
    indpb: float | None = None,
    sigma: float = _GAUSSIAN_SIGMA,
) -> None:
    require("real", codec, "Gaussian mutation")
    check_number("sigma", sigma, 0, math.inf, "[)")
    places = _mutated_places(genes, seed, indpb)
    shift_genes(genes, places, sigma * normal(seed + 1, len(places)), codec.box)


def _mutated_places(genes: Genes, seed: int, indpb: float | None) -> Indices:
    rate = min(1 / genes.shape[1], _HIGHEST_RATE) if indpb is None else float(indpb)
    places: Indices = random_places(seed, genes.size, rate)
    return places
