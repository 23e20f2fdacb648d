"""SciPy's LAPACK, called directly: its Python wrappers hold the GIL, and so keep threads waiting.

LAPACK takes every argument by address, and sees a C array's lower triangle as an upper one. Its
integers have 32 or 64 bits, depending on how SciPy was built. Each argument here gets 64 bits of
its own, which a little-endian machine reads as the same number at either width.
"""

import ctypes
import sys

import numpy as np
from numba.extending import get_cython_function_address

from ..runtime.types import Floats

if sys.byteorder != "little":
    raise ImportError("ga_elm's calls to LAPACK need a little-endian machine")

UPPER = ord("U")
_NON_UNIT = ord("N")


def routine_address(routine: str) -> int:
    return int(get_cython_function_address("scipy.linalg.cython_lapack", routine))


def _call(routine: str, *arguments: int | Floats) -> None:
    """Call a routine whose last argument, left out here, reports a failure."""
    status = np.zeros(1, np.int64)
    arrays = [np.array(given, np.int64) if isinstance(given, int) else given for given in arguments]
    addresses = [array.ctypes.data for array in (*arrays, status)]
    function = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * len(addresses))(routine_address(routine))
    function(*addresses)
    if status[0]:
        raise np.linalg.LinAlgError(f"the matrix is not positive definite ({routine} failed)")


class Cholesky:
    """The factor L of A = LLᵀ, where A is the leading `size` rows and columns of `matrix`.

    Only A's lower triangle is read, and L overwrites it. Raises `LinAlgError` unless A is positive
    definite.
    """

    def __init__(self, matrix: Floats, size: int) -> None:
        if matrix.dtype != np.float64 or not matrix.flags.carray or matrix.ndim != 2:
            raise ValueError("the matrix must be a writable, C-ordered table of float64")
        if not 0 < size <= min(matrix.shape):
            raise ValueError(f"a matrix of shape {matrix.shape} has no leading block of {size}")
        self._matrix = matrix
        self._size = int(size)
        self._stride = matrix.shape[1]
        _call("dpotrf", UPPER, self._size, matrix, self._stride)
        if not np.isfinite(self.pivots()).all():  # OpenBLAS lets NaN through.
            raise np.linalg.LinAlgError("the matrix is not finite")

    def pivots(self) -> Floats:
        """The squares of L's diagonal, whose product is the determinant."""
        return self._matrix.diagonal()[: self._size] ** 2

    def solve(self, B: Floats) -> Floats:
        """A⁻¹B, for a vector or a matrix B."""
        size = self._size
        if len(B) != size:
            raise ValueError(f"B must have {size} rows, got {len(B)}")
        solved = np.array(B, np.float64, order="F")
        _call("dpotrs", UPPER, size, B.size // size, self._matrix, self._stride, solved, size)
        return solved

    def inverse_factor(self) -> Floats:
        """L⁻¹."""
        size = self._size
        inverse = np.zeros((size, size))
        # Several times as fast as `np.tril`. It reports no failure, and ignores that argument.
        _call("dlacpy", UPPER, size, size, self._matrix, self._stride, inverse, size)
        _call("dtrtri", UPPER, _NON_UNIT, size, inverse, size)
        return inverse

    def inverse_diagonal(self) -> Floats:
        """The diagonal of A⁻¹, which is the column sums of the squares of L⁻¹."""
        inverse = self.inverse_factor()
        diagonal: Floats = np.einsum("ij,ij->j", inverse, inverse)
        return diagonal
