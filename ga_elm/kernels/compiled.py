"""The Numba settings that all kernels share."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

# Not the whole of fastmath: it would assume that NaN and infinity never occur.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}

# Numba drops a cached kernel when its own file changes, but not when a function that it calls
# does. Naming the cache after the files that hold such functions covers both.
_CALLED = [Path(__file__).with_name(f"{name}.py") for name in ("simd", "gram", "lbfgs")]
_REVISION = hashlib.sha256(b"".join(map(Path.read_bytes, _CALLED))).hexdigest()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a serial function that Python calls and that releases the GIL."""
    function.__qualname__ += f"_{_REVISION[:8]}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    return compiled


def step(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, and that allocates nothing."""
    return numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a scalar function into its caller's loop, so that the loop vectorises."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
