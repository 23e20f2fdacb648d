"""Workers that are local processes."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from typing import Generic, TypeVar

import loky

Result = TypeVar("Result")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_IDLE_SECONDS = 10  # An idle worker then ends by itself, as it must if this process is killed.


class Processes(Generic[Result]):
    """A pool of one for each process, so that a crash takes no other task with it."""

    def __init__(self, count: int) -> None:
        self.capacity = count
        self._idle: list[loky.ProcessPoolExecutor] = []
        self._busy: dict[Future[Result], loky.ProcessPoolExecutor] = {}

    def submit(self, function: Callable[[bytes], Result], packed: bytes) -> Future[Result]:
        if not self._idle:
            self._idle.append(loky.ProcessPoolExecutor(1, timeout=_IDLE_SECONDS, env=_ONE_THREAD))
        pool = self._idle.pop()
        future: Future[Result] = pool.submit(function, packed)
        self._busy[future] = pool
        return future

    def release(self, future: Future[Result]) -> None:
        pool = self._busy.pop(future)
        if isinstance(future.exception(), BrokenExecutor):
            pool.shutdown()
        else:
            self._idle.append(pool)

    def check(self) -> None:
        """There is nothing to watch: a process that dies fails its own task."""

    def close(self) -> None:
        for pool in self._busy.values():  # After an error or Ctrl-C.
            pool.shutdown(kill_workers=True)
        for pool in self._idle:  # Killing these would leak their semaphores.
            pool.shutdown()
