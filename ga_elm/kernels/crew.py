"""Shares out the networks of a stack among threads, which can stay awake between generations.

Waking a thread takes about as long as scoring a generation of small networks. So a helper waits
inside its kernel for the next stack, and sleeps only if none comes soon. Such a kernel is

    announce(counters, announced)
    while True:
        network = take_next(counters, announced, patience)
        if network < 0:
            break
        ...
        report_done(counters)
"""

import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, Protocol, TypeAlias, TypeVar

import numpy as np

from ..runtime.threads import in_background, thread_count, thread_map
from ..runtime.types import Floats, Indices
from .atomics import atomic_add, atomic_read, atomic_swap, yield_core
from .compiled import step
from .rows import Rows

Result = TypeVar("Result", covariant=True)
# A kernel that has one thread's buffers, and takes `counters`, `announced` and `patience`.
Worker: TypeAlias = Callable[[Indices, int, int], None]

# A crew does not hold BLAS to one thread. OpenBLAS shares out no Cholesky factor this small.
LARGEST_SIZE = 63
_WAITING, _DONE = range(2)  # The counters of networks.
_PATIENCE = 1000  # Yields of the core. Each takes up to a microsecond.


class Job(Protocol[Result]):
    """What is computed for each network, with room for a stack of them and for their results."""

    rows: Rows
    Ws: Floats

    def worker(self) -> Worker: ...

    def results(self, count: int) -> Result:
        """A copy of those of the first networks."""


def work_through(job: Job[Result], workers: int) -> Result:
    """Do all of a job's networks, in threads that do not wait for more."""
    count = len(job.Ws)
    counters = np.array([count, 0])
    thread_map(lambda _: job.worker()(counters, 0, 0), range(min(workers, count)))
    return job.results(count)


class Crew(Generic[Result]):
    """Works for one caller at a time. If that is interrupted, it must not be used again."""

    def __init__(self, job: Job[Result]) -> None:
        self._job = job
        self._own_worker = job.worker()
        self._counters = np.zeros(2, np.intp)
        self._helpers: list[Future[None]] = []

    def run(self, Ws: Floats, workers: int) -> Result:
        count = len(Ws)
        self._job.Ws[:count] = as_stack(Ws, self._job.rows)
        self._counters[_DONE] = 0
        self._helpers = [helper for helper in self._helpers if not helper.done()]
        for _ in range(len(self._helpers), workers - 1):
            self._helpers.append(in_background(self._help))
        self._own_worker(self._counters, count, _PATIENCE)
        while self._counters[_DONE] < count:  # A helper has lost its core in mid-network.
            time.sleep(0)
        return self._job.results(count)

    def _help(self) -> None:
        self._job.worker()(self._counters, 0, _PATIENCE)


class Crews(Generic[Result]):
    """Lends out a crew for each precision. A copy has none, as threads stay in their process."""

    def __init__(self) -> None:
        self._idle: dict[tuple[type, int], Crew[Result]] = {}

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Crews, ()

    def run(
        self, make_job: Callable[[Rows], Job[Result]], rows: Rows, Ws: Floats, workers: int
    ) -> Result:
        """The crew is away while it works, so no other thread gets it, and Ctrl-C dismisses it."""
        key = rows.precision, thread_count()  # Under a lower limit, waiting helpers must not join.
        crew = self._idle.pop(key, None) or Crew(make_job(rows))
        results = crew.run(Ws, workers)
        self._idle[key] = crew
        return results


def as_stack(Ws: Floats, rows: Rows) -> Floats:
    """A checked copy of a stack of networks, in the precision of the rows."""
    rows.check_neurons(Ws.shape[1:])
    with np.errstate(over="ignore"):  # The error estimate then asks for double precision.
        return np.array(Ws, rows.precision, order="C")


@step
def announce(counters: Indices, announced: int) -> None:
    """The caller of a crew announces a stack of so many networks. Every other thread passes 0."""
    if announced:
        atomic_swap(counters, _WAITING, announced)


@step
def take_next(counters: Indices, announced: int, patience: int) -> int:
    """A network that no other thread has taken, or −1 if none comes within `patience` yields.

    The thread that has announced the stack gets −1 as soon as all of it is done.
    """
    for yields in range(patience + 1):
        if yields:
            yield_core()
        if announced and atomic_read(counters, _DONE) == announced:
            break
        # Reading first spares an idle thread from writing to what the others need.
        if atomic_read(counters, _WAITING) > 0:
            network: int = atomic_add(counters, _WAITING, -1) - 1
            if network >= 0:
                return network
    return -1


@step
def report_done(counters: Indices) -> None:
    atomic_add(counters, _DONE, 1)
