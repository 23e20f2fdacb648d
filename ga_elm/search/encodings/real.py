"""Real genes: an individual is its array, flattened."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...kernels.population import Genes, clip_rows, typical_distance
from ...runtime.types import Floats
from ..objective import Bounds
from .base import Encoding, Individual, Shape
from .individual import BitIndividual, RealIndividual


class RealCodec(Encoding):
    """Stores each entry of an array, in C order, as a float.

    An operator may move a gene past its bounds. It then decodes to the bound.

    Parameters
    ----------
    shape : int or tuple of ints
        The shape of the arrays.
    bounds : (lower, upper)
        Each is a number, or an array that broadcasts to the shape.
    """

    name = "real"

    def __init__(self, shape: Shape, bounds: Bounds = (-1, 1)) -> None:
        super().__init__(shape, bounds)
        self.length = self.size

    def individual(self, genes: ArrayLike) -> Individual:
        return RealIndividual(np.asarray(genes, np.float64).ravel().tolist(), self)

    def genes_of(self, individuals: Sequence[Individual]) -> Genes:
        genes = np.empty((len(individuals), self.length))
        for row, individual in zip(genes, individuals, strict=True):
            if isinstance(individual, BitIndividual):
                raise ValueError("an individual holds bits, which need encoding='binary'")
            if len(individual) != self.length:
                raise ValueError(
                    f"a chromosome must have {self.length} genes, got {len(individual)}"
                )
            if isinstance(individual, list):
                row[:] = np.fromiter(individual, np.float64, self.length)  # The quickest way.
            else:
                row[:] = np.asarray(individual)
        if np.isnan(genes).any():
            raise ValueError("a gene is NaN; an operator must leave a number in each")
        return genes

    def decode_rows(self, genes: Genes) -> Floats:
        return self.repair(genes).reshape(len(genes), *self.shape)

    def encode_rows(self, arrays: Floats) -> Genes:
        return self.repair(arrays.reshape(len(arrays), self.size))

    def repair(self, genes: Genes) -> Floats:
        if genes.shape[1:] != (self.size,):
            raise ValueError(f"expected rows of {self.size} genes, got the shape {genes.shape}")
        clipped: Floats = clip_rows(genes, self.flat_lower, self.flat_upper)
        return clipped

    def diversity(self, genes: Genes) -> float:
        """The root mean square difference between two individuals' genes, in shares of a range."""
        return float(typical_distance(genes, self.ranges))

    def fingerprint_parts(self) -> tuple[Floats, Floats, Shape]:
        return self.flat_lower, self.flat_upper, self.shape
