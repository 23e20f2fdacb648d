"""Each activation and its slope, for float32 and float64, in arithmetic that vectorises.

Only the loop that is used gets compiled. Kernels reach it through its address, so they are the same
for all activations. To add one, write its scalar function and its loop, and name it in `LOOPS`.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from ..runtime.types import Floats
from .compiled import address_of, inlined, step
from .intrinsics import call_address, from_bits, polynomial, to_bits

Precision: TypeAlias = type  # np.float32 or np.float64.
# The p-activation's exponent k, the least t that matters, and the coefficients of q: see `_p`.
Constants: TypeAlias = tuple[float, float, tuple[float, ...]]
Loop: TypeAlias = Callable[[Floats, Floats | None, Constants], None]

# Taylor series of (e^r − 1) / r and of 2 atanh(s) / s in s², long enough for each precision.
_EXP64 = tuple(1 / math.factorial(n) for n in range(1, 13))
_LOG64 = tuple(2 / n for n in range(1, 21, 2))
_EXP32 = _EXP64[:6]
_LOG32 = _LOG64[:4]
_LN2 = math.log(2)
_MANTISSA_BITS32 = np.finfo(np.float32).nmant

GUARD = 1e-6  # In the denominator of the p-activation.
_DEFAULT_K = 18  # Of p = 5. From here on, q needs one term fewer.
_LARGEST_K = 1e30  # Beyond this f is a clip to the last digit, and k must fit in a float32.
_POWER_BITS = 6  # Whole exponents of up to so many bits are cheaper by squaring than by logarithm.
_Q_TERMS32 = 7
_Q_TERMS64 = 19


class CompiledActivation(NamedTuple):
    """What a kernel needs to apply an activation. It holds good only in this process."""

    address: int
    constants: Constants


@lru_cache
def compile_activation(
    name: str | None, p: float, precision: Precision, slopes: bool = False
) -> CompiledActivation:
    """The loop for one precision, with or without slopes. No name leaves values as they are."""
    k = min(4 * p - 2, _LARGEST_K)
    loop = _identity_loop if name is None else LOOPS[name]
    if name == "p" and k == _DEFAULT_K:
        loop = _default_p_loop
    elif name == "p" and k == int(k) and k < 2**_POWER_BITS:
        loop = _whole_p_loop
    return CompiledActivation(_address(loop, precision, slopes), _p_constants(k, precision))


@step
def activate(activation: CompiledActivation, values: Floats, slopes: Floats | None) -> None:
    """Replace the flat array by f(values). `slopes` gets f′, or is None if compiled without."""
    call_address(activation.address, (values, slopes, activation.constants))


@cache
def _address(loop: Loop, precision: Precision, slopes: bool) -> int:
    values: Floats = np.zeros(1, precision)
    return address_of(loop, values, values if slopes else None, _p_constants(_DEFAULT_K, precision))


def _p_constants(k: float, precision: Precision) -> Constants:
    single = precision is np.float32
    length = _Q_TERMS32 if single else _Q_TERMS64
    terms = length - 1 if k >= _DEFAULT_K else length

    def q_of(u: Floats) -> Floats:
        """(1 + u)^(−1/k) = 1 + u q(u): fitting q keeps f exact where it is flat or linear."""
        logs = -np.log1p(u) / k
        guard = GUARD * np.expm1(2 * logs) if single else 0
        return (np.expm1(logs) - guard) / u

    q = Chebyshev.interpolate(q_of, terms - 1, [0, 1]).convert(kind=Polynomial).coef
    negligible = float(np.finfo(precision).eps) / 1000  # A smaller t^k might be denormal, and slow.
    numbers: Floats = np.array([k, negligible ** (1 / k), *q, *[0] * (length - len(q))], precision)
    return numbers[0], numbers[1], tuple(numbers[2:])


@inlined
def _lesser(a: float, b: float) -> float:
    """One instruction, unlike `min`. It passes on a NaN in b."""
    return a if a < b else b


@inlined
def _greater(a: float, b: float) -> float:
    return a if a > b else b


@inlined
def exp_of_negative(x: float) -> tuple[float, float]:
    """Return e^x and e^x − 1 for x ≤ 0, as 2^n e^r with a short series for e^r."""
    real = type(x)
    mantissa_bits = np.finfo(real).nmant
    exponent_bias = np.finfo(real).maxexp - 1
    x = _greater(real(-0.3 * exponent_bias), x)  # Even the square of e^x stays a normal number.
    shifter = real(1.5 * 2.0**mantissa_bits)  # Adding it rounds n into the lowest bits.
    shifted = x * real(1 / _LN2) + shifter
    r = x - (shifted - shifter) * real(_LN2)
    series = polynomial(r, _EXP32) if mantissa_bits == _MANTISSA_BITS32 else polynomial(r, _EXP64)
    scale = from_bits((to_bits(shifted) + exponent_bias) << mantissa_bits, x)
    rest = scale * series * r
    return rest + scale, rest + (scale - real(1))


@inlined
def _log(t: float) -> float:
    """Return ln t for a positive normal t = 2^e m, as e ln 2 + 2 atanh((m − 1) / (m + 1))."""
    real = type(t)
    mantissa_bits = np.finfo(real).nmant
    bits = to_bits(t)
    # Counting from √½ puts m between √½ and √2, where the series is shortest.
    exponent = np.int32(type(bits)(bits - to_bits(real(0.5**0.5))) >> mantissa_bits)
    m = from_bits(bits - (exponent << mantissa_bits), t)
    s = (m - real(1)) / (m + real(1))
    single = mantissa_bits == _MANTISSA_BITS32
    series = polynomial(s * s, _LOG32) if single else polynomial(s * s, _LOG64)
    logarithm: float = real(exponent) * real(_LN2) + s * series
    return logarithm


@inlined
def _whole_power(t: float, k: int) -> float:
    one = type(t)(1)
    power = one
    for bit in range(_POWER_BITS - 1, -1, -1):
        power = power * power * (t if k >> bit & 1 else one)
    return power


@inlined
def _fold(x: float, least: float) -> float:
    """t = min(|x|, 1/|x|), but no less than `least`."""
    return _greater(least, _lesser(abs(x), type(x)(1) / abs(x)))


@inlined
def _p(x: float, u: float, q: tuple[float, ...]) -> tuple[float, float]:
    """Given u = t^k, use (1 + |x|^k)^(1/k) = max(|x|, 1) (1 + u)^(1/k), which cannot overflow."""
    real = type(x)
    one = real(1)
    inverse = _lesser(one / abs(x), one)
    if len(q) <= _Q_TERMS32:  # To float32's precision, q can take over the guard's dependence on u.
        damping = one - real(GUARD) * inverse
        root = damping + u * polynomial(u, q)
    else:  # 1 / (1 + e) = 1 − e + e² for the tiny e that the guard adds.
        root = one + u * polynomial(u, q)
        guard = real(GUARD) * inverse * root
        damping = one - guard + guard * guard
        root *= damping
    slope = inverse * root * (one - damping * (u if abs(x) < one else one) / (one + u))
    return x * inverse * root, slope


@inlined
def _sigmoid(x: float) -> tuple[float, float]:
    one = type(x)(1)
    small, _ = exp_of_negative(-abs(x))
    upper = one / (one + small)
    return (upper if x > 0 else small * upper), small * upper * upper


@inlined
def _tanh(x: float) -> tuple[float, float]:
    real = type(x)
    _, less_one = exp_of_negative(real(-2) * abs(x))
    value = math.copysign(less_one / (less_one + real(2)), x)
    return value, real(1) - value * value


@inlined
def _relu(x: float) -> tuple[float, float]:
    real = type(x)
    return _greater(real(0), x), real(x > 0)


@inlined
def _store(values: Floats, slopes: Floats | None, i: int, result: tuple[float, float]) -> None:
    values[i] = result[0]
    if slopes is not None:
        slopes[i] = result[1]


def _p_loop(values: Floats, slopes: Floats | None, constants: Constants) -> None:
    k, least, q = constants
    for i in range(len(values)):
        u, _ = exp_of_negative(k * _log(_fold(values[i], least)))
        _store(values, slopes, i, _p(values[i], u, q))


def _whole_p_loop(values: Floats, slopes: Floats | None, constants: Constants) -> None:
    k, least, q = constants
    for i in range(len(values)):
        u = _whole_power(_fold(values[i], least), int(k))
        _store(values, slopes, i, _p(values[i], u, q))


def _default_p_loop(values: Floats, slopes: Floats | None, constants: Constants) -> None:
    _, least, q = constants
    for i in range(len(values)):
        u = _whole_power(_fold(values[i], least), _DEFAULT_K)
        _store(values, slopes, i, _p(values[i], u, q[:-1]))


def _sigmoid_loop(values: Floats, slopes: Floats | None, _: Constants) -> None:
    for i in range(len(values)):
        _store(values, slopes, i, _sigmoid(values[i]))


def _tanh_loop(values: Floats, slopes: Floats | None, _: Constants) -> None:
    for i in range(len(values)):
        _store(values, slopes, i, _tanh(values[i]))


def _relu_loop(values: Floats, slopes: Floats | None, _: Constants) -> None:
    for i in range(len(values)):
        _store(values, slopes, i, _relu(values[i]))


def _identity_loop(values: Floats, slopes: Floats | None, _: Constants) -> None:
    for i in range(len(values)):
        _store(values, slopes, i, (values[i], 1.0))


LOOPS: dict[str, Loop] = {
    "p": _p_loop,
    "sigmoid": _sigmoid_loop,
    "tanh": _tanh_loop,
    "relu": _relu_loop,
}
