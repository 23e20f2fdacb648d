"""The loops over bit strings, which hold one byte per bit: coding, crossing and flipping genes.

Indices are unsigned where speed matters, which spares Numba's test for negative ones.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from ..runtime.types import Floats, Indices
from .compiled import allocating_kernel, inlined, kernel
from .draws import below, gap, happens, random_word

Bits: TypeAlias = NDArray[np.uint8]

MOST_BITS = 32  # In a gene.
_WORD = 64  # Bits.
_BYTE_LIMIT = 255


@kernel
def read_levels(packed: Bits, bits: int, gray: bool, levels: Indices) -> None:
    """Fill `levels` with the integer of each gene, from bits packed least significant first."""
    pending = 0  # Bits that are read but not yet used.
    held = 0  # Their number.
    byte = uint64(0)
    for gene in range(len(levels)):
        while held < bits:
            pending |= int(packed[byte]) << held
            byte += uint64(1)
            held += 8
        level = pending & ((1 << bits) - 1)
        pending >>= bits
        held -= bits
        if gray:  # Each plain bit is the parity of the Gray bits from there up.
            for shift in (1, 2, 4, 8, 16):
                level ^= level >> shift
        levels[gene] = level


@allocating_kernel
def scale_levels(levels: Indices, lower: Floats, step: Floats, upper: Floats) -> Floats:
    """`lower + levels × step` for each row of levels. Rounding never passes `upper`."""
    values = np.empty(levels.shape)
    for row in range(levels.shape[0]):
        for gene in range(levels.shape[1]):
            value = lower[gene] + levels[row, gene] * step[gene]
            values[row, gene] = value if value < upper[gene] else upper[gene]
    return values


@kernel
def flip_bits(chromosome: Bits, bits: int, rate: float, seed: int) -> None:
    """Flip one bit in each gene with probability `rate`, jumping from one such gene to the next."""
    if not 0 <= rate <= 1:
        raise ValueError("indpb must be from 0 to 1")
    if rate == 0:
        return
    genes = len(chromosome) // bits
    log_of_miss = math.log1p(-rate)
    gene = -1.0
    for index in range(genes):
        word = random_word(seed, index)
        gene += gap(word, log_of_miss)
        if gene >= genes:
            break
        chromosome[uint64(gene * bits) + below(word, bits)] ^= 1


@allocating_kernel
def swap_tails(first: Bits, second: Bits, bits: int, rate: float, seed: int) -> None:
    """With probability `rate`, cut each gene at a point of its own, and swap the bits after it.

    The bits to swap are marked first and swapped afterwards, so that no branch depends on a
    random number, and both loops run on vectors.
    """
    if len(first) != len(second) or not (1 <= bits <= MOST_BITS and 0 <= rate <= 1):
        raise ValueError("parents must be equally long, bits from 1 to 32 and indpb from 0 to 1")
    tails = np.empty(len(first) // bits, uint64)
    first_cut = uint64(1 if bits > 1 else 0)  # A one-bit gene is swapped whole.
    for gene in range(len(tails)):
        word = random_word(seed, gene)
        cut = first_cut + below(word, bits - 1)
        tail = (uint64(1) << uint64(bits)) - (uint64(1) << cut)
        tails[gene] = tail if happens(word, rate) else uint64(0)

    whole_words = len(first) // _WORD
    marks = np.empty(whole_words + 1, uint64)  # A bit for each bit of the parents.
    _concatenate(tails, bits, marks)
    for index in range(whole_words):
        _swap_marked(first, second, uint64(_WORD * index), _WORD, marks[index])
    _swap_marked(first, second, uint64(_WORD * whole_words), len(first) % _WORD, marks[-1])


@inlined
def _concatenate(pieces: NDArray[uint64], bits: int, words: NDArray[uint64]) -> None:
    """Write the lowest `bits` bits of each piece into `words`, one after another."""
    pending = uint64(0)
    held = 0
    index = uint64(0)
    words[-1] = 0
    for piece in pieces:
        pending |= piece << uint64(held)
        held += bits
        if held >= _WORD:
            words[index] = pending
            index += uint64(1)
            held -= _WORD
            pending = piece >> uint64(bits - held)
    words[index] = pending


@inlined
def _swap_marked(first: Bits, second: Bits, start: uint64, count: int, marks: uint64) -> None:
    for offset in range(uint64(count)):
        bit = start + offset
        difference = (first[bit] ^ second[bit]) & np.uint8(marks >> offset & uint64(1))
        first[bit] ^= difference
        second[bit] ^= difference


@allocating_kernel
def share_of_differing_bits(population: Bits) -> float:
    """The mean Hamming distance between two rows, as a share of their length."""
    size, length = population.shape
    ones = np.zeros(length, np.int64)
    for start in range(0, size, _BYTE_LIMIT):  # Counting in bytes fills a vector best.
        counts = np.zeros(length, np.uint8)
        for row in range(start, min(start + _BYTE_LIMIT, size)):
            for bit in range(length):
                counts[bit] += population[row, bit]
        for bit in range(length):
            ones[bit] += counts[bit]
    differing_pairs = 0
    for bit in range(length):
        differing_pairs += ones[bit] * (size - ones[bit])
    return float(2 * differing_pairs / (max(size * (size - 1), 1) * length))
