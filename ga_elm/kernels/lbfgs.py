"""L-BFGS inside a box, as a step that compiled loops and Python loops both call.

SciPy's holds the GIL and spends longer on one step than a small network spends on its gradient.
"""

from typing import NamedTuple

import numpy as np

from .compiled import inlined, kernel, step
from .simd import dot

_PAIRS = 20
_LOSS, _LENGTH, _COUNT, _SHARES = range(4)  # Places in `scalars`.


class Search(NamedTuple):
    trial: np.ndarray  # Where the next loss and gradient are wanted.
    best: np.ndarray
    gradient: np.ndarray
    direction: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    moves: np.ndarray  # The latest steps, and the changes of gradient that they made.
    changes: np.ndarray
    scalars: np.ndarray

    @classmethod
    def starting_at(
        cls, x: np.ndarray, lower: np.ndarray | float, upper: np.ndarray | float
    ) -> "Search":
        vectors = np.zeros((6, x.size))
        for row, values in (0, x), (1, x), (4, lower), (5, upper):
            vectors[row].reshape(x.shape)[:] = values
        trial, best, gradient, direction, low, high = vectors
        moves, changes = np.zeros((2, _PAIRS, x.size))
        state = np.array([np.inf, 1, 0] + [0] * _PAIRS)
        return cls(trial, best, gradient, direction, low, high, moves, changes, state)


@kernel
def advance(search: Search, loss: float, gradient: np.ndarray) -> bool:
    """Take the loss and gradient at `trial`, and move `trial` on. False once it has converged."""
    x, best, direction, state = search.trial, search.best, search.direction, search.scalars
    size, count = len(x), int(state[_COUNT])
    promised = 0.0
    for i in range(size):
        promised += search.gradient[i] * (x[i] - best[i])
    if loss < state[_LOSS] + 1e-4 * min(promised, 0.0):  # Armijo's condition.
        curvature = 0.0
        for i in range(size):
            curvature += (x[i] - best[i]) * (gradient[i] - search.gradient[i])
        move, change = search.moves[count % _PAIRS], search.changes[count % _PAIRS]
        for i in range(size):
            if curvature > 0:
                move[i], change[i] = x[i] - best[i], gradient[i] - search.gradient[i]
            best[i], search.gradient[i] = x[i], gradient[i]
        count += curvature > 0
        # Where the loss curves downward there is nothing to learn, but a longer step pays.
        state[_LENGTH] = 2 * state[_LENGTH] if curvature < 0 else 1.0
        state[_LOSS], state[_COUNT] = loss, count
        _choose_direction(search, count)
    else:
        state[_LENGTH] *= 0.3
    for i in range(size):
        x[i] = min(max(best[i] + state[_LENGTH] * direction[i], search.lower[i]), search.upper[i])
    return -state[_LENGTH] * dot(direction, search.gradient) > 1e-11 * abs(state[_LOSS])


@step
def _choose_direction(search: Search, count: int) -> None:
    """The two-loop recursion, on the weights that no bound holds back."""
    q, gradient, kept = search.direction, search.gradient, min(count, _PAIRS)
    for i in range(len(q)):
        q[i] = 0.0 if _held(search, i) else -gradient[i]
    scale = 0.3 / (np.sqrt(dot(q, q)) + 1e-300)
    for age in range(kept):
        slot = (count - 1 - age) % _PAIRS
        move, change = search.moves[slot], search.changes[slot]
        curvature = dot(move, change)
        share = search.scalars[_SHARES + slot] = dot(move, q) / curvature
        for i in range(len(q)):
            q[i] -= share * change[i]
        if age == 0:
            scale = curvature / dot(change, change)
    for i in range(len(q)):
        q[i] *= scale
    for age in range(kept - 1, -1, -1):
        slot = (count - 1 - age) % _PAIRS
        move, change = search.moves[slot], search.changes[slot]
        share = search.scalars[_SHARES + slot] - dot(change, q) / dot(move, change)
        for i in range(len(q)):
            q[i] += share * move[i]
    for i in range(len(q)):
        q[i] = 0.0 if _held(search, i) else q[i]


@inlined
def _held(search: Search, i: int) -> bool:
    x, slope = search.best[i], search.gradient[i]
    return (x <= search.lower[i]) & (slope > 0) | (x >= search.upper[i]) & (slope < 0)
