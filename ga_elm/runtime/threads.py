"""One thread pool for all kernels, with BLAS held to one thread underneath it."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
import numba

from .blas import serial_blas
from .checks import check_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

_local = threading.local()


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use `count` threads inside a `with` block. Results never depend on the count."""
    check_integer("count", count, 1)
    before = getattr(_local, "count", None)
    _local.count = count
    try:
        yield
    finally:
        _local.count = before


def thread_count() -> int:
    return getattr(_local, "count", None) or _default_count()


@cache
def _default_count() -> int:
    # joblib and Dask set OMP_NUM_THREADS in their workers, to share out the cores.
    asked = os.environ.get("OMP_NUM_THREADS", "")
    cores = min(joblib.cpu_count(), numba.config.NUMBA_NUM_THREADS)
    return max(1, min(cores, int(asked))) if asked.isdigit() else cores


def thread_map(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return `[function(item) for item in items]`, worked on by the caller and the pool."""
    results: list[Any] = [None] * len(items)
    waiting = iter(range(len(items)))

    def work() -> None:
        before, _local.count = getattr(_local, "count", None), 1  # Nested maps run serially.
        try:
            with serial_blas:
                for index in waiting:
                    results[index] = function(items[index])
        finally:
            _local.count = before
            for _ in waiting:  # After an error or Ctrl-C, leave the others nothing to start.
                pass

    workers = min(thread_count(), len(items))
    if workers <= 1:
        with serial_blas:
            return [function(item) for item in items]
    helpers = [_pool().submit(work) for _ in range(workers - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(8, os.cpu_count() or 1), thread_name_prefix="ga_elm")


if hasattr(os, "register_at_fork"):  # A forked child inherits no threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)
