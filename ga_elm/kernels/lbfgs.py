"""L-BFGS (Liu and Nocedal, 1989) inside a box, as a step that compiled and Python loops both call.

SciPy's holds the GIL and spends longer on one step than a small network spends on its gradient.
"""

import numpy as np

from ..runtime.types import Floats
from .compiled import kernel, step
from .tiles import dot

_PAIRS = 20  # Past steps that are remembered.
_SUFFICIENT_DECREASE = 1e-4  # Armijo's constant, as in Nocedal and Wright (2006).
_BACKTRACK = 0.3  # What is left of a step's length after it has failed.
_FIRST_STEP = 0.3  # Its length, while no curvature is known: a modest change to unit weights.
_CONVERGED = 1e-11  # The share of the loss that a step must promise to gain.
_TINY = 1e-300

# The rows of `vectors`. The past steps follow, and then the changes of gradient that they made.
TRIAL, _BEST, _GRADIENT, _DIRECTION, _LOWER, _UPPER, _STEPS = range(7)
_CHANGES = _STEPS + _PAIRS
# The places in `scalars`. The last starts the two-loop recursion's factor for each pair.
_LOSS, _LENGTH, _COUNT, _ALPHAS = range(4)


class Search:
    """A minimisation from x within bounds, which asks for the loss and gradient at `trial`."""

    def __init__(self, x: Floats, lower: Floats | float, upper: Floats | float) -> None:
        self.vectors = np.zeros((_CHANGES + _PAIRS, x.size))
        self.scalars = np.zeros(_ALPHAS + _PAIRS)
        self.scalars[_LOSS] = np.inf
        self.scalars[_LENGTH] = 1
        shaped = self.vectors.reshape(-1, *x.shape)
        shaped[TRIAL] = shaped[_BEST] = x
        shaped[_LOWER] = lower
        shaped[_UPPER] = upper
        self.trial: Floats = shaped[TRIAL]
        self.best: Floats = shaped[_BEST]

    def tell(self, loss: float, gradient: Floats) -> bool:
        """Take the loss and gradient at `trial`, and move it on. False once it has converged."""
        if gradient.shape != self.trial.shape:
            raise ValueError(f"expected a gradient of shape {self.trial.shape}: {gradient.shape}")
        return advance(self.vectors, self.scalars, float(loss), gradient.astype(np.float64).ravel())


@kernel
def advance(vectors: Floats, scalars: Floats, loss: float, gradient: Floats) -> bool:
    """`Search.tell`, for kernels."""
    size = len(gradient)
    promised = curvature = 0.0
    for i in range(size):
        moved = vectors[TRIAL, i] - vectors[_BEST, i]
        promised += moved * vectors[_GRADIENT, i]
        curvature += moved * (gradient[i] - vectors[_GRADIENT, i])

    if loss < scalars[_LOSS] + _SUFFICIENT_DECREASE * min(promised, 0.0):
        slot = int(scalars[_COUNT]) % _PAIRS
        for i in range(size):
            if curvature > 0:
                vectors[_STEPS + slot, i] = vectors[TRIAL, i] - vectors[_BEST, i]
                vectors[_CHANGES + slot, i] = gradient[i] - vectors[_GRADIENT, i]
            vectors[_BEST, i] = vectors[TRIAL, i]
            vectors[_GRADIENT, i] = gradient[i]
        if curvature > 0:
            scalars[_COUNT] += 1
        # Where the loss curves downward there is nothing to learn, but a longer step pays.
        scalars[_LENGTH] = 2 * scalars[_LENGTH] if curvature < 0 else 1.0
        scalars[_LOSS] = loss
        _choose_direction(vectors, scalars)
    else:
        scalars[_LENGTH] *= _BACKTRACK

    for i in range(size):
        target = vectors[_BEST, i] + scalars[_LENGTH] * vectors[_DIRECTION, i]
        vectors[TRIAL, i] = min(max(target, vectors[_LOWER, i]), vectors[_UPPER, i])
    gain = -scalars[_LENGTH] * dot(vectors[_DIRECTION], vectors[_GRADIENT])
    going: bool = gain > _CONVERGED * abs(scalars[_LOSS])
    return going


@step
def _choose_direction(vectors: Floats, scalars: Floats) -> None:
    """The two-loop recursion, on the weights that no bound holds back."""
    direction = vectors[_DIRECTION]
    count = int(scalars[_COUNT])
    remembered = min(count, _PAIRS)
    for i in range(len(direction)):
        direction[i] = -vectors[_GRADIENT, i]
    _stop_at_bounds(vectors)

    scale = _FIRST_STEP / (np.sqrt(dot(direction, direction)) + _TINY)
    for age in range(remembered):
        slot = (count - 1 - age) % _PAIRS
        moved = vectors[_STEPS + slot]
        change = vectors[_CHANGES + slot]
        curvature = dot(moved, change)
        alpha = dot(moved, direction) / curvature
        scalars[_ALPHAS + slot] = alpha
        for i in range(len(direction)):
            direction[i] -= alpha * change[i]
        if age == 0:
            scale = curvature / dot(change, change)
    for i in range(len(direction)):
        direction[i] *= scale
    for age in range(remembered - 1, -1, -1):
        slot = (count - 1 - age) % _PAIRS
        moved = vectors[_STEPS + slot]
        change = vectors[_CHANGES + slot]
        factor = scalars[_ALPHAS + slot] - dot(change, direction) / dot(moved, change)
        for i in range(len(direction)):
            direction[i] += factor * moved[i]
    _stop_at_bounds(vectors)


@step
def _stop_at_bounds(vectors: Floats) -> None:
    """Zero the direction of each weight that the gradient presses against a bound."""
    for i in range(vectors.shape[1]):
        slope = vectors[_GRADIENT, i]
        pressed_down = (vectors[_BEST, i] <= vectors[_LOWER, i]) & (slope > 0)
        pressed_up = (vectors[_BEST, i] >= vectors[_UPPER, i]) & (slope < 0)
        if pressed_down | pressed_up:
            vectors[_DIRECTION, i] = 0.0
