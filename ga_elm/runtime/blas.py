"""`with serial_blas:` holds BLAS to one thread, as its rounding depends on the count."""

import os
import threading
from typing import Any

import scipy.linalg  # noqa: F401  (loads the BLAS that the controller must find)
from threadpoolctl import OpenBLASController, ThreadpoolController


class _Hold:
    """The first caller in sets the libraries' limit, and the last one out restores it."""

    def __init__(self, libraries: list[Any]) -> None:
        self._libraries, self._users = libraries, 0

    def take(self) -> None:
        if self._users == 0:
            self._counts = [library.get_num_threads() for library in self._libraries]
            self._set([1] * len(self._libraries))
        self._users += 1

    def release(self) -> None:
        self._users -= 1
        if self._users == 0:
            self._set(self._counts)

    def _set(self, counts: list[int]) -> None:
        # threadpoolctl silently ignores all threads but the one that last took control.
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
        own = [library for library in self._libraries if _limits_each_thread(library)]
        shared = [library for library in self._libraries if library not in own]
        self._holds = [hold(kind) for hold, kind in ((_ThreadHold, own), (_Hold, shared)) if kind]
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        with self._lock:
            for hold in self._holds:
                hold.take()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            for hold in self._holds:
                hold.release()


def _limits_each_thread(library: Any) -> bool:
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


serial_blas = _SerialBlas()

if hasattr(os, "register_at_fork"):  # A forked child inherits no threads.
    os.register_at_fork(after_in_child=serial_blas.forget_users)
