"""The training loss of many networks, shared out among threads."""

import threading
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices
from .activations import CompiledActivation, Precision
from .compiled import kernel
from .design import add_gram, empty_gram
from .intrinsics import take_ticket
from .ridge import ROUNDING, ROUNDOFF, check_gram, measure_roundoff, ridge_workspace, solve_ridge
from .rows import Rows
from .tiles import aligned_zeros, clear

Buffers: TypeAlias = tuple[Floats, Floats, Floats]

# For a design of so few rows, making buffers and limiting BLAS would be a large part of the work.
# No BLAS shares out so small a Cholesky factor among threads.
_SMALL = 32
_NO_GRAMS = np.zeros((0, 0, 0))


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
    tickets = np.zeros(1, np.intp)
    settings = activation, first_neuron, ridge, ROUNDING[rows.precision]
    precision: Precision = rows.precision
    layout = size, rows.n_outputs, rows.width, precision

    def work(_: int) -> None:
        _score(rows, Ws, grams, *settings, *_buffers(*layout), results, tickets)

    if workers == 1 and size + rows.n_outputs <= _SMALL:
        buffers = _kept_buffers(threading.get_ident(), *layout)
        _score(rows, Ws, grams, *settings, *buffers, results, tickets)
    else:
        thread_map(work, range(min(workers, len(Ws))))
    return results


def _buffers(size: int, outputs: int, width: int, precision: Precision) -> Buffers:
    design = aligned_zeros((size + outputs, width), precision)
    return design, empty_gram(len(design)), ridge_workspace(size, outputs)


@lru_cache(maxsize=8)
def _kept_buffers(
    thread: int, size: int, outputs: int, width: int, precision: Precision
) -> Buffers:
    return _buffers(size, outputs, width, precision)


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
    tickets: Indices,
) -> None:
    """Score each network that no other thread has taken."""
    for _ in range(len(Ws)):
        network = take_ticket(tickets)
        if network >= len(Ws):
            break
        if len(grams):
            gram = grams[network]
        else:
            clear(gram)
            add_gram(rows, Ws[network], activation, first_neuron, design, gram)
        measure_roundoff(Ws[network], rows.input_norms, work[ROUNDOFF])
        squares, error = solve_ridge(gram, first_neuron, ridge, rounding, work)
        results[0, network] = squares
        results[1, network] = error
