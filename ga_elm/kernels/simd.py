"""Register-tiled matrix products and other primitives for Numba kernels.

At an ELM's sizes BLAS spends most of its time repacking operands. These tiles read them where
they lie. Arrays are C-ordered, and the long axis is a multiple of `STRIP`.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils, errors
from numba.extending import get_cython_function_address, intrinsic

from .compiled import step

_AVX512 = binding.get_host_cpu_features().get("avx512f", False)
_VECTOR_BYTES = 64 if _AVX512 else 32
TILE = 4  # Rows of a tile.
_WIDTH = 4 if _AVX512 else 2  # Its columns: as many as leave half of the registers free.
_TILE_BYTES = _WIDTH * _VECTOR_BYTES
_PANEL = 64  # Rows that stay in the L2 cache while all others stream past.
STRIP = 64


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """Like `np.zeros`, but starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)


class _Tile:
    """Emits LLVM code for `TILE × _WIDTH` vector accumulators."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder = builder
        self.arrays = [
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:3], args[:3], strict=True)
        ]
        dtype = signature.args[0].dtype
        self.lanes = _VECTOR_BYTES * 8 // dtype.bitwidth
        self.vector = ir.VectorType(context.get_value_type(dtype), self.lanes)

    def size(self, array: int, axis: int) -> Any:
        return self.builder.extract_value(self.arrays[array].shape, axis)

    def rows(self, array: int, first: Any, count: int) -> list[Any]:
        """Point at `count` rows. The last row stands in for any past the end."""
        build, pointers = self.builder, []
        last = build.sub(self.size(array, 0), first.type(1))
        for offset in range(count):
            row = build.add(first, first.type(offset))
            row = build.select(build.icmp_signed("<", row, last), row, last)
            start = build.mul(row, self.size(array, 1))
            pointers.append(build.gep(self.arrays[array].data, [start]))
        return pointers

    def at(self, row: Any, column: Any, vectors: int = 0) -> Any:
        column = self.builder.add(column, column.type(vectors * self.lanes))
        return self.builder.bitcast(self.builder.gep(row, [column]), self.vector.as_pointer())

    def load(self, row: Any, column: Any, vectors: int = 0) -> Any:
        return self.builder.load(self.at(row, column, vectors), align=1, typ=self.vector)

    def shuffle(self, left: Any, right: Any, lanes: list[int]) -> Any:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
        return self.builder.shuffle_vector(left, right, mask)

    def broadcast(self, row: Any, column: Any) -> Any:
        value = self.builder.load(self.builder.gep(row, [column]))
        first = self.builder.insert_element(self.vector(None), value, ir.IntType(32)(0))
        return self.shuffle(first, first, [0] * self.lanes)

    def accumulate(self, stop: Any, stride: int, operands: Callable[[Any], Any]) -> list[list[Any]]:
        """Sum the outer products of `operands(k)` for k in `range(0, stop, stride)`."""
        build, fuse = self.builder, ["contract"]
        sums = [
            [cgutils.alloca_once_value(build, self.vector(None)) for _ in range(_WIDTH)]
            for _ in range(TILE)
        ]
        with cgutils.for_range_slice(build, stop.type(0), stop, stop.type(stride)) as (k, _):
            lefts, rights = operands(k)
            for left, row in zip(lefts, sums, strict=True):
                for right, total in zip(rights, row, strict=True):
                    product = build.fmul(left, right, flags=fuse)
                    build.store(build.fadd(build.load(total), product, flags=fuse), total)
        return [[build.load(total) for total in row] for row in sums]

    def sum_lanes(self, vectors: list[Any]) -> Any:
        """Return a vector of each vector's total, adding neighbouring lanes in pairs."""
        while len(vectors) > 1 or vectors[0].type.count > _WIDTH:
            lanes = vectors[0].type.count * min(2, len(vectors))
            even, odd = list(range(0, lanes, 2)), list(range(1, lanes, 2))
            vectors = [
                self.builder.fadd(self.shuffle(left, right, even), self.shuffle(left, right, odd))
                for left, right in zip(vectors[::2], vectors[1::2] or vectors, strict=True)
            ]
        return vectors[0]


def _require_c_order(dtype: Any, *arrays: Any) -> None:
    if any(array.layout != "C" or array.dtype != dtype for array in arrays):
        raise errors.TypingError(f"a tile needs C-ordered arrays of {dtype}, got {arrays}")


