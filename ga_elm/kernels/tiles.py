"""Register-tiled matrix products, after Goto and van de Geijn (2008) but without packing.

At an ELM's sizes BLAS spends most of its time repacking operands. These tiles read them where
they lie. Arrays are C-ordered, and the long axis is a multiple of `STRIP`.
"""

import math
from collections.abc import Callable

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numpy.typing import DTypeLike

from ..runtime.types import Floats, Indices, Mask
from .compiled import reduction, step
from .intrinsics import Context, Definition, Signature, Values, intrinsic


def _has_avx512() -> bool:
    """Whether Numba's target has it: this processor, unless NUMBA_CPU_FEATURES says otherwise."""
    features = numba.config.CPU_FEATURES
    if features is None:
        return bool(binding.get_host_cpu_features().get("avx512f", False))
    return "+avx512f" in features


VECTOR_BYTES = 64 if _has_avx512() else 32
TILE = 4  # Rows of a tile.
TILE_COLUMNS = VECTOR_BYTES // 16  # Its columns: as many as leave half of the registers free.
_TILE_BYTES = TILE_COLUMNS * VECTOR_BYTES
_PANEL = 64  # Rows that stay in the L2 cache while all others stream past.
STRIP = _TILE_BYTES // 4  # The float32 numbers in a tile's row.
_CACHE_LINE = 64  # Bytes.

_LEFT, _RIGHT, _OUT, _PICKS = range(4)  # A tile's arrays.


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Floats:
    """Like `np.zeros`, but starting on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(shape)


def padded_zeros(rows: int, columns: int) -> Floats:
    """A float64 matrix that `add_dots` can add to: at least this large, in whole tiles."""
    return np.zeros((rows + -rows % TILE, columns + -columns % TILE))


class _Tile:
    """Emits LLVM code for `TILE × TILE_COLUMNS` vector accumulators."""

    def __init__(
        self, context: Context, builder: ir.IRBuilder, signature: Signature, args: Values
    ) -> None:
        self.builder = builder
        self.arrays = [
            cgutils.create_struct_proxy(kind)(context, builder, value)
            for kind, value in zip(signature.args, args, strict=True)
            if isinstance(kind, types.Array)
        ]
        dtype = signature.args[_LEFT].dtype
        self.lanes = VECTOR_BYTES * 8 // dtype.bitwidth
        self.vector = ir.VectorType(context.get_value_type(dtype), self.lanes)
        self.zero = self.vector(None)

    def size(self, array: int, axis: int) -> ir.Value:
        return self.builder.extract_value(self.arrays[array].shape, axis)

    def row(self, array: int, number: ir.Value) -> ir.Value:
        start = self.builder.mul(number, self.size(array, 1))
        return self.builder.gep(self.arrays[array].data, [start])

    def rows(self, array: int, top: ir.Value, count: int, picked: bool = False) -> Values:
        """Point at `count` rows, or at those that are picked. The last stands in past the end."""
        builder = self.builder
        last = builder.sub(self.size(_PICKS if picked else array, 0), top.type(1))
        pointers = []
        for offset in range(count):
            number = builder.add(top, top.type(offset))
            number = builder.select(builder.icmp_signed("<", number, last), number, last)
            if picked:
                number = builder.load(builder.gep(self.arrays[_PICKS].data, [number]))
            pointers.append(self.row(array, number))
        return pointers

    def at(self, row: ir.Value, column: ir.Value, vectors: int = 0) -> ir.Value:
        """Point at the vector that lies so many `vectors` after a row's column."""
        column = self.builder.add(column, column.type(vectors * self.lanes))
        return self.builder.bitcast(self.builder.gep(row, [column]), self.vector.as_pointer())

    def load(self, row: ir.Value, column: ir.Value, vectors: int = 0) -> ir.Value:
        return self.builder.load(self.at(row, column, vectors), align=1, typ=self.vector)

    def shuffle(self, left: ir.Value, right: ir.Value, lanes: list[int]) -> ir.Value:
        mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
        return self.builder.shuffle_vector(left, right, mask)

    def broadcast(self, row: ir.Value, column: ir.Value) -> ir.Value:
        value = self.builder.load(self.builder.gep(row, [column]))
        vector = self.builder.insert_element(self.zero, value, ir.IntType(32)(0))
        return self.shuffle(vector, vector, [0] * self.lanes)

    def accumulate(
        self, stop: ir.Value, stride: int, operands: Callable[[ir.Value], tuple[Values, Values]]
    ) -> list[list[ir.Value]]:
        """Sum the outer products of `operands(k)` for k in `range(0, stop, stride)`."""
        builder = self.builder
        fuse = ["contract"]
        sums = [
            [cgutils.alloca_once_value(builder, self.zero) for _ in range(TILE_COLUMNS)]
            for _ in range(TILE)
        ]
        with cgutils.for_range_slice(builder, stop.type(0), stop, stop.type(stride)) as (k, _):
            lefts, rights = operands(k)
            for left, row in zip(lefts, sums, strict=True):
                for right, total in zip(rights, row, strict=True):
                    product = builder.fmul(left, right, flags=fuse)
                    builder.store(builder.fadd(builder.load(total), product, flags=fuse), total)
        return [[builder.load(total) for total in row] for row in sums]

    def sum_lanes(self, vectors: Values) -> ir.Value:
        """Return a vector of each vector's total, adding neighbouring lanes in pairs."""
        while len(vectors) > 1 or vectors[0].type.count > TILE_COLUMNS:
            lanes = vectors[0].type.count * min(2, len(vectors))
            even = list(range(0, lanes, 2))
            odd = list(range(1, lanes, 2))
            vectors = [
                self.builder.fadd(self.shuffle(left, right, even), self.shuffle(left, right, odd))
                for left, right in zip(vectors[::2], vectors[1::2] or vectors, strict=True)
            ]
        return vectors[0]


