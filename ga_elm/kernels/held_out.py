"""Predictions for held-out rows from the Gram matrices of parts of the rows, for many networks.

Each comes with an estimate of its rounding error, which `split_readout` explains.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..runtime.types import Floats, Indices
from .activations import CompiledActivation, activate
from .compiled import kernel, step
from .crew import Worker, announce, as_stack, report_done, take_next
from .design import complete_design
from .intrinsics import flat
from .ridge import ROUNDING, measure_roundoff
from .rows import Rows
from .split_readout import (
    PROBES,
    draw_probes,
    measure_leverages,
    mix_grams,
    prepare_factors,
    solve_split,
)
from .tiles import TILE, add_dots, aligned_zeros, clear, multiply

_SQUARES, _NOISE = range(2)  # The rows of `sums`.
_KEPT_BYTES = 2**20  # A design this small stays in the cache, so it is not computed twice.
_LEAST_SPARE_LEVERAGE = 1e-18  # Below any rounding, so that a row which needs it shows as noise.


class Layout(NamedTuple):
    """How the blocks of some `Rows`, which have weights, make up the splits."""

    block_parts: Indices  # The part of the rows that each block belongs to.
    mixing: Floats  # How often each split learns from each part and, last, from all of them.
    visits: Indices  # Pairs of a split and a block that it predicts, in the order of the splits.
    places: Indices  # For each visit, where its predictions go; −1 in the padding.


class _Workspace(NamedTuple):
    """Buffers in float64, and then in the rows' precision."""

    grams: Floats  # Of each part, of their total, and of the split in hand.
    ones: Floats  # The mixing that gives the total.
    input_sizes: Floats  # Root mean squares.
    roundoff: Floats
    scales: Floats
    probes: Floats
    solutions: Floats  # A row for each output, then one for each probe.
    designs: Floats  # All blocks, or room for one.
    factors: Floats  # The solutions again.
    inverse: Floats  # Of the Cholesky factor. It is empty unless rows are left out one by one.
    products: Floats
    whitened: Floats
    leverages: Floats


class HeldOutJob:
    """A `crew.Job`, in which each network makes `count` pooled predictions."""

    def __init__(
        self,
        rows: Rows,
        Ws: Floats,
        activation: CompiledActivation,
        first_neuron: int,
        ridge: float,
        layout: Layout,
        leave_one_out: bool,
        count: int,
    ) -> None:
        self.rows = rows
        self.Ws = as_stack(Ws, rows)
        self._new_workspace = partial(
            _workspace, rows, layout, first_neuron + Ws.shape[1], leave_one_out
        )
        self._settings = layout, activation, first_neuron, float(ridge), ROUNDING[rows.precision]
        self._predictions = np.zeros((len(Ws), rows.n_outputs, count))
        self._sums = np.zeros((2, len(Ws)))

    def worker(self) -> Worker:
        arrays = self._new_workspace(), self._predictions, self._sums
        return partial(_predict, self.rows, self.Ws, *self._settings, *arrays)

    def results(self, count: int) -> tuple[Floats, Floats, Floats]:
        """The predictions, of shape (networks, rows, outputs), and two weighted sums of squares.

        Those are of the residuals, and of the rounding errors that may be in them. The latter is
        infinite where the predictions are worthless.
        """
        squares, noise = self._sums[:, :count].copy()
        return self._predictions[:count].copy().transpose(0, 2, 1), squares, noise


def _workspace(rows: Rows, layout: Layout, size: int, leave_one_out: bool) -> _Workspace:
    outputs = rows.n_outputs
    block_shape = (size + outputs, rows.width)
    design_bytes = len(rows.inputs) * block_shape[0] * rows.width * rows.inputs.itemsize
    parts = layout.mixing.shape[1] - 1
    padded = size + outputs + -(size + outputs) % TILE
    return _Workspace(
        grams=np.zeros((parts + 2, padded, padded)),
        ones=np.ones(parts),
        input_sizes=rows.input_norms / np.sqrt(rows.n_rows),
        roundoff=np.zeros(size),
        scales=np.zeros(size),
        probes=draw_probes(size),
        solutions=np.zeros((outputs + PROBES, size)),
        designs=aligned_zeros(
            (len(rows.inputs) if design_bytes <= _KEPT_BYTES else 1, *block_shape), rows.precision
        ),
        factors=np.zeros((outputs + PROBES, size), rows.precision),
        inverse=np.zeros((size if leave_one_out else 0, size), rows.precision),
        products=aligned_zeros((outputs + PROBES, rows.width), rows.precision),
        whitened=aligned_zeros((TILE, rows.width), rows.precision),
        leverages=np.zeros(rows.width, rows.precision),
    )


