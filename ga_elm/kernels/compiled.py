"""The Numba settings that all kernels share, and their cache."""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import ParamSpec, TypeVar

import numba

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Compiled = TypeVar("Compiled")

# Not the whole of fastmath: it would assume that NaN and infinity never occur.
# Without Numba's runtime, code makes no arrays and counts no references to them. It then compiles
# sooner, and threads do not contend for the counts.
_OPTIONS = {"error_model": "numpy", "fastmath": {"contract", "nsz"}, "_nrt": False}
# Wrappers that nothing calls would take as long to compile as the function itself.
_NO_C_WRAPPER = {**_OPTIONS, "no_cfunc_wrapper": True}
_NO_WRAPPERS = {**_NO_C_WRAPPER, "no_cpython_wrapper": True}

_SIBLING_IMPORT = re.compile(r"^from \.(\w+) import", re.MULTILINE)
_REVISION_DIGITS = 8


def kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile a serial function that Python calls and that releases the GIL.

    It, and the steps that it calls, may slice arrays, but not make, reshape or return them.
    """
    compiled: Callable[Parameters, Result]
    compiled = _cached(partial(numba.njit, nogil=True, **_NO_C_WRAPPER), function)
    return compiled


def allocating_kernel(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile a kernel that makes arrays."""
    options = {**_NO_C_WRAPPER, "_nrt": True}
    compiled: Callable[Parameters, Result]
    compiled = _cached(partial(numba.njit, nogil=True, **options), function)
    return compiled


def step(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile a function that only kernels call."""
    compiled: Callable[Parameters, Result] = numba.njit(**_NO_WRAPPERS)(function)
    return compiled


def inlined(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile a scalar function into its caller's loop, so that the loop vectorises."""
    compiled: Callable[Parameters, Result] = numba.njit(forceinline=True, **_NO_WRAPPERS)(function)
    return compiled


def reduction(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Compile a step whose sum may be taken in any order, so that it vectorises."""
    options = {**_NO_WRAPPERS, "fastmath": {"reassoc", "contract"}}
    compiled: Callable[Parameters, Result] = numba.njit(**options)(function)
    return compiled


def address_of(function: Callable[..., None], *examples: object) -> int:
    """Compile a function on its own, for arguments of the examples' types, for `call_address`.

    A kernel that is given an address serves every such function without being compiled again.
    """
    signature = numba.void(*map(numba.typeof, examples))
    decorator = partial(numba.cfunc, signature, **_OPTIONS)
    return int(_cached(decorator, function, variant=str(signature)).address)


def awaits_compiling(compiled: Callable[..., object]) -> bool:
    """Whether a kernel has a folder for its cache, but nothing in it yet."""
    folder = compiled.stats.cache_path if hasattr(compiled, "stats") else None
    return folder is not None and not any(Path(folder).glob(f"*.{compiled.__qualname__}-*"))


def _cached(
    decorator: Callable[..., Callable[[Callable[..., object]], Compiled]],
    function: Callable[..., object],
    variant: str = "",
) -> Compiled:
    # Numba drops a cached function when its own file changes, but not when a function that it
    # calls does. Naming the cache after all those files covers both.
    revision = _revision(Path(inspect.getfile(function)))
    function.__qualname__ = f"{function.__name__}_{_digest(revision, variant)}"
    try:
        return decorator(cache=True)(function)
    except RuntimeError:  # No folder is writable: compile in each process.
        return decorator(cache=False)(function)


@cache
def _revision(path: Path) -> str:
    """A digest of a file and, in turn, of the files of this package that it imports."""
    if path.parent != Path(__file__).parent:
        return _revision(Path(__file__))
    source = path.read_text(encoding="utf-8")
    imported = [_revision(path.with_name(f"{name}.py")) for name in _SIBLING_IMPORT.findall(source)]
    return _digest(source, *imported)


def _digest(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:_REVISION_DIGITS]