def _require_c_order(dtype: types.Float, *arrays: types.Array) -> None:
    if any(array.layout != "C" or array.dtype != dtype for array in arrays):
        raise numba.TypingError(f"a tile needs C-ordered arrays of {dtype}, got {arrays}")


@intrinsic
def _product_tile(
    _: Context, A: types.Array, B: types.Array, out: types.Array, i: types.Integer, j: types.Integer
) -> Definition:
    """Set the tile of `out = A @ B` whose corner is (i, j). B's height is the inner length."""

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, args: Values) -> None:
        tile = _Tile(context, builder, signature, args)
        *_, top, column = args
        lefts = tile.rows(_LEFT, top, TILE)

        def operands(k: ir.Value) -> tuple[Values, Values]:
            right = tile.row(_RIGHT, k)
            rights = [tile.load(right, column, vector) for vector in range(TILE_COLUMNS)]
            return [tile.broadcast(row, k) for row in lefts], rights

        sums = tile.accumulate(tile.size(_RIGHT, 0), 1, operands)
        for row, totals in zip(tile.rows(_OUT, top, TILE), sums, strict=True):
            for vector, total in enumerate(totals):
                builder.store(total, tile.at(row, column, vector), align=1)

    _require_c_order(A.dtype, A, B, out)
    return types.void(A, B, out, types.intp, types.intp), emit


@intrinsic
def _dot_tile(
    _: Context,
    A: types.Array,
    B: types.Array,
    out: types.Array,
    picks: types.Array | types.NoneType,
    i: types.Integer,
    j: types.Integer,
    height: types.IntegerLiteral,
    lower: types.BooleanLiteral,
) -> Definition:
    """Add the tile of `A @ B.T` whose corner is (i, j).

    Products outside its first `height` rows, or its `lower` triangle, are compiled away.
    """

    def emit(context: Context, builder: ir.IRBuilder, signature: Signature, args: Values) -> None:
        tile = _Tile(context, builder, signature, args)
        *_, top, column, _, _ = args
        picked = isinstance(picks, types.Array)
        lefts = tile.rows(_LEFT, top, TILE, picked)
        rights = tile.rows(_RIGHT, column, TILE_COLUMNS, picked)

        def operands(k: ir.Value) -> tuple[Values, Values]:
            return [tile.load(row, k) for row in lefts], [tile.load(row, k) for row in rights]

        sums = tile.accumulate(tile.size(_LEFT, 1), tile.lanes, operands)
        doubles = ir.VectorType(ir.DoubleType(), TILE_COLUMNS)
        for number, row in enumerate(tile.rows(_OUT, top, height.literal_value)):
            kept = sums[number][: number + 1] if lower.literal_value else sums[number]
            totals = tile.sum_lanes(kept + [tile.zero] * (TILE_COLUMNS - len(kept)))
            if totals.type != doubles:
                totals = builder.fpext(totals, doubles)
            place = builder.bitcast(builder.gep(row, [column]), doubles.as_pointer())
            before = builder.load(place, align=1, typ=doubles)
            builder.store(builder.fadd(before, totals), place, align=1)

    _require_c_order(A.dtype, A, B)
    _require_c_order(types.float64, out)
    return types.void(A, B, out, picks, types.intp, types.intp, height, lower), emit


@step
def multiply(A: Floats, B: Floats, out: Floats) -> None:
    """Set `out = A[:, :len(B)] @ B`, where B has the long axis last."""
    for j in range(0, B.shape[1], _TILE_BYTES // B.itemsize):
        for i in range(0, len(A), TILE):
            _product_tile(A, B, out, i, j)


@step
def add_dots(
    A: Floats,
    B: Floats,
    out: Floats,
    lower: bool,
    picks: Indices | None = None,
    wanted: Mask | None = None,
) -> None:
    """Add `A @ B.T`, or only its lower triangle, to a matrix from `padded_zeros`.

    With `picks` it is `A[picks] @ B[picks].T`. `wanted` says for each tile whether to add it.
    """
    height = len(A) if picks is None else len(picks)
    width = len(B) if picks is None else len(picks)
    for panel in range(0, width, _PANEL):
        for i in range(panel if lower else 0, height, TILE):
            stop = i + TILE if lower else width
            for j in range(panel, min(panel + _PANEL, stop), TILE_COLUMNS):
                if wanted is not None and not wanted[i // TILE, j // TILE_COLUMNS]:
                    continue
                if height - i <= 2:  # Often just the targets, after a round number of neurons.
                    _dot_tile(A, B, out, picks, i, j, 2, False)
                elif lower and i == j:
                    _dot_tile(A, B, out, picks, i, j, TILE, True)
                else:
                    _dot_tile(A, B, out, picks, i, j, TILE, False)


@reduction
def dot(a: Floats, b: Floats) -> float:
    """The dot product of a with as many entries of b."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@step
def clear(matrix: Floats) -> None:
    """`matrix[:] = 0`, which Numba is slow to compile."""
    for i in range(matrix.shape[0]):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0