@intrinsic
def _product_tile(_: Any, A: Any, B: Any, out: Any, i: Any, j: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        tile, (i, j) = _Tile(context, builder, signature, args), args[3:]
        lefts = tile.rows(0, i, TILE)

        def operands(k: Any) -> Any:
            right = builder.gep(tile.arrays[1].data, [builder.mul(k, tile.size(1, 1))])
            rights = [tile.load(right, j, vector) for vector in range(_WIDTH)]
            return [tile.broadcast(row, k) for row in lefts], rights

        sums = tile.accumulate(tile.size(0, 1), 1, operands)
        for row, totals in zip(tile.rows(2, i, TILE), sums, strict=True):
            for vector, total in enumerate(totals):
                builder.store(total, tile.at(row, j, vector), align=1)

    _require_c_order(A.dtype, A, B, out)
    return types.void(A, B, out, types.intp, types.intp), emit


@intrinsic(prefer_literal=True)
def _dot_tile(_: Any, A: Any, B: Any, out: Any, i: Any, j: Any, height: Any, lower: Any) -> Any:
    """Products outside the first `height` rows, or the `lower` triangle, are compiled away."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        tile, (i, j) = _Tile(context, builder, signature, args), args[3:5]
        sides = tile.rows(0, i, TILE), tile.rows(1, j, _WIDTH)
        sums = tile.accumulate(
            tile.size(0, 1), tile.lanes, lambda k: [[tile.load(r, k) for r in s] for s in sides]
        )
        doubles = ir.VectorType(ir.DoubleType(), _WIDTH)
        for number, row in enumerate(tile.rows(2, i, height.literal_value)):
            kept = sums[number][: number + 1 if lower.literal_value else None]
            totals = tile.sum_lanes(kept + [tile.vector(None)] * (_WIDTH - len(kept)))
            totals = totals if totals.type == doubles else builder.fpext(totals, doubles)
            place = builder.bitcast(builder.gep(row, [j]), doubles.as_pointer())
            before = builder.load(place, align=1, typ=doubles)
            builder.store(builder.fadd(before, totals), place, align=1)

    _require_c_order(A.dtype, A, B)
    _require_c_order(types.float64, out)
    return types.void(A, B, out, types.intp, types.intp, height, lower), emit


@step
def multiply(A: np.ndarray, B: np.ndarray, out: np.ndarray) -> None:
    """Set `out = A @ B`, where B has the long axis last."""
    for j in range(0, B.shape[1], _TILE_BYTES // B.itemsize):
        for i in range(0, len(A), TILE):
            _product_tile(A, B, out, i, j)


@step
def add_dots(A: np.ndarray, B: np.ndarray, out: np.ndarray, lower: bool) -> None:
    """Add `A @ B.T`, or only its lower triangle, to a float64 `out` padded to whole tiles."""
    for panel in range(0, len(B), _PANEL):
        for i in range(panel if lower else 0, len(A), TILE):
            for j in range(panel, min(panel + _PANEL, i + TILE if lower else len(B)), _WIDTH):
                if len(A) - i <= 2:  # Often just the targets, after a round number of neurons.
                    _dot_tile(A, B, out, i, j, 2, False)
                elif lower and i == j:
                    _dot_tile(A, B, out, i, j, 4, True)
                else:
                    _dot_tile(A, B, out, i, j, 4, False)


@intrinsic
def polynomial(_: Any, x: Any, coefficients: Any) -> Any:
    """Evaluate a tuple of coefficients, lowest first, unrolled and in x's precision."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def horner(terms: list[Any], at: Any) -> Any:
            if len(terms) == 1:
                return terms[0]
            product = builder.fmul(horner(terms[1:], at), at, flags=["contract"])
            return builder.fadd(product, terms[0], flags=["contract"])

        given = cgutils.unpack_tuple(builder, args[1])
        terms = [context.cast(builder, term, coefficients.dtype, x) for term in given]
        if len(terms) < 8:
            return horner(terms, args[0])
        square = builder.fmul(args[0], args[0])  # Even and odd terms: two chains, half as long.
        return horner([horner(terms[::2], square), horner(terms[1::2], square)], args[0])

    return x(x, coefficients), emit


@njit(fastmath={"reassoc", "contract"}, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


def _integer_like(real: Any) -> Any:
    return types.int32 if real == types.float32 else types.int64


@intrinsic
def to_bits(_: Any, x: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], context.get_value_type(signature.return_type))

    return _integer_like(x)(x), emit


@intrinsic
def from_bits(_: Any, bits: Any, like: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.bitcast(args[0], args[1].type)

    return like(_integer_like(like), like), emit


@intrinsic
def take_ticket(_: Any, counter: Any) -> Any:
    """Return `counter[0]` and add one to it, atomically, so that threads can share out work."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", data, context.get_constant(counter.dtype, 1), "monotonic")

    return counter.dtype(counter), emit


def _lapack(name: str, arguments: int) -> Any:
    """Bind a routine by symbol: a kernel that holds a raw address cannot be cached."""
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    binding.add_symbol(f"ga_elm_{name}", address)
    return types.ExternalFunction(f"ga_elm_{name}", types.void(*[types.uintp] * arguments))


dpotrf = _lapack("dpotrf", 5)
dpotri = _lapack("dpotri", 5)
dtrtri = _lapack("dtrtri", 6)
