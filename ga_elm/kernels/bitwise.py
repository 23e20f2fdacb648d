"""The compiled loops of the per-gene operators.

They draw from SplitMix64, seeded by the caller: seeding NumPy would cost more than the loop.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .compiled import inlined, kernel

BYTE = np.dtype(np.uint8)
word: Any = np.uint64


def on_copies(change: Callable[..., None], individuals: tuple[Any, ...], *settings: Any) -> None:
    """Run a loop on individuals that NumPy cannot view, such as lists."""
    arrays = np.array(individuals, BYTE)
    change(*arrays, *settings)
    for individual, array in zip(individuals, arrays, strict=True):
        individual[:] = array.tolist()


@inlined
def _draw(seed: int, index: int) -> Any:
    z = word(seed) + word(index + 1) * word(0x9E3779B97F4A7C15)
    z = (z ^ z >> word(30)) * word(0xBF58476D1CE4E5B9)
    z = (z ^ z >> word(27)) * word(0x94D049BB133111EB)
    return z ^ z >> word(31)


@inlined
def _below(z: Any, stop: int) -> Any:
    """An integer in `range(stop)`, from the low half of z. The high half stays free for a rate."""
    return (z & word(0xFFFFFFFF)) * word(stop) >> word(32)


@kernel
def flip_bits(genes: np.ndarray, bits: int, rate: float, seed: int) -> None:
    """The gaps between mutated genes are geometric, so the other genes cost nothing."""
    if not 0 <= rate <= 1:
        raise ValueError("indpb must be from 0 to 1")
    gene, scale = -1.0, 1 / math.log1p(-rate)
    for index in range(len(genes) // bits * (rate > 0)):
        z = _draw(seed, index)
        gene += 1 + np.floor(math.log(((z >> word(32)) + 0.5) / 2.0**32) * scale)
        if gene >= len(genes) // bits:
            break
        genes[word(gene * bits) + _below(z, bits)] ^= 1


@kernel
def swap_tails(first: np.ndarray, second: np.ndarray, bits: int, rate: float, seed: int) -> None:
    """Mark the bits to swap, then swap them: no branch depends on a random number."""
    if len(first) != len(second) or not (1 <= bits <= 32 and 0 <= rate <= 1):
        raise ValueError("parents must be equally long, bits from 1 to 32 and indpb from 0 to 1")
    marks = np.zeros(len(first) // 64 + 2, np.uint64)
    for start in range(0, len(first) - bits + 1, bits):
        z = _draw(seed, start)
        cut = word(bits > 1) + _below(z, bits - 1)
        crossed = word(z >> word(32) < word(rate * 2.0**32))
        tail = ((word(1) << word(bits)) - (word(1) << cut)) * crossed
        index, shift = word(start >> 6), word(start & 63)
        marks[index] |= tail << shift
        marks[index + word(1)] |= tail >> word(1) >> (word(63) - shift)
    for index in range(len(first) // 64):
        _swap_marked(first, second, word(64 * index), 64, marks[index])
    _swap_marked(first, second, word(len(first) & -64), len(first) & 63, marks[len(first) // 64])


@inlined
def _swap_marked(first: np.ndarray, second: np.ndarray, start: Any, count: int, marks: Any) -> None:
    for offset in range(word(count)):
        bit = start + offset
        difference = (first[bit] ^ second[bit]) & np.uint8(marks >> offset & word(1))
        first[bit] ^= difference
        second[bit] ^= difference
