"""The activation f of the hidden layer H = f([X, 1] Wᵀ).

    p         x / (1e-6 + (1 + |x|^k)^(1/k)), with k = 4p − 2
    sigmoid   1 / (1 + e^−x)
    tanh      tanh x
    relu      max(x, 0)

Their arithmetic is in `kernels.activations`.
"""

import math
from collections.abc import Callable

from ..kernels.activations import LOOPS, CompiledActivation, Precision, compile_activation
from ..runtime.checks import check_name, check_number
from ..runtime.types import Floats

ACTIVATIONS = tuple(LOOPS)


class Activation:
    """An activation by name, or a function that acts on each entry of an array.

    Attributes
    ----------
    given : the name or the function
    p : how sharply the p-activation bends
    function : the function, or None for a name
    """

    def __init__(self, activation: str | Callable[[Floats], Floats] = "p", p: float = 5) -> None:
        check_number("p", p, 1, math.inf, "[)")
        if not callable(activation):
            check_name("activation", activation, LOOPS)
        self.given = activation
        self.p = float(p)
        self.function = activation if callable(activation) else None

    def compiled(self, precision: Precision, slopes: bool = False) -> CompiledActivation:
        """What kernels need. For a function they stop at the pre-activation."""
        name = None if callable(self.given) else self.given
        return compile_activation(name, self.p, precision, slopes)
