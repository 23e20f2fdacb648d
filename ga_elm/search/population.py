"""A scored population as two matrices, which become DEAP individuals only when someone asks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.population import Genes, gather_rows
from ..runtime.types import Floats, Indices
from .encodings.base import Encoding, Individual
from .encodings.individual import attributes_of, clone, set_genes


@dataclass(frozen=True)
class Species:
    """The kind of individual in a run: the codec's own, or like a template that the user made."""

    codec: Encoding
    template: Individual | None = None

    def individual(self, genes: Genes) -> Individual:
        """A new individual with these genes, and no fitness yet."""
        if self.template is None:
            return self.codec.individual(genes)
        individual = clone(self.template)
        set_genes(individual, genes)
        del individual.fitness.values
        return individual

    def adopt(self, individual: Individual) -> Individual:
        """Tell an individual that a user made what its genes stand for."""
        individual.codec = self.codec  # type: ignore[attr-defined]
        return individual


@dataclass(eq=False)
class Population:
    """Individuals with their losses. Treat it as read-only: an earlier `Run` may share it.

    Attributes
    ----------
    genes : a row for each individual
    losses : a row for each individual, and a column for each objective
    originals : the individuals themselves, if a user's code has handled them
        They are then passed on from one generation to the next, with whatever it attached.
    """

    species: Species
    genes: Genes
    losses: Floats
    originals: list[Individual] | None = None

    def __len__(self) -> int:
        return len(self.genes)

    @property
    def loss(self) -> Floats:
        """Each individual's loss, or the first of its losses."""
        return self.losses[:, 0]

    @property
    def objectives(self) -> int:
        return int(self.losses.shape[1])

    @property
    def has_attributes(self) -> bool:
        """Whether the individuals hold more than a matrix of genes can."""
        return any(map(attributes_of, self.originals or ()))

    @cached_property
    def individuals(self) -> list[Individual]:
        if self.originals is not None:
            return self.originals
        individuals = [self.species.individual(row) for row in self.genes]
        set_fitnesses(individuals, self.losses)
        return individuals

    def take(self, rows: Indices | Sequence[int]) -> "Population":
        """The population of these rows, in this order."""
        genes = self.genes.take(rows, axis=0)
        losses = self.losses.take(rows, axis=0)
        if self.originals is None:
            return Population(self.species, genes, losses)
        originals = [self.originals[row] for row in np.asarray(rows).tolist()]
        return Population(self.species, genes, losses, originals)

    def join(self, other: "Population") -> "Population":
        """These individuals, followed by the other's."""
        genes = np.concatenate([self.genes, other.genes])
        losses = np.concatenate([self.losses, other.losses])
        if self.originals is None and other.originals is None:
            return Population(self.species, genes, losses)
        return Population(self.species, genes, losses, self.individuals + other.individuals)

    def take_with(self, other: "Population", rows: Indices) -> "Population":
        """`self.join(other).take(rows)`, in half the time."""
        genes = gather_rows(self.genes, other.genes, rows)
        losses = np.concatenate((self.losses, other.losses)).take(rows, axis=0)
        if self.originals is None and other.originals is None:
            return Population(self.species, genes, losses)
        everyone = self.individuals + other.individuals
        return Population(self.species, genes, losses, [everyone[row] for row in rows.tolist()])

    def improved_by(self, rivals: "Population") -> "Population":
        """Each individual, or the rival in the same row if that is at least as good."""
        size = len(self)
        rows = np.arange(size)
        return self.take_with(rivals, np.where(rivals.loss <= self.loss, rows + size, rows))


def set_fitnesses(individuals: Sequence[Individual], losses: Floats) -> None:
    for individual, row in zip(individuals, losses.tolist(), strict=True):
        individual.fitness.values = row
