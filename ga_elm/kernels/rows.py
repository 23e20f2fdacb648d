"""A table laid out for the kernels: transposed, in blocks that fit the cache."""

from typing import NamedTuple

import numpy as np

from .simd import STRIP, aligned_zeros


class Rows(NamedTuple):
    """Arrays of shape (blocks, columns, block width), zero past the last row."""

    inputs: np.ndarray  # The features, then ones for the bias.
    targets: np.ndarray
    roots: np.ndarray  # Square roots of the row weights; no column if rows are unweighted.
    n_rows: int
    sizes: np.ndarray  # The weighted norm of each input, which bounds rounding errors.

    @classmethod
    def pack(
        cls, X: np.ndarray, Y: np.ndarray | None = None, weights: np.ndarray | None = None
    ) -> "Rows":
        n = len(X)
        # Short blocks cost overhead, and the last block's padding costs as much as real rows.
        width = min(range(STRIP, 10 * STRIP, STRIP), key=lambda w: -(-n // w) * (w + STRIP))
        roots = X[:, :0] if weights is None else np.sqrt(weights)[:, None]
        inputs = _blocked(width, X, np.broadcast_to(1.0, (n, 1)))
        targets = _blocked(width, X[:, :0] if Y is None else Y)
        rows = cls(inputs, targets, _blocked(width, roots), n, np.empty(0))
        if Y is None:
            return rows
        scale = [rows.roots] * 2 * (weights is not None)
        squares = np.einsum("bkr,bkr" + ",bjr" * len(scale) + "->k", inputs, inputs, *scale)
        return rows._replace(sizes=np.sqrt(squares))

    @property
    def width(self) -> int:
        return self.inputs.shape[2]

    @property
    def n_outputs(self) -> int:
        return self.targets.shape[1]

    @property
    def Y(self) -> np.ndarray:
        return self.unblock(self.targets)

    @property
    def weights(self) -> np.ndarray:
        return self.unblock(self.roots)[:, 0] ** 2 if self.roots.size else np.ones(self.n_rows)

    def unblock(self, blocks: np.ndarray) -> np.ndarray:
        """Turn a blocked array back into one of shape (rows, columns)."""
        return blocks.transpose(0, 2, 1).reshape(len(blocks) * self.width, -1)[: self.n_rows]

    def block(self, table: np.ndarray) -> np.ndarray:
        return _blocked(self.width, table)

    def with_targets(self, Y: np.ndarray, weights: np.ndarray) -> "Rows":
        return self._replace(targets=self.block(Y), roots=self.block(np.sqrt(weights)[:, None]))

    def parts(self, blocks: int) -> list["Rows"]:
        """Views of so many blocks each."""
        parts = []
        for start in range(0, len(self.inputs), blocks):
            inputs, targets, roots = (array[start : start + blocks] for array in self[:3])
            n_rows = min(blocks * self.width, self.n_rows - start * self.width)
            parts.append(Rows(inputs, targets, roots, n_rows, self.sizes))
        return parts

    def single_precision(self) -> "Rows":
        inputs, targets, roots = (aligned_zeros(array.shape, np.float32) for array in self[:3])
        with np.errstate(over="ignore"):  # The error estimate then asks for double precision.
            inputs[:], targets[:], roots[:] = self[:3]
        return Rows(inputs, targets, roots, self.n_rows, self.sizes)


def _blocked(width: int, *tables: np.ndarray) -> np.ndarray:
    full, rest = divmod(len(tables[0]), width)
    edges = np.cumsum([0, *(table.shape[1] for table in tables)])
    blocks = aligned_zeros((full + bool(rest), edges[-1], width), np.float64)
    for table, start, stop in zip(tables, edges, edges[1:], strict=False):
        whole = table[: full * width].reshape(full, width, stop - start)
        blocks[:full, start:stop] = whole.transpose(0, 2, 1)
        blocks[full:, start:stop, :rest] = table[full * width :].T
    return blocks
