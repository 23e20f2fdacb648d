"""Binary genes: bit order and bounds, from a chromosome to an array and back."""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ...kernels.bitwise import MOST_BITS, read_levels, scale_levels, share_of_differing_bits
from ...kernels.draws import uniform
from ...kernels.population import Genes
from ...runtime.checks import check_integer
from ...runtime.types import Floats, Indices
from ..objective import Bounds
from .base import Encoding, Individual, Shape
from .individual import BitIndividual, RealIndividual
from .real import RealCodec

DEFAULT_BITS = 16
_NATIVE_INTEGERS = {8: "<u1", 16: "<u2", 32: "<u4"}


class Codec(Encoding):
    """Stores each entry of an array, in C order, as a gene of bits, least significant first.

    A gene's integer v, its level, stands for `lower + v (upper − lower) / (2^bits − 1)`.

    Parameters
    ----------
    shape : int or tuple of ints
        The shape of the arrays.
    bits : int from 1 to 32
        The bits in each gene.
    bounds : (lower, upper)
        Each is a number, or an array that broadcasts to the shape.
    gray : bool
        Whether levels are Gray-coded, so that neighbouring ones differ in a single bit.

    Examples
    --------
    >>> codec = Codec(2, bits=2, bounds=(0, 3))
    >>> list(codec.encode([1, 2]))
    [1, 0, 0, 1]
    >>> codec.decode([1, 1, 0, 0])
    array([3., 0.])
    """

    name = "binary"

    def __init__(
        self, shape: Shape, bits: int = DEFAULT_BITS, bounds: Bounds = (-1, 1), gray: bool = False
    ) -> None:
        super().__init__(shape, bounds)
        check_integer("bits", bits, 1, MOST_BITS)
        self.bits = int(bits)
        self.gray = bool(gray)
        self.length = self.size * self.bits
        self._top_level = 2**self.bits - 1
        self._step = self.ranges / self._top_level
        self._divisor = np.where(self._step > 0, self._step, np.inf)  # Equal bounds get level 0.

    def individual(self, genes: ArrayLike) -> Individual:
        if isinstance(genes, np.ndarray):
            genes = genes.astype(np.uint8, copy=False).ravel()
        return BitIndividual(genes, self)  # type: ignore[arg-type]

    def genes_of(self, individuals: Sequence[Individual]) -> Genes:
        chromosomes: Sequence[bytes | bytearray] = individuals  # type: ignore[assignment]
        if set(map(type, individuals)) != {BitIndividual}:
            chromosomes = list(map(_as_bytes, individuals))
        wrong_lengths = set(map(len, chromosomes)) - {self.length}
        if wrong_lengths:
            raise ValueError(f"a chromosome must have {self.length} bits, got {min(wrong_lengths)}")
        bits = np.frombuffer(bytearray().join(chromosomes), np.uint8)
        if np.maximum.reduce(bits, initial=0) > 1:
            raise _not_a_bit(bits.max())
        return bits.reshape(len(individuals), self.length)

    def decode_many(self, individuals: Sequence[Individual]) -> Floats:
        """Real individuals are read too: all optimisers but the GAs return those."""
        if RealIndividual not in map(type, individuals):
            return self.decode_rows(self.genes_of(individuals))
        real = RealCodec(self.shape, (self.lower, self.upper))
        codecs = [real if type(one) is RealIndividual else self for one in individuals]
        return np.array([codec.decode(one) for codec, one in zip(codecs, individuals, strict=True)])

    def decode_rows(self, genes: Genes) -> Floats:
        packed = np.packbits(genes, bitorder="little")
        if self.bits in _NATIVE_INTEGERS and not self.gray:
            levels = packed.view(_NATIVE_INTEGERS[self.bits])
        else:
            levels = np.empty(genes.size // self.bits, np.uint32)
            read_levels(packed, self.bits, self.gray, levels)
        rows = levels.reshape(len(genes), self.size)
        values: Floats = scale_levels(rows, self.flat_lower, self._step, self.flat_upper)
        return values.reshape(len(genes), *self.shape)

    def encode_rows(self, arrays: Floats) -> Genes:
        levels = (arrays.reshape(len(arrays), self.size) - self.flat_lower) / self._divisor
        return self._spell(np.rint(levels).clip(0, self._top_level).astype("<u4"))

    def random_rows(self, seed: int, count: int) -> Genes:
        """Every level is as likely as any other. A seed gives nearly the same arrays as reals."""
        shares = uniform(seed, count * self.size).reshape(count, self.size)
        return self._spell((shares * 2**self.bits).astype("<u4"))

    def random_individual(self) -> Individual:
        packed = np.frombuffer(random.randbytes(self.length // 8 + 1), np.uint8)
        return BitIndividual(np.unpackbits(packed, count=self.length), self)

    def diversity(self, genes: Genes) -> float:
        """The mean share of bits in which two individuals differ."""
        return float(share_of_differing_bits(genes))

    def fingerprint_parts(self) -> tuple[Shape, int, bool, Floats, Floats]:
        return self.shape, self.bits, self.gray, self.lower, self.upper

    def _spell(self, levels: Indices) -> Genes:
        """The bits of rows of 32-bit levels."""
        codes = levels ^ (levels >> 1) if self.gray else levels
        if self.bits in _NATIVE_INTEGERS:
            packed = codes.astype(_NATIVE_INTEGERS[self.bits]).view(np.uint8)
            bits = np.unpackbits(packed, bitorder="little")
        else:
            packed = codes.astype(_NATIVE_INTEGERS[MOST_BITS]).reshape(-1, 1).view(np.uint8)
            bits = np.unpackbits(packed, axis=1, count=self.bits, bitorder="little")
        return bits.reshape(len(levels), self.length)


def _as_bytes(individual: Individual) -> bytes | bytearray:
    if isinstance(individual, bytes | bytearray):
        return individual
    if isinstance(individual, list):
        try:
            return bytearray(individual)  # Quick, but for small integers only.
        except (TypeError, ValueError):
            pass
    genes = np.asarray(individual)
    strays = genes[(genes != 0) & (genes != 1)]
    if strays.size:
        raise _not_a_bit(strays[0])
    return genes.astype(np.uint8).tobytes()


def _not_a_bit(gene: float) -> ValueError:
    return ValueError(
        f"a bit must be 0 or 1, got {gene}; genes that are numbers need encoding='real'"
    )
