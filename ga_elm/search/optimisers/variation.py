"""Makes children with a toolbox's operators: on whole matrices if it can, or else one by one."""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...kernels.draws import random_places
from ...kernels.population import Genes, changed_rows, pair_up
from ...runtime.checks import check_number
from ...runtime.types import Floats, Indices
from ..encodings.base import Individual
from ..encodings.individual import clone, set_genes
from ..operators.catalogue import ARRAY_SELECTIONS, ARRAY_VARIATIONS
from ..operators.registered import ALIASES, array_form, is_built_in, open_parameters, unwrap
from ..population import Population, Species
from ..run import Run
from ..scoring import Candidates
from .base import Search, draw_seeds

CXPB = 0.9
MUTPB = 1.0


class Brood(NamedTuple):
    """A generation's children. Those equal to their parents, or unaffordable, are not scored."""

    parents: Indices  # For each child, the row of the population that it was copied from.
    new: Indices  # Which of the children are to be scored.
    candidates: Candidates  # Those children.


class Breeder:
    """Selection, crossover and mutation, as in DEAP's `eaSimple` and `varAnd`."""

    def __init__(self, search: Search, cxpb: float, mutpb: float) -> None:
        check_number("cxpb", cxpb, 0, 1)
        check_number("mutpb", mutpb, 0, 1)
        self._cxpb = float(cxpb)
        self._mutpb = float(mutpb)
        self._codec = search.codec
        self._scorer = search.scorer
        self._budget = search.scorer.budget
        toolbox = search.toolbox
        self._toolbox = toolbox
        self._select_rows = array_form(toolbox.select, ARRAY_SELECTIONS)
        self._cross_rows = array_form(toolbox.mate, ARRAY_VARIATIONS)
        self._mutate_rows = array_form(toolbox.mutate, ARRAY_VARIATIONS)
        self._clones_plainly = unwrap(toolbox.clone)[0] is clone
        self._varies_rows = bool(self._cross_rows and self._mutate_rows and self._clones_plainly)
        operators = {alias: getattr(toolbox, alias) for alias in ALIASES.values()}
        self._all_built_in = all(map(is_built_in, operators.values()))
        self._wanted = {alias: open_parameters(operators[alias]) for alias in operators}

    def choose(self, losses: Floats, rng: Generator) -> Indices | None:
        """The parents' rows by the toolbox's selection, or None if that needs individuals."""
        if self._select_rows is None:
            return None
        return self._select_rows(losses, len(losses), *draw_seeds(rng))

    def breed(self, run: Run, parents: Indices | None, rng: Generator) -> Brood:
        """The children of these rows, or of the individuals that the toolbox selects."""
        population = run.members
        individuals = None
        if parents is not None and self._varies_rows and not population.has_attributes:
            parents, genes = self._vary_rows(population, parents, rng)
        else:
            with self._scorer.operating(run.generation + 1, numpy=not self._all_built_in):
                if parents is None:
                    parents, chosen = self._select(run)
                else:
                    everyone = population.individuals
                    chosen = [everyone[row] for row in parents.tolist()]
                individuals, genes = self._vary_individuals(run, chosen)
        changed = changed_rows(genes, population.genes, parents)
        new = changed[: self._budget.affordable(len(changed))]
        if individuals is not None:
            return Brood(parents, new, [individuals[child] for child in new.tolist()])
        return Brood(parents, new, genes if len(new) == len(genes) else genes[new])

    def _vary_rows(
        self, population: Population, parents: Indices, rng: Generator
    ) -> tuple[Indices, Genes]:
        assert self._cross_rows
        assert self._mutate_rows
        pairing, crossing, choosing, mutating = draw_seeds(rng, 4)
        parents, pairs = pair_up(parents, self._cxpb, pairing)
        genes = population.genes.take(parents, axis=0)
        self._cross_rows(genes[:pairs], genes[pairs : 2 * pairs], self._codec, crossing)
        if self._mutpb == 1:
            self._mutate_rows(genes, self._codec, mutating)
            return parents, genes
        rows = random_places(choosing, len(genes), self._mutpb)
        if len(rows):
            mutants = genes[rows]
            self._mutate_rows(mutants, self._codec, mutating)
            genes[rows] = mutants
        return parents, genes

    def _select(self, run: Run) -> tuple[Indices, list[Individual]]:
        population = run.members
        size = len(population)
        chosen = list(self._operator("select", run)(list(population.individuals), size))
        if len(chosen) != size:
            raise ValueError(f"the selection was asked for {size} individuals, got {len(chosen)}")
        by_identity = {id(one): row for row, one in enumerate(population.individuals)}
        if all(id(one) in by_identity for one in chosen):
            return np.array([by_identity[id(one)] for one in chosen]), chosen
        # Copies are known by their genes. A newcomer differs from any row, and so gets scored.
        by_genes = {genes.tobytes(): row for row, genes in enumerate(population.genes)}
        rows = [by_genes.get(genes.tobytes(), 0) for genes in self._codec.genes_of(chosen)]
        return np.array(rows), [_adopt(one, population.species) for one in chosen]

    def _vary_individuals(
        self, run: Run, parents: Sequence[Individual]
    ) -> tuple[list[Individual], Genes]:
        """An operator sees a fitness that is true, or else invalid."""
        species = run.members.species
        mate = self._operator("mate", run)
        mutate = self._operator("mutate", run)
        children = list(map(clone if self._clones_plainly else self._toolbox.clone, parents))
        unlimited = self._budget.limit == math.inf
        try:
            for second in range(1, len(children), 2):
                if random.random() < self._cxpb and (unlimited or self._has_room(second)):
                    pair = (children[second - 1], children[second])
                    offspring = mate(*pair)
                    if not _are_same(offspring, pair):
                        offspring = _adopt_all("crossover", offspring, pair, species)
                        children[second - 1 : second + 1] = offspring
                    offspring[0].fitness.wvalues = ()  # As `del fitness.values`, but quicker.
                    offspring[1].fitness.wvalues = ()
            if self._codec.name != "binary":  # DEAP's bounded mutations need genes within bounds.
                self._repair(children)
            for index, child in enumerate(children):
                if random.random() < self._mutpb and (unlimited or self._has_room(index)):
                    offspring = mutate(child)
                    if not _are_same(offspring, (child,)):
                        (children[index],) = _adopt_all("mutation", offspring, (child,), species)
                    children[index].fitness.wvalues = ()
        except TypeError as error:
            if self._codec.name == "binary" and "as an integer" in str(error):
                raise TypeError(f"{error}; does an operator need encoding='real'?") from error
            raise
        finally:
            self._budget.reserved = 0
        return children, self._repair(children)

    def _operator(self, alias: str, run: Run) -> Callable[..., Sequence[Individual]]:
        """The registered operator, given the run and the toolbox if it has parameters for them."""
        operator: Callable[..., Sequence[Individual]] = getattr(self._toolbox, alias)
        offered = {"run": run, "toolbox": self._toolbox}
        wanted = {name: value for name, value in offered.items() if name in self._wanted[alias]}
        return partial(operator, **wanted) if wanted else operator

    def _has_room(self, earlier_children: int) -> bool:
        """Operators must leave an evaluation for each child that they have changed so far."""
        self._budget.reserved = earlier_children
        return self._budget.affordable(1) == 1

    def _repair(self, children: list[Individual]) -> Genes:
        genes = self._codec.genes_of(children)
        repaired = self._codec.repair(genes)
        if repaired is not genes:
            for row in np.flatnonzero((repaired != genes).any(axis=1)):
                set_genes(children[row], repaired[row])
        return repaired


def _are_same(returned: object, given: tuple[Individual, ...]) -> bool:
    """Whether an operator has worked in place, as most do."""
    if type(returned) is not tuple or len(returned) != len(given):
        return False
    return returned[0] is given[0] and returned[-1] is given[-1]


def _adopt_all(
    kind: str, returned: Sequence[Individual], given: tuple[Individual, ...], species: Species
) -> list[Individual]:
    """As many distinct children as an operator was given individuals."""
    if type(returned) not in (tuple, list) or len(returned) != len(given):
        expected = "both individuals" if len(given) == 2 else "a tuple of one individual"
        raise TypeError(f"a {kind} must return {expected}, as in DEAP; got {returned!r:.60}")
    children: list[Individual] = []
    for child in returned:
        is_given = any(child is one for one in given)
        is_taken = any(child is one for one in children)
        children.append(child if is_given and not is_taken else _adopt(child, species))
    return children


def _adopt(child: Individual, species: Species) -> Individual:
    """An individual that nothing else refers to, from whatever an operator returned."""
    if hasattr(child, "fitness"):
        return species.adopt(clone(child))
    return species.individual(species.codec.genes_of([child])[0])  # A slice, list or array.
