"""Runs an operator's array form on single individuals.

The built-in operators are written for a whole matrix of genes, which is how `evolve` applies them.
Each DEAP function is a wrapper that hands the same code a matrix of one row.

    select(losses, k, seed, **settings) -> rows
    cross(first, second, codec, seed, **settings)    mates row i of both, in place
    mutate(genes, codec, seed, **settings)           in place
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from ...kernels.population import Genes
from ..encodings.base import Encoding, Individual
from ..encodings.binary import Codec
from ..encodings.individual import codec_of, set_genes
from ..seeding import draw_seed

Pair: TypeAlias = tuple[Individual, Individual]
ArrayForm: TypeAlias = Callable[..., None]

BYTE = np.dtype(np.uint8)


def cross_pair(
    cross: ArrayForm, ind1: Individual, ind2: Individual, codec: Encoding | None, *settings: float
) -> Pair:
    codec = codec_of(ind1, codec)
    if _can_view(ind1, codec) and _can_view(ind2, codec):
        cross(_view(ind1), _view(ind2), codec, draw_seed(), *settings)
    else:
        genes = codec.genes_of([ind1, ind2])
        cross(genes[:1], genes[1:], codec, draw_seed(), *settings)
        set_genes(ind1, genes[0])
        set_genes(ind2, genes[1])
    return ind1, ind2


def mutate_one(
    mutate: ArrayForm, individual: Individual, codec: Encoding | None, *settings: float | None
) -> tuple[Individual]:
    codec = codec_of(individual, codec)
    if _can_view(individual, codec):
        mutate(_view(individual), codec, draw_seed(), *settings)
    else:
        genes = codec.genes_of([individual])
        mutate(genes, codec, draw_seed(), *settings)
        set_genes(individual, genes[0])
    return (individual,)


@lru_cache(maxsize=8)
def plain_bits(length: int, bits: int) -> Codec:
    """A codec for bit strings of which nothing is known but the size of a gene."""
    return Codec(max(length // bits, 1), bits)


def require(encoding: str, codec: Encoding, operator: str) -> None:
    if codec.name != encoding:
        raise ValueError(
            f"{operator} needs encoding={encoding!r}, but these genes are {codec.name}"
        )


def _can_view(individual: Individual, codec: Encoding) -> bool:
    is_bytes = isinstance(individual, bytearray)
    return is_bytes and codec.name == "binary" and len(individual) == codec.length


def _view(bits: Individual) -> Genes:
    return np.ndarray((1, len(bits)), BYTE, bits)  # type: ignore[arg-type]
