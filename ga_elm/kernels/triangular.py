"""Cholesky factors inside kernels. Each step works in place on a leading lower triangle."""

from llvmlite import binding
from numba import types

from ..runtime.types import Floats
from .compiled import step
from .intrinsics import by_reference
from .lapack import UPPER, routine_address
from .tiles import dot

_INTEGER = types.CPointer(types.int64)


def _bind(routine: str) -> types.ExternalFunction:
    """Bind a routine by symbol: a kernel that holds a raw address cannot be cached."""
    symbol = f"ga_elm_{routine}"
    binding.add_symbol(symbol, routine_address(routine))
    triangle = size = stride = status = _INTEGER
    return types.ExternalFunction(symbol, types.void(triangle, size, types.uintp, stride, status))


_dpotrf = _bind("dpotrf")
_dpotri = _bind("dpotri")


@step
def cholesky(A: Floats, size: int) -> bool:
    """Replace A by the L of A = LLᵀ. False unless A is positive definite."""
    status = by_reference(0)
    stride = by_reference(A.shape[1])
    _dpotrf(by_reference(UPPER), by_reference(size), A.ctypes.data, stride, status)
    return not status[0]


@step
def invert(L: Floats, size: int) -> None:
    """Replace the factor of A by A⁻¹."""
    stride = by_reference(L.shape[1])
    _dpotri(by_reference(UPPER), by_reference(size), L.ctypes.data, stride, by_reference(0))


@step
def invert_factor(L: Floats, size: int) -> None:
    """Replace L by L⁻¹, row by row, each from the rows above it."""
    for i in range(size):
        row = L[i]
        inverse = 1 / row[i]
        for k in range(i):
            factor = -inverse * row[k]
            above = L[k]
            row[k] = 0.0
            for j in range(k + 1):
                row[j] += factor * above[j]
        row[i] = inverse


@step
def substitute(L: Floats, size: int, B: Floats) -> None:
    """Replace each row b of B by A⁻¹b. At these sizes LAPACK's set-up outweighs the work."""
    for i in range(size):
        inverse = 1 / L[i, i]
        for b in range(len(B)):
            B[b, i] = (B[b, i] - dot(L[i, :i], B[b])) * inverse
    for i in range(size - 1, -1, -1):
        inverse = 1 / L[i, i]
        for b in range(len(B)):
            solved = B[b, i] * inverse
            B[b, i] = solved
            for j in range(i):
                B[b, j] -= solved * L[i, j]
