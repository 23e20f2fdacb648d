"""One thread pool for all kernels, with BLAS held to one thread underneath it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from .blas import serial_blas
from .checks import check_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

_LEAST_POOL_SIZE = 8  # Lets `threads` ask for more than a small machine's cores.
# joblib and Dask set these in their workers, to share out the cores.
_LIMIT_VARIABLES = ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS")


class _Setting(threading.local):
    count: int | None = None


_setting = _Setting()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use `count` threads inside a `with` block. Results never depend on the count.

    Parameters
    ----------
    count : int
        Outside any block, ga_elm uses all cores, or `OMP_NUM_THREADS` if that is less.

    Examples
    --------
    >>> import ga_elm
    >>> with ga_elm.threads(1):
    ...     model = ga_elm.ELMRegressor().fit([[0], [1], [2]], [0, 1, 4])
    """
    check_integer("count", count, 1)
    before = _setting.count
    _setting.count = count
    try:
        yield
    finally:
        _setting.count = before


def thread_count() -> int:
    """How many threads the calling thread may use."""
    return _setting.count or _default_count()


@cache
def _default_count() -> int:
    import joblib  # Slow to import, and a small prediction never asks.

    given = [os.environ.get(name, "") for name in _LIMIT_VARIABLES]
    limits = [int(text) for text in given if text.isdigit()]
    return max(1, min([int(joblib.cpu_count()), *limits]))


def thread_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `[function(item) for item in items]`, worked on by the caller and the pool."""
    workers = min(thread_count(), len(items)) if len(items) > 1 else 1
    if workers <= 1:
        with serial_blas:
            return [function(item) for item in items]

    results: dict[int, Result] = {}
    waiting = iter(range(len(items)))

    def work() -> None:
        try:
            with threads(1), serial_blas:  # Nested maps run serially.
                for index in waiting:
                    results[index] = function(items[index])
        finally:
            for _ in waiting:  # After an error or Ctrl-C, leave the others nothing to start.
                pass

    others = [in_background(work) for _ in range(workers - 1)]
    work()
    for other in others:
        if not other.cancel():
            other.result()
    return [results[index] for index in range(len(items))]


def in_background(work: Callable[[], None]) -> Future[None]:
    return _pool().submit(work)


@cache
def _pool() -> ThreadPoolExecutor:
    size = max(_LEAST_POOL_SIZE, os.cpu_count() or 1)
    return ThreadPoolExecutor(size, thread_name_prefix="ga_elm")


if hasattr(os, "register_at_fork"):  # A forked child inherits no threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
