"""A table laid out for the kernels: transposed, in blocks that fit the cache."""

import math
from typing import NamedTuple

import numpy as np

from ..runtime.types import Floats
from .tiles import STRIP, aligned_zeros

_WIDEST = 576  # Wider blocks of hidden values would leave the cache.
_BLOCK_OVERHEAD = 64  # Starting and ending a block takes about as long as so many rows.
_USUAL_UNIT = 64  # A multiple of every processor's `STRIP`, so that any can take over packed rows.


class Rows(NamedTuple):
    """Arrays of shape (blocks, columns, block width), zero past the last row."""

    inputs: Floats  # The features, then ones for the bias.
    targets: Floats
    root_weights: Floats  # No column if rows are unweighted.
    n_rows: int
    input_norms: Floats  # Weighted. They bound rounding errors, and come only with targets.

    @classmethod
    def pack(
        cls,
        X: Floats,
        Y: Floats | None = None,
        weights: Floats | None = None,
        width: int | None = None,
    ) -> "Rows":
        """Copy the rows into float64 blocks, whose width is by default the quickest for them."""
        n_rows = len(X)
        width = width or parts_width([n_rows], _USUAL_UNIT)
        no_columns = X[:, :0]
        inputs = blocked(width, X, np.broadcast_to(1.0, (n_rows, 1)))
        targets = blocked(width, no_columns if Y is None else Y)
        roots = blocked(width, no_columns if weights is None else np.sqrt(weights)[:, None])
        if Y is None:
            squares = np.zeros(inputs.shape[1])
        elif weights is None:
            squares = np.einsum("bkr,bkr->k", inputs, inputs)
        else:
            squares = np.einsum("bkr,bkr,bjr,bjr->k", inputs, inputs, roots, roots)
        return cls(inputs, targets, roots, n_rows, np.sqrt(squares))

    @property
    def width(self) -> int:
        return int(self.inputs.shape[2])

    @property
    def n_outputs(self) -> int:
        return int(self.targets.shape[1])

    @property
    def precision(self) -> type[np.floating]:
        return self.inputs.dtype.type

    @property
    def X(self) -> Floats:
        return self.unblock(self.inputs[:, :-1])

    @property
    def Y(self) -> Floats:
        return self.unblock(self.targets)

    @property
    def weights(self) -> Floats:
        if self.root_weights.size == 0:
            return np.ones(self.n_rows)
        return self.unblock(self.root_weights)[:, 0] ** 2

    def check_neurons(self, shape: tuple[int, ...]) -> None:
        """Refuse a W of this shape unless kernels can apply it to these rows."""
        if self.width % STRIP:
            raise ValueError(f"this processor needs blocks of a multiple of {STRIP} rows")
        inputs = self.inputs.shape[1]
        if len(shape) != 2 or shape[1] != inputs:
            raise ValueError(f"W must have shape (neurons, {inputs}), got {shape}")

    def unblock(self, blocks: Floats) -> Floats:
        """Turn a blocked array back into one of shape (rows, columns)."""
        table = blocks.transpose(0, 2, 1).reshape(len(blocks) * self.width, blocks.shape[1])
        return table[: self.n_rows]

    def block(self, table: Floats) -> Floats:
        """Lay out further columns of the same rows."""
        if len(table) != self.n_rows:
            raise ValueError(f"expected {self.n_rows} rows, got {len(table)}")
        return blocked(self.width, table)

    def with_targets(self, Y: Floats, weights: Floats) -> "Rows":
        roots = np.sqrt(weights)[:, None]
        return self._replace(targets=self.block(Y), root_weights=self.block(roots))

    def inputs_only(self) -> "Rows":
        no_columns = self.targets[:, :0].copy()
        return self._replace(targets=no_columns, root_weights=no_columns)

    def parts(self, blocks: int) -> list["Rows"]:
        """Views of so many blocks each."""
        parts = []
        for start in range(0, len(self.inputs), blocks):
            part = slice(start, start + blocks)
            n_rows = min(blocks * self.width, self.n_rows - start * self.width)
            arrays = self.inputs[part], self.targets[part], self.root_weights[part]
            parts.append(Rows(*arrays, n_rows, self.input_norms))
        return parts

    def single_precision(self) -> "Rows":
        return self._replace(
            inputs=_single(self.inputs),
            targets=_single(self.targets),
            root_weights=_single(self.root_weights),
        )


def parts_width(row_counts: list[int], unit: int = STRIP) -> int:
    """The quickest multiple of `unit` for tables of these lengths, each starting a new block."""

    def cost(width: int) -> int:
        # The last block's padding costs as much as real rows.
        blocks = sum(math.ceil(count / width) for count in row_counts)
        return blocks * (width + _BLOCK_OVERHEAD)

    return min(range(unit, _WIDEST + 1, unit), key=cost)


def _single(array: Floats) -> Floats:
    copy = aligned_zeros(array.shape, np.float32)
    with np.errstate(over="ignore"):  # The error estimate then asks for double precision.
        copy[:] = array
    return copy


def blocked(width: int, *tables: Floats) -> Floats:
    """The tables side by side, in blocks."""
    n_rows = len(tables[0])
    full_blocks, last_rows = divmod(n_rows, width)
    columns = sum(table.shape[1] for table in tables)
    blocks = aligned_zeros((math.ceil(n_rows / width), columns, width), np.float64)
    start = 0
    for table in tables:
        stop = start + table.shape[1]
        full = table[: full_blocks * width].reshape(full_blocks, width, table.shape[1])
        blocks[:full_blocks, start:stop] = full.transpose(0, 2, 1)
        blocks[full_blocks:, start:stop, :last_rows] = table[full_blocks * width :].T
        start = stop
    return blocks
