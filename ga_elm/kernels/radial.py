"""The radial functions of a kernel ELM, of a squared distance z = r², and their slopes in z."""

import math

import numpy as np

from ..runtime.types import Floats
from .activations import exp_of_negative
from .compiled import kernel
from .intrinsics import flat
from .rows import blocked
from .tiles import STRIP, aligned_zeros, multiply

# From the roughest to the smoothest. All fall to about 0.4 at r = 1.
SHAPES = ("laplace", "matern", "rbf")
_LAPLACE = SHAPES.index("laplace")
_MATERN = SHAPES.index("matern")
# Added to z. It rounds off the Laplace kernel's tip, whose slope is infinite.
TIP = 1e-6
# A block of distances stays in the first cache, beside the points that it is for.
_BLOCK_ROWS = 64
_BLOCK_CENTRES = 32


@kernel
def apply_shape(values: Floats, slopes: Floats | None, shape: int) -> None:
    """Replace the flat array of z by k(z), and write k′(z) to `slopes` unless that is None."""
    real: type[float] = values.dtype.type  # type: ignore[assignment]
    tip = real(TIP)
    if shape == _LAPLACE:  # exp(−r)
        for i in range(len(values)):
            r = real(math.sqrt(abs(values[i]) + tip))
            values[i], _ = exp_of_negative(-r)
            if slopes is not None:
                slopes[i] = real(-0.5) * values[i] / r
    elif shape == _MATERN:  # (1 + 2r) exp(−2r), Matérn's with ν = 3/2
        for i in range(len(values)):
            twice_r = real(2) * real(math.sqrt(abs(values[i]) + tip))
            decay, _ = exp_of_negative(-twice_r)
            values[i] = (real(1) + twice_r) * decay
            if slopes is not None:
                slopes[i] = real(-2) * decay
    else:  # exp(−r²)
        for i in range(len(values)):
            values[i], _ = exp_of_negative(-abs(values[i]) - tip)
            if slopes is not None:
                slopes[i] = -values[i]


def radial_outputs(points: Floats, centres: Floats, shape: int, beta: Floats) -> Floats:
    """`k(points @ centres.T) @ beta`, for C-ordered centres. No row's digits depend on another."""
    if points.shape[1] != centres.shape[1] or len(centres) != len(beta):
        raise ValueError("the points, centres and output weights do not fit together")
    width = min(_BLOCK_ROWS, len(points) + -len(points) % (STRIP // 2))
    blocks = blocked(width, points)
    distances = aligned_zeros((_BLOCK_CENTRES, width), np.float64)
    outputs = np.zeros((len(blocks), beta.shape[1], width))
    _add_radial(blocks, centres, shape, np.array(beta, order="C"), distances, outputs)
    return outputs.transpose(0, 2, 1).reshape(-1, beta.shape[1])[: len(points)]


@kernel
def _add_radial(
    blocks: Floats, centres: Floats, shape: int, beta: Floats, distances: Floats, outputs: Floats
) -> None:
    for block in range(len(blocks)):
        for start in range(0, len(centres), _BLOCK_CENTRES):
            some_centres = centres[start : start + _BLOCK_CENTRES]
            H = distances[: len(some_centres)]
            multiply(some_centres, blocks[block], H)
            apply_shape(flat(H), None, shape)
            for output in range(beta.shape[1]):
                totals = outputs[block, output]
                for centre in range(len(H)):
                    weight = beta[start + centre, output]
                    for row in range(len(totals)):
                        totals[row] += weight * H[centre, row]
