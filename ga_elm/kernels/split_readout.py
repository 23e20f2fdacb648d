"""The readout of one split of the rows, with what it takes to estimate its rounding error.

Rounding the Gram matrix A adds random errors to the normal equations, of about
rounding × magnitude × √A_jj in equation j. A few *probes*, random vectors of that size, are solved
for along with the targets. What they predict for a row shows how far those errors can move its real
prediction (Kenney and Laub, 1994).
"""

from functools import lru_cache

import numpy as np

from ..runtime.types import Floats
from .compiled import step
from .intrinsics import flat
from .ridge import FIRST_ORDER_LIMIT
from .tiles import TILE, clear, multiply
from .triangular import cholesky, invert_factor, substitute

PROBES = 2
_EPSILON = float(np.finfo(np.float64).eps)


@lru_cache(maxsize=8)
def draw_probes(size: int) -> Floats:
    """Always the same, so that a network's route through the precisions is too."""
    return np.random.default_rng(0).normal(size=(PROBES, size))


@step
def mix_grams(mixing: Floats, grams: Floats, out: Floats) -> None:
    """Set `out` to the sum of the first few `grams`, each times its entry in `mixing`."""
    clear(out)
    flat_out = flat(out)
    for part in range(len(mixing)):
        times = mixing[part]
        if times:
            flat_part = flat(grams[part])
            for i in range(len(flat_part)):
                flat_out[i] += times * flat_part[i]


@step
def solve_split(
    gram: Floats,
    total: Floats,
    first_neuron: int,
    ridge: float,
    rounding: float,
    roundoff: Floats,
    scales: Floats,
    probes: Floats,
    solutions: Floats,
) -> tuple[float, float]:
    """Solve for the targets and the probes, and leave the Cholesky factor in `gram`.

    `roundoff` is for one typical row. Returns, squared, the magnitude of the terms in the normal
    equations, and the error that a rounded design adds to a prediction, in units of the rounding.
    Failure gives infinity.
    """
    size = len(scales)
    outputs = len(solutions) - PROBES
    for j in range(size):
        # The Gram matrix may be the total less some parts, which leaves the total's last digit.
        scales[j] = gram[j, j] + roundoff[j] ** 2 + _EPSILON / rounding * total[j, j]
        if j >= first_neuron:
            gram[j, j] += ridge
        for output in range(outputs):
            solutions[output, j] = gram[size + output, j]
        for probe in range(PROBES):
            solutions[outputs + probe, j] = np.sqrt(scales[j]) * probes[probe, j]
    if not cholesky(gram, size):
        return np.inf, np.inf
    substitute(gram, size, solutions)

    magnitude = design_error = growth = condition = 0.0
    for output in range(outputs):
        magnitude += gram[size + output, size + output]
    for j in range(size):
        for output in range(outputs):
            magnitude += scales[j] * solutions[output, j] ** 2
            design_error += (roundoff[j] * solutions[output, j]) ** 2
        for probe in range(PROBES):
            growth += scales[j] * solutions[outputs + probe, j] ** 2 / PROBES
        condition = max(condition, scales[j] / gram[j, j] ** 2)
    if not rounding * max(np.sqrt(growth), condition) < FIRST_ORDER_LIMIT:
        return np.inf, np.inf
    return magnitude, design_error


@step
def prepare_factors(L: Floats, solutions: Floats, factors: Floats, inverse: Floats) -> None:
    """Copy what multiplies the design into its precision: the solutions, and L⁻¹ if it has room."""
    for row in range(len(solutions)):
        for j in range(solutions.shape[1]):
            factors[row, j] = solutions[row, j]
    if len(inverse):
        invert_factor(L, len(inverse))
    for i in range(len(inverse)):
        for j in range(i + 1):
            inverse[i, j] = L[i, j]


@step
def measure_leverages(inverse: Floats, design: Floats, whitened: Floats, out: Floats) -> None:
    """Each row's leverage |L⁻¹h|², tile by tile, skipping the zeros above L⁻¹'s diagonal."""
    for r in range(len(out)):
        out[r] = 0
    for top in range(0, len(inverse), TILE):
        bottom = min(top + TILE, len(inverse))
        multiply(inverse[top:bottom], design[:bottom], whitened[: bottom - top])
        for i in range(bottom - top):
            for r in range(len(out)):
                out[r] += whitened[i, r] * whitened[i, r]