@kernel
def _predict(
    rows: Rows,
    Ws: Floats,
    layout: Layout,
    activation: CompiledActivation,
    first_neuron: int,
    ridge: float,
    rounding: float,
    work: _Workspace,
    predictions: Floats,
    sums: Floats,
    counters: Indices,
    announced: int,
    patience: int,
) -> None:
    size = len(work.scales)
    outputs = rows.targets.shape[1]
    all_kept = len(work.designs) == len(rows.inputs)
    total = work.grams[-2]
    gram = work.grams[-1]
    announce(counters, announced)
    while True:
        network = take_next(counters, announced, patience)
        if network < 0:
            break
        W = Ws[network]
        sums[_SQUARES, network] = 0
        sums[_NOISE, network] = 0
        measure_roundoff(W, work.input_sizes, work.roundoff)
        for part in range(len(work.ones)):
            clear(work.grams[part])
        for block in range(len(rows.inputs)):
            design = work.designs[block if all_kept else 0]
            _fill_design(rows, block, W, activation, first_neuron, design)
            add_dots(design, design, work.grams[layout.block_parts[block]], True)
        mix_grams(work.ones, work.grams, total)

        solved = -1
        magnitude = design_error = 0.0
        for visit in range(len(layout.visits)):
            split = layout.visits[visit, 0]
            block = layout.visits[visit, 1]
            if split != solved:
                mix_grams(layout.mixing[split], work.grams, gram)
                vectors = work.roundoff, work.scales, work.probes, work.solutions
                magnitude, design_error = solve_split(
                    gram, total, first_neuron, ridge, rounding, *vectors
                )
                if not magnitude < np.inf:
                    sums[_NOISE, network] = np.inf
                    break
                prepare_factors(gram, work.solutions, work.factors, work.inverse)
                solved = split

            design = work.designs[block if all_kept else 0]
            if not all_kept:
                _fill_design(rows, block, W, activation, first_neuron, design)
            multiply(work.factors, design[:size], work.products)
            if len(work.inverse):
                measure_leverages(work.inverse, design, work.whitened, work.leverages)

            # Everything here carries the root of its row's weight.
            squares = noise = 0.0
            for r in range(design.shape[1]):
                place = layout.places[visit, r]
                if place < 0:
                    break
                gain = 1 / max(1.0 - work.leverages[r], _LEAST_SPARE_LEVERAGE)
                unweight = 1 / np.float64(rows.root_weights[block, 0, r])
                row_squares = response = 0.0
                for output in range(outputs):
                    target = np.float64(design[size + output, r])
                    residual = gain * (target - work.products[output, r])
                    predictions[network, output, place] = (target - residual) * unweight
                    row_squares += residual**2
                for probe in range(outputs, outputs + PROBES):
                    response += work.products[probe, r] ** 2 / PROBES
                variance = magnitude * response + design_error
                if len(work.inverse):  # A leverage is off by about rounding × (1 + response).
                    variance += row_squares * (1 + response) ** 2
                squares += row_squares
                noise += (rounding * gain) ** 2 * variance
            sums[_SQUARES, network] += squares
            sums[_NOISE, network] += noise
        report_done(counters)


@step
def _fill_design(
    rows: Rows,
    block: int,
    W: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    design: Floats,
) -> None:
    H = design[first_neuron : first_neuron + len(W)]
    multiply(W, rows.inputs[block], H)
    activate(activation, flat(H), None)
    complete_design(rows, block, first_neuron, design)
