"""`with serial_blas:` holds BLAS to one thread, as its rounding depends on the count.

`threadpool_limits` will not do: it searches for libraries at each use, and when two threads
overlap, the first to leave lifts the limit that the other still needs.
"""

import os
import threading
from types import TracebackType

import scipy.linalg  # noqa: F401  (loads the BLAS that the controller must find)
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController


class _Hold:
    """The first caller in sets the libraries' limit, and the last one out restores it."""

    def __init__(self, libraries: list[LibController]) -> None:
        self._libraries = libraries
        self._users = 0
        self._counts_before: list[int] = []

    def take(self) -> None:
        if self._users == 0:
            self._counts_before = [library.get_num_threads() for library in self._libraries]
            self._set([1] * len(self._libraries))
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        if self._users == 0:
            self._set(self._counts_before)

    def _set(self, counts: list[int]) -> None:
        # threadpoolctl ignores all threads but the one in control: see its manual.
        OpenBLASController.clear_controlling_thread(force=True)
        for library, count in zip(self._libraries, counts, strict=True):
            library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()


class _ThreadHold(_Hold, threading.local):
    """For libraries whose limit each thread sets for itself."""


class _SerialBlas:
    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self.forget_users()

    def forget_users(self) -> None:
        per_thread = [library for library in self._libraries if _limits_each_thread(library)]
        shared = [library for library in self._libraries if library not in per_thread]
        self._lock = threading.Lock()
        self._holds: list[_Hold] = []
        if per_thread:
            self._holds.append(_ThreadHold(per_thread))
        if shared:
            self._holds.append(_Hold(shared))

    def __enter__(self) -> None:
        with self._lock:
            for hold in self._holds:
                hold.take()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        with self._lock:
            for hold in self._holds:
                hold.release()


def _limits_each_thread(library: LibController) -> bool:
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


serial_blas = _SerialBlas()

if hasattr(os, "register_at_fork"):  # A forked child inherits no threads.
    os.register_at_fork(after_in_child=serial_blas.forget_users)
