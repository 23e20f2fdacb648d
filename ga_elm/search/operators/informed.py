"""Operators that ask the objective for advice, through the toolbox that they are given."""

import random

import numpy as np
from deap.base import Toolbox

from ...runtime.blas import serial_blas
from ...runtime.types import Floats
from ..budget import GRADIENT_COST, POOL_COST
from ..encodings.base import Individual
from ..encodings.individual import set_genes
from ..seeding import draw_seed
from .in_place import Pair

_CHAIN_SIGMA = 0.07  # The noise in a chain's mutated copy, as a share of the range.


def cxBestNeurons(
    ind1: Individual, ind2: Individual, toolbox: Toolbox, indpb: float = 0.05, rounds: int = 40
) -> Pair:
    """Pool the parents' neurons, and give the most useful half to both children.

    Pooling makes no new neuron. So now and then the child goes on to pool with mutated copies of
    itself: a few long chains gain more than many short ones. Each pooling costs 4 evaluations.

    Parameters
    ----------
    ind1, ind2 : individuals
        The parents, which become the children.
    toolbox : Toolbox
        From `make_toolbox`, with an `ELMFitness` as its objective.
    indpb : float from 0 to 1
        The probability of a chain.
    rounds : int
        The poolings in a chain.

    Returns
    -------
    ind1, ind2
    """
    codec = toolbox.codec
    budget = toolbox.evaluator.budget
    if not budget.affords(POOL_COST):
        return ind1, ind2

    def best_half(first: Floats, second: Floats) -> Floats:
        pool = np.concatenate([first, second])
        kept: Floats = pool[toolbox.objective.best_neurons(pool)]
        return kept

    weights = best_half(*codec.decode_many([ind1, ind2]))
    if random.random() < indpb:
        rng = np.random.default_rng(draw_seed())
        sigma = _CHAIN_SIGMA * (codec.upper - codec.lower)
        with serial_blas:  # Once, rather than in each pooling.
            for _ in range(rounds):
                if not budget.affords(POOL_COST):
                    break
                mutant = weights + sigma * rng.standard_normal(weights.shape)
                weights = best_half(weights, mutant.clip(codec.lower, codec.upper))
    (genes,) = codec.encode_rows(weights[None])
    set_genes(ind1, genes)
    set_genes(ind2, genes)
    return ind1, ind2


def mutRefine(individual: Individual, toolbox: Toolbox, steps: int = 10) -> tuple[Individual]:
    """Take quasi-Newton steps within the bounds, and write the result back into the genes.

    Parameters
    ----------
    individual : individual
    toolbox : Toolbox
        From `make_toolbox`, with an `ELMFitness` as its objective.
    steps : int
        The most steps to take. Each costs 4 evaluations.

    Returns
    -------
    (individual,)
    """
    codec = toolbox.codec
    if toolbox.evaluator.budget.affords(GRADIENT_COST * steps):
        bounds = (codec.lower, codec.upper)
        refined = toolbox.objective.refine(codec.decode(individual), steps, bounds)
        set_genes(individual, codec.encode_rows(refined[None])[0])
    return (individual,)
