"""What an encoding is: the link between an individual's genes and the array that is scored."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import ClassVar, Protocol, Self, TypeAlias

import numpy as np
from deap import base
from numpy.typing import ArrayLike

from ...kernels.draws import uniform
from ...kernels.population import Genes
from ...runtime.checks import check_integer, finite_array
from ...runtime.types import Floats
from ..objective import Bounds
from ..seeding import draw_seed

Shape: TypeAlias = int | Sequence[int]


class Individual(Protocol):
    """A mutable sequence of genes with a DEAP fitness: one of ours, or one made by `creator`."""

    fitness: base.Fitness

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[float]: ...


class Encoding(Protocol):
    """How individuals stand for arrays of one shape, within bounds.

    A search holds its population as one matrix of `Genes`, with a row of `length` entries for each
    individual. An encoding inherits from this class and supplies the abstract methods, which act
    on such matrices. The methods for single individuals then come for free.

    Attributes
    ----------
    name : what `make_toolbox` calls the encoding
    shape, size : the shape of an array, and its number of entries
    length : the length of an individual
    lower, upper : the bounds as given, which broadcast to `shape`
    flat_lower, flat_upper, ranges : the bounds of each entry in C order, and their difference
    """

    name: ClassVar[str]
    shape: tuple[int, ...]
    size: int
    length: int
    lower: Floats
    upper: Floats
    flat_lower: Floats
    flat_upper: Floats
    ranges: Floats

    def __init__(self, shape: Shape, bounds: Bounds) -> None:
        sizes = np.atleast_1d(shape).tolist()
        for size in sizes or [None]:
            check_integer("each size in shape", size, 1)
        self.shape = tuple(sizes)
        self.size = math.prod(self.shape)
        self.lower, self.upper = _check_bounds(bounds, self.shape)
        self.flat_lower = np.broadcast_to(self.lower, self.shape).flatten()
        self.flat_upper = np.broadcast_to(self.upper, self.shape).flatten()
        self.ranges = self.flat_upper - self.flat_lower

    @property
    def box(self) -> tuple[Floats, Floats]:
        """The flat bounds, as kernels take them."""
        return self.flat_lower, self.flat_upper

    @abstractmethod
    def individual(self, genes: ArrayLike) -> Individual:
        """A new individual with these genes, and no fitness yet."""

    @abstractmethod
    def genes_of(self, individuals: Sequence[Individual]) -> Genes:
        """A new matrix of the individuals' genes. Genes of the wrong kind are an error."""

    @abstractmethod
    def decode_rows(self, genes: Genes) -> Floats:
        """A new stack of the arrays that the rows stand for, all within the bounds."""

    @abstractmethod
    def encode_rows(self, arrays: Floats) -> Genes:
        """The rows that decode nearest to a stack of arrays."""

    @abstractmethod
    def diversity(self, genes: Genes) -> float:
        """How far apart two rows typically are: 0 if all are equal, and at most 1."""

    def repair(self, genes: Genes) -> Genes:
        """The rows as they are decoded, if genes can stray from the bounds."""
        return genes

    def random_rows(self, seed: int, count: int) -> Genes:
        """Rows whose arrays are uniform within the bounds."""
        shares = uniform(seed, count * self.size).reshape(count, self.size)
        return self.encode_rows(self.flat_lower + shares * self.ranges)

    def random_individual(self) -> Individual:
        return self.individual(self.random_rows(draw_seed(), 1)[0])

    def decode(self, individual: Individual) -> Floats:
        """The array that an individual stands for.

        Parameters
        ----------
        individual : sequence of genes
        """
        array: Floats = self.decode_many([individual])[0]
        return array

    def decode_many(self, individuals: Sequence[Individual]) -> Floats:
        """The arrays of several individuals, stacked."""
        return self.decode_rows(self.genes_of(individuals))

    def encode(self, values: ArrayLike) -> Individual:
        """The individual that decodes nearest to `values`, which may be flattened.

        Parameters
        ----------
        values : array of shape `shape`
        """
        array = finite_array("values", values)
        if array.shape not in (self.shape, (self.size,)):
            raise ValueError(f"values must have shape {self.shape}, got {array.shape}")
        return self.individual(self.encode_rows(array[None])[0])

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes, so copies of an individual can share it.


def _check_bounds(bounds: Bounds, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    try:
        given_lower, given_upper = bounds
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be a pair (lower, upper), got {bounds!r}") from None
    lower = finite_array("the lower bound", given_lower)
    upper = finite_array("the upper bound", given_upper)
    try:
        crossed = np.broadcast_to(lower, shape) > np.broadcast_to(upper, shape)
    except ValueError:
        found = f"{lower.shape} and {upper.shape}"
        raise ValueError(f"bounds must be scalars or fit the shape {shape}, got {found}") from None
    if crossed.any():
        place = np.argwhere(crossed)[0].tolist()
        raise ValueError(f"bounds are crossed: lower exceeds upper, first at index {place}")
    return lower.copy(), upper.copy()
