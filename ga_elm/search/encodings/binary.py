"""Bit order and bounds: from a chromosome to an array, and back."""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...kernels.compiled import kernel
from ...runtime.checks import check_integer, finite_array
from .individual import Individual


class Codec:
    """Stores each entry of an array, in C order, as `bits` bits, least significant first.

    The integer v, Gray-coded or plain, stands for `lower + v (upper − lower) / (2^bits − 1)`.
    """

    def __init__(
        self, shape: int | Sequence[int], bits: int = 16, bounds: Any = (-1, 1), gray: bool = False
    ) -> None:
        sizes = np.atleast_1d(shape).tolist()
        for size in sizes or [None]:
            check_integer("each size in shape", size, 1)
        check_integer("bits", bits, 1, 32)
        self.shape, self.bits, self.gray = tuple(sizes), int(bits), bool(gray)
        self.length = math.prod(self.shape) * self.bits
        self.top = 2**self.bits - 1
        self.lower, self.upper = _check_bounds(bounds, self.shape)
        self._step = (self.upper - self.lower) / self.top

    def individual(self, bits: Any) -> Individual:
        individual = Individual(bits)
        individual.codec = self
        return individual

    def random_individual(self) -> Individual:
        packed = np.frombuffer(random.randbytes(self.length // 8 + 1), np.uint8)
        return self.individual(np.unpackbits(packed, count=self.length))

    def decode(self, individual: Any) -> np.ndarray:
        return self.decode_many([individual])[0]

    def decode_many(self, individuals: Sequence[Any]) -> np.ndarray:
        if wrong := set(map(len, individuals)) - {self.length}:
            raise ValueError(f"a chromosome must have {self.length} bits, got {wrong.pop()}")
        values = self.to_levels(bit_matrix(individuals)).reshape(-1, *self.shape)
        values *= self._step
        values += self.lower
        return np.minimum(values, self.upper, out=values)  # Rounding can pass the bound.

    def encode(self, values: Any) -> Individual:
        """The individual that decodes nearest to `values`."""
        values = finite_array("values", values)
        if values.shape != self.shape:
            raise ValueError(f"values must have shape {self.shape}, got {values.shape}")
        levels = (values - self.lower) / np.where(self._step > 0, self._step, np.inf)
        return self.individual(self.from_levels(levels))

    def to_levels(self, bits: np.ndarray) -> np.ndarray:
        """The integer of each gene in a run of whole genes, as a float."""
        packed = np.packbits(bits, bitorder="little")
        if self.bits in (8, 16, 32) and not self.gray:
            return packed.view(f"<u{self.bits // 8}").astype(np.float64)
        levels = np.empty(bits.size // self.bits)
        _read_levels(packed, self.bits, self.gray, levels)
        return levels

    def from_levels(self, levels: np.ndarray) -> bytes:
        integers = np.clip(np.rint(levels), 0, self.top).astype("<u4").reshape(-1, 1)
        if self.gray:
            integers ^= integers >> 1
        return np.unpackbits(integers.view(np.uint8), 1, self.bits, "little").tobytes()

    def fingerprint_parts(self) -> list[Any]:
        return [self.shape, self.bits, self.gray, self.lower, self.upper]


def bit_matrix(individuals: Sequence[Any]) -> np.ndarray:
    """The bits of equally long individuals, one row each."""
    if individuals and set(map(type, individuals)) <= {Individual, bytes, bytearray}:
        return np.frombuffer(bytearray().join(individuals), np.uint8).reshape(len(individuals), -1)
    return np.array(individuals, dtype=np.uint8)


@kernel
def _read_levels(packed: np.ndarray, bits: int, gray: bool, levels: np.ndarray) -> None:
    pending = held = 0
    byte = np.uint64(0)
    for gene in range(len(levels)):
        while held < bits:
            pending |= int(packed[byte]) << held
            byte += np.uint64(1)
            held += 8
        level = pending & ((1 << bits) - 1)
        pending >>= bits
        held -= bits
        if gray:
            for power in range(5):
                level ^= level >> (1 << power)
        levels[gene] = level


def _check_bounds(bounds: Any, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    try:
        lower, upper = bounds
    except (TypeError, ValueError):
        raise ValueError(f"bounds must be a pair (lower, upper), got {bounds!r}") from None
    lower, upper = finite_array("the lower bound", lower), finite_array("the upper bound", upper)
    try:
        crossed = np.broadcast_to(lower, shape) > np.broadcast_to(upper, shape)
    except ValueError:
        found = f"{lower.shape} and {upper.shape}"
        raise ValueError(f"bounds must be scalars or fit the shape {shape}, got {found}") from None
    if crossed.any():
        place = np.argwhere(crossed)[0].tolist()
        raise ValueError(f"bounds are crossed: lower exceeds upper, first at index {place}")
    return lower.copy(), upper.copy()
