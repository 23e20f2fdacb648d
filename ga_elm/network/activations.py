"""Each activation and its slope, for float32 and float64, in arithmetic that vectorises."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..kernels.compiled import inlined, step
from ..kernels.simd import from_bits, polynomial, to_bits
from ..runtime.checks import check_name, check_number

_P, _SIGMOID, _TANH, _RELU, _IDENTITY = range(5)
ACTIVATIONS = {"p": _P, "sigmoid": _SIGMOID, "tanh": _TANH, "relu": _RELU}

# Taylor series of (e^r − 1) / r and of 2 atanh(s) / s in s², long enough for each precision.
_EXP64 = tuple(1 / math.factorial(n) for n in range(1, 13))
_LOG64 = tuple(2 / n for n in range(1, 21, 2))
_EXP32, _LOG32 = _EXP64[:6], _LOG64[:4]
_LN2 = math.log(2)
_POWER_BITS = 6
_GUARD = 1e-6  # In the denominator of the p-activation.


class Activation:
    """An activation by name, or a function that acts on each entry of an array."""

    def __init__(self, activation: str | Callable[..., Any] = "p", p: float = 5) -> None:
        check_number("p", p, 1, math.inf, "[)")
        self.given, self.p = activation, float(p)
        self.function = activation if callable(activation) else None
        self.kind = (
            _IDENTITY if self.function else check_name("activation", activation, ACTIVATIONS)
        )

    def constants(self, dtype: type) -> tuple[Any, ...]:
        """What `activate` needs. For a function, kernels stop at the pre-activation."""
        return (self.kind, *_p_constants(4 * self.p - 2, dtype))


@lru_cache
def _p_constants(k: float, dtype: Any) -> tuple[Any, ...]:
    k = min(k, 1e30)  # Beyond this f is a clip to the last digit; k must fit in a float32.
    single = dtype is np.float32
    length = 7 if single else 19
    terms = length - (k >= 18)  # A larger k needs fewer.

    def q_of(u: np.ndarray) -> np.ndarray:
        """(1 + u)^(−1/k) = 1 + u q(u): fitting q keeps f exact where it is flat or linear."""
        logs = -np.log1p(u) / k
        return (np.expm1(logs) - single * _GUARD * np.expm1(2 * logs)) / u

    q = Chebyshev.interpolate(q_of, terms - 1, [0, 1]).convert(kind=Polynomial).coef
    floor = (np.finfo(dtype).eps / 1e3) ** (1 / k)  # Below it t^k is noise, and may be denormal.
    return dtype(k), dtype(floor), tuple(np.pad(q, (0, length - len(q))).astype(dtype))


@inlined
def _lesser(a: Any, b: Any) -> Any:
    """One instruction, unlike `min`. It passes on a NaN in b."""
    return a if a < b else b


@inlined
def _greater(a: Any, b: Any) -> Any:
    return a if a > b else b


@inlined
def _exp(x: Any) -> tuple[Any, Any]:
    """Return e^x and e^x − 1 for x ≤ 0, as 2^n e^r with a short series for e^r."""
    real = type(x)
    digits, bias = np.finfo(real).nmant, np.finfo(real).maxexp - 1
    x = _greater(real(-0.3 * bias), x)  # Even the square of e^x stays a normal number.
    shifter = real(1.5 * 2.0**digits)  # Adding it rounds n into the lowest bits.
    shifted = x * real(1 / _LN2) + shifter
    r = x - (shifted - shifter) * real(_LN2)
    series = polynomial(r, _EXP32) if digits < 30 else polynomial(r, _EXP64)
    scale = from_bits((to_bits(shifted) + bias) << digits, x)
    rest = scale * series * r
    return rest + scale, rest + (scale - real(1))


@inlined
def _log(t: Any) -> Any:
    """Return ln t for a positive normal t, as e ln 2 + 2 atanh((m − 1) / (m + 1))."""
    real = type(t)
    digits, bits = np.finfo(real).nmant, to_bits(t)
    exponent = np.int32(type(bits)(bits - to_bits(real(0.5**0.5))) >> digits)
    m = from_bits(bits - (exponent << digits), t)
    s = (m - real(1)) / (m + real(1))
    series = polynomial(s * s, _LOG32) if digits < 30 else polynomial(s * s, _LOG64)
    return real(exponent) * real(_LN2) + s * series


@inlined
def _whole_power(t: Any, k: Any) -> Any:
    power, k = type(t)(1), int(k)
    for bit in range(_POWER_BITS - 1, -1, -1):
        power = power * power * (t if k >> bit & 1 else type(t)(1))
    return power


@inlined
def _p(x: Any, k: Any, floor: Any, q: Any, whole: bool) -> tuple[Any, Any]:
    """With t = min(|x|, 1/|x|), (1 + |x|^k)^(1/k) = max(|x|, 1) (1 + t^k)^(1/k): no overflow."""
    real = type(x)
    one, size = real(1), abs(x)
    t = _greater(floor, _lesser(size, one / size))
    inverse = _lesser(one / size, one)
    u = _whole_power(t, k) if whole else _exp(k * _log(t))[0]
    if len(q) < 10:  # To float32's precision, q can take over the guard's dependence on u.
        root = damping = one - real(_GUARD) * inverse
        root += u * polynomial(u, q)
    else:  # 1 / (1 + e) = 1 − e + e² for the tiny e that the guard adds.
        root = one + u * polynomial(u, q)
        guard = real(_GUARD) * inverse * root
        damping = one - guard + guard * guard
        root *= damping
    slope = inverse * root * (one - damping * (u if size < one else one) / (one + u))
    return x * inverse * root, slope


@inlined
def _sigmoid(x: Any) -> tuple[Any, Any]:
    small = _exp(-abs(x))[0]
    upper = type(x)(1) / (type(x)(1) + small)
    return (upper if x > 0 else small * upper), small * upper * upper


@inlined
def _tanh(x: Any) -> tuple[Any, Any]:
    real = type(x)
    less_one = _exp(real(-2) * abs(x))[1]
    value = math.copysign(less_one / (less_one + real(2)), x)
    return value, real(1) - value * value


@inlined
def _store(Z: np.ndarray, slopes: Any, i: int, result: tuple[Any, Any]) -> None:
    Z[i] = result[0]
    if slopes is not None:
        slopes[i] = result[1]


@step
def activate(Z: np.ndarray, slopes: Any, constants: tuple[Any, ...]) -> None:
    """Replace the flat array Z by f(Z), and write f'(Z) to `slopes` unless it is None."""
    kind, k, floor, q = constants
    real = Z.dtype.type
    if kind == _P and k == 18:  # The default p: a constant exponent and a term less.
        for i in range(len(Z)):
            _store(Z, slopes, i, _p(Z[i], real(18), floor, q[:-1], np.bool_(True)))
    elif kind == _P and k < 2**_POWER_BITS and k == int(k):
        for i in range(len(Z)):
            _store(Z, slopes, i, _p(Z[i], k, floor, q, np.bool_(True)))
    elif kind == _P:
        for i in range(len(Z)):
            _store(Z, slopes, i, _p(Z[i], k, floor, q, np.bool_(False)))
    elif kind == _SIGMOID:
        for i in range(len(Z)):
            _store(Z, slopes, i, _sigmoid(Z[i]))
    elif kind == _TANH:
        for i in range(len(Z)):
            _store(Z, slopes, i, _tanh(Z[i]))
    elif kind == _RELU:
        for i in range(len(Z)):
            _store(Z, slopes, i, (_greater(real(0), Z[i]), real(Z[i] > 0)))
