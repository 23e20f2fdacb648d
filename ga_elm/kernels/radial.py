"""The radial functions of a kernel ELM, of a squared distance z = r², and their slopes in z."""

import math

from ..runtime.types import Floats
from .activations import exp_of_negative
from .compiled import kernel

# From the roughest to the smoothest. All fall to about 0.4 at r = 1.
SHAPES = ("laplace", "matern", "rbf")
_LAPLACE = SHAPES.index("laplace")
_MATERN = SHAPES.index("matern")
# Added to z. It rounds off the Laplace kernel's tip, whose slope is infinite.
TIP = 1e-6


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
