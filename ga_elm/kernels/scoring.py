"""The training loss of many networks, shared out among threads."""

import time
from concurrent.futures import Future
from functools import partial
from typing import TypeAlias

import numpy as np

from ..runtime.threads import in_background, thread_map
from ..runtime.types import Floats, Indices
from .activations import CompiledActivation
from .atomics import atomic_add, atomic_read, atomic_swap, yield_core
from .compiled import kernel
from .design import add_gram, empty_design, empty_gram
from .ridge import ROUNDING, ROUNDOFF, check_gram, measure_roundoff, ridge_workspace, solve_ridge
from .rows import Rows
from .tiles import clear

Buffers: TypeAlias = tuple[Floats, Floats, Floats]

_NO_GRAMS = np.zeros((0, 0, 0))
# Threads share out work through two counters: the networks that wait, and those that are done.
_WAITING, _DONE = range(2)
_CREW_PATIENCE = 1000  # Yields of the core. Each takes up to a microsecond.


def training_squares(
    rows: Rows,
    Ws: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    ridge: float,
    workers: int,
    grams: Floats = _NO_GRAMS,
) -> Floats:
    """A row of the squared residuals' sums, in the rows' precision, and one of relative errors.

    `grams` are the networks' Gram matrices, if those are known. They are spoilt.
    """
    Ws = as_stack(Ws, rows)
    size = first_neuron + Ws.shape[1]
    if len(grams):
        check_gram(grams[len(Ws) - 1], size + rows.n_outputs)
    results = np.empty((2, len(Ws)))
    counters = np.array([len(Ws), 0])
    job = rows, Ws, grams, activation, first_neuron, ridge, ROUNDING[rows.precision]

    def work(_: int) -> None:
        _score(*job, *_buffers(rows, size), results, counters, 0, 0)

    thread_map(work, range(min(workers, len(Ws))))
    return results


class Crew:
    """`training_squares` for small networks, by threads that stay awake between generations.

    Waking a thread takes about as long as scoring a generation of these. So a helper waits inside
    the kernel for the next stack, and sleeps only if none comes soon.
    """

    CAPACITY = 128  # Networks in a stack.
    # BLAS is not held to one thread here. OpenBLAS shares out no Cholesky factor this small.
    LARGEST_SIZE = 63

    def __init__(
        self,
        rows: Rows,
        neurons: int,
        activation: CompiledActivation,
        first_neuron: int,
        ridge: float,
    ) -> None:
        self._rows = rows
        self._size = first_neuron + neurons
        self._Ws = np.zeros((self.CAPACITY, neurons, rows.inputs.shape[1]), rows.precision)
        self._results = np.zeros((2, self.CAPACITY))
        self._counters = np.zeros(2, np.intp)
        settings = activation, first_neuron, ridge, ROUNDING[rows.precision]
        self._score = partial(_score, rows, self._Ws, _NO_GRAMS, *settings)
        self._buffers = _buffers(rows, self._size)
        self._helpers: list[Future[None]] = []

    def training_squares(self, Ws: Floats, workers: int) -> Floats:
        """For one caller at a time. If that is interrupted, the crew must not be used again."""
        count = len(Ws)
        self._Ws[:count] = as_stack(Ws, self._rows)
        self._counters[_DONE] = 0
        self._helpers = [helper for helper in self._helpers if not helper.done()]
        for _ in range(len(self._helpers), workers - 1):
            self._helpers.append(in_background(self._help))
        self._score(*self._buffers, self._results, self._counters, count, _CREW_PATIENCE)
        while self._counters[_DONE] < count:  # A helper has lost its core in mid-network.
            time.sleep(0)
        return self._results[:, :count].copy()

    def _help(self) -> None:
        buffers = _buffers(self._rows, self._size)
        self._score(*buffers, self._results, self._counters, 0, _CREW_PATIENCE)


def _buffers(rows: Rows, size: int) -> Buffers:
    design = empty_design(rows, size)
    return design, empty_gram(len(design)), ridge_workspace(size, rows.n_outputs)


def as_stack(Ws: Floats, rows: Rows) -> Floats:
    """A checked copy of a stack of networks, in the precision of the rows."""
    rows.check_neurons(Ws.shape[1:])
    with np.errstate(over="ignore"):  # The error estimate then asks for double precision.
        return np.array(Ws, rows.precision, order="C")


@kernel
def _score(
    rows: Rows,
    Ws: Floats,
    grams: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    ridge: float,
    rounding: float,
    design: Floats,
    gram: Floats,
    work: Floats,
    results: Floats,
    counters: Indices,
    announced: int,
    patience: int,
) -> None:
    """Score each network that no other thread has taken, until none comes for `patience` yields.

    A thread that has `announced` a new stack of so many returns as soon as all of them are done.
    """
    if announced:
        atomic_swap(counters, _WAITING, announced)
    yields = 0
    while not (announced and atomic_read(counters, _DONE) == announced):
        # Reading first spares an idle thread from writing to what the others need.
        is_waiting = atomic_read(counters, _WAITING) > 0
        network = atomic_add(counters, _WAITING, -1) - 1 if is_waiting else -1
        if network < 0:
            yields += 1
            if yields > patience:
                break
            yield_core()
            continue
        if len(grams):
            gram = grams[network]
        else:
            clear(gram)
            add_gram(rows, Ws[network], activation, first_neuron, design, gram)
        measure_roundoff(Ws[network], rows.input_norms, work[ROUNDOFF])
        squares, error = solve_ridge(gram, first_neuron, ridge, rounding, work)
        results[0, network] = squares
        results[1, network] = error
        atomic_add(counters, _DONE, 1)
        yields = 0
