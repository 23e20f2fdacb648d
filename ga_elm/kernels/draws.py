"""Random numbers for operators, as a function of a seed and a position in its sequence.

An operator may be called for one small individual, where making a NumPy generator would cost ten
times the work itself. The generator is SplitMix64 (Steele, Lea and Flood 2014).
"""

import math

import numpy as np
from numpy import uint64

from ..runtime.types import Floats, Indices
from .compiled import allocating_kernel, inlined

HALF_WORD = 2.0**32  # How many values each half of a word can take.
_DOUBLE_DIGITS = 53
_DENSE_RATE = 0.1  # Above this, a draw for each place is quicker than a logarithm for each gap.


@inlined
def random_word(seed: int, index: int) -> uint64:
    """64 random bits. The constants are SplitMix64's."""
    z = uint64(seed) + uint64(index + 1) * uint64(0x9E3779B97F4A7C15)
    z = (z ^ z >> uint64(30)) * uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> uint64(27)) * uint64(0x94D049BB133111EB)
    return z ^ z >> uint64(31)


@inlined
def happens(word: uint64, rate: float) -> np.bool_:
    """True with probability `rate`, by the high half of a random word."""
    return word >> uint64(32) < uint64(rate * HALF_WORD)


@inlined
def below(word: uint64, stop: int) -> uint64:
    """An integer in `range(stop)`, by the low half of a random word."""
    return (word & uint64(0xFFFFFFFF)) * uint64(stop) >> uint64(32)


@inlined
def gap(word: uint64, log_of_miss: float) -> float:
    """How many trials it takes until one succeeds, by the high half of a random word."""
    fraction = ((word >> uint64(32)) + 0.5) / HALF_WORD
    return 1 + np.floor(math.log(fraction) / log_of_miss)  # type: ignore[no-any-return]


@inlined
def fraction_of(word: uint64) -> np.float64:
    """A number from 0 up to, but not including, 1."""
    return np.int64(word >> uint64(64 - _DOUBLE_DIGITS)) * np.float64(2.0**-_DOUBLE_DIGITS)


@inlined
def halves_of(word: uint64) -> tuple[np.float64, np.float64]:
    """Two coarser numbers from 0 up to, but not including, 1."""
    high = np.float64(np.uint32(word >> uint64(32)))
    low = np.float64(np.uint32(word))
    return high * (1 / HALF_WORD), low * (1 / HALF_WORD)


@allocating_kernel
def uniform(seed: int, count: int) -> Floats:
    """Numbers from 0 up to, but not including, 1."""
    numbers = np.empty(count)
    for index in range(count):
        numbers[index] = fraction_of(random_word(seed, index))
    return numbers


@allocating_kernel
def random_integers(seed: int, count: int, stop: int) -> Indices:
    """Integers in `range(stop)`."""
    integers = np.empty(count, np.int64)
    for index in range(count):
        integers[index] = below(random_word(seed, index), stop)
    return integers


@allocating_kernel
def normal(seed: int, count: int) -> Floats:
    """Standard normal numbers, by the transform of Box and Muller (1958)."""
    numbers = np.empty(count)
    for index in range(count):
        radius = math.sqrt(-2 * math.log1p(-fraction_of(random_word(seed, 2 * index))))
        angle = 2 * math.pi * fraction_of(random_word(seed, 2 * index + 1))
        numbers[index] = radius * math.cos(angle)
    return numbers


@allocating_kernel
def random_places(seed: int, count: int, rate: float) -> Indices:
    """Each number in `range(count)` with probability `rate`, in order."""
    if not 0 <= rate <= 1:
        raise ValueError("indpb must be from 0 to 1")
    places = np.empty(count, np.int64)
    found = 0
    if rate > _DENSE_RATE:
        for place in range(count):
            places[found] = place
            # Writing each place, and keeping some, spares a branch that would be mispredicted.
            found += 1 if happens(random_word(seed, place), rate) else 0
    elif rate > 0:
        log_of_miss = math.log1p(-rate)
        position = gap(random_word(seed, 0), log_of_miss) - 1
        while position < count:
            places[found] = position
            found += 1
            position += gap(random_word(seed, found), log_of_miss)
    return places[:found]
