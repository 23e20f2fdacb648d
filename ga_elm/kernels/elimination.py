"""The compiled loop of `network.pruning`, which explains the method."""

import numpy as np

from ..runtime.types import Floats, Mask
from .compiled import kernel
from .ridge import check_gram
from .tiles import dot
from .triangular import cholesky, invert, substitute


def eliminate(
    gram: Floats,
    first_neuron: int,
    outputs: int,
    ridge: float,
    jitter: float,
    charges: Floats,
    count: int,
) -> Mask | None:
    """Mark the `count` neurons that remain, or return None if the Gram matrix cannot be factored.

    `gram` is spoilt. A neuron's ridge is at least `jitter` times its squared norm. `charges` holds
    the share of the pool's loss that each neuron adds by being there.
    """
    neurons = len(charges)
    size = first_neuron + neurons
    check_gram(gram, size + outputs)
    if not 0 <= count <= neurons:
        raise ValueError(f"cannot keep {count} of {neurons} neurons")
    kept = np.ones(size, bool)
    updates = np.zeros((neurons - count, size))
    if _eliminate(gram, outputs, float(ridge), float(jitter), charges, updates, kept):
        return kept[first_neuron:]
    return None


@kernel
def _eliminate(
    K: Floats,
    outputs: int,
    ridge: float,
    jitter: float,
    charges: Floats,
    updates: Floats,
    kept: Mask,
) -> bool:
    """Drop a neuron for each row of `updates`. K starts as the Gram matrix, and is inverted.

    After that only its diagonal is kept up to date. The rest is K − updatesᵀ updates.
    """
    size = len(kept)
    first_neuron = size - len(charges)
    for j in range(first_neuron, size):
        K[j, j] += max(ridge, jitter * (K[j, j] or 1.0))
    if not cholesky(K, size):
        return False
    beta = K[size : size + outputs]  # It takes the place of HᵀY.
    substitute(K, size, beta)
    pool_loss = 0.0  # YᵀY − |Lᵀβ|².
    for output in range(outputs):
        pool_loss += K[size + output, size + output]
        for j in range(size):
            pool_loss -= dot(K[j:size, j], beta[output, j:]) ** 2
    invert(K, size)

    for drop in range(len(updates)):
        worst = -1
        least_cost = np.inf
        for j in range(first_neuron, size):
            squares = 0.0
            for output in range(outputs):
                squares += beta[output, j] ** 2
            charge = pool_loss * charges[j - first_neuron]
            if kept[j] and (worst < 0 or squares < (least_cost + charge) * K[j, j]):
                worst = j
                least_cost = squares / K[j, j] - charge
        kept[worst] = False

        update = updates[drop]  # K's current column for that neuron, over the root of its diagonal.
        for j in range(size):
            update[j] = K[max(j, worst), min(j, worst)]
        for earlier in range(drop):
            factor = updates[earlier, worst]
            for j in range(size):
                update[j] -= factor * updates[earlier, j]
        scale = 1 / np.sqrt(K[worst, worst])
        for j in range(size):
            update[j] *= scale
            K[j, j] -= update[j] ** 2
        for output in range(outputs):
            factor = beta[output, worst] * scale
            for j in range(size):
                beta[output, j] -= factor * update[j]
    return True
