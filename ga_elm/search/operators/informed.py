"""Operators that ask the objective for advice, through the toolbox that they are given."""

import random
from typing import Any

import numpy as np

from ...runtime.blas import serial_blas
from ...runtime.meter import meter
from ..encodings.individual import Individual

_POOL_COST = 4  # Evaluations: twice the neurons make a Gram matrix four times as large.
_GRADIENT_COST = 4  # Two passes over the rows, in double precision.


def cxBestNeurons(
    ind1: Individual, ind2: Individual, toolbox: Any, indpb: float = 0.05, rounds: int = 40
) -> tuple[Individual, Individual]:
    """Pool the parents' neurons, and give the most useful half to both children.

    Pooling makes no new neuron. So with probability `indpb` the child goes on to pool with a
    mutated copy of itself, `rounds` times: a few long chains gain more than many short ones.
    """
    codec = ind1.codec

    def best_half(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        meter.evaluations += _POOL_COST
        pool = np.concatenate([first, second])
        return pool[toolbox.objective.best_neurons(pool)]

    if not meter.affords(_POOL_COST):
        return ind1, ind2
    W = best_half(*codec.decode_many([ind1, ind2]))
    if random.random() < indpb:
        rng = np.random.default_rng(random.getrandbits(63))
        spread = 0.07 * (codec.upper - codec.lower)
        with serial_blas:  # Once, rather than in each pooling.
            for _ in range(rounds):
                if not meter.affords(_POOL_COST):
                    break
                mutant = W + spread * rng.standard_normal(W.shape)
                W = best_half(W, mutant.clip(codec.lower, codec.upper))
    ind1[:] = ind2[:] = codec.encode(W)
    return ind1, ind2


def mutRefine(individual: Individual, toolbox: Any, steps: int = 10) -> tuple[Individual]:
    """Take up to `steps` quasi-Newton steps within the bounds, and write the result back."""
    codec = individual.codec
    if meter.affords(_GRADIENT_COST * steps):
        meter.evaluations += _GRADIENT_COST * steps
        refined = toolbox.objective.refine(
            codec.decode(individual), steps, (codec.lower, codec.upper)
        )
        individual[:] = codec.encode(refined)
    return (individual,)
