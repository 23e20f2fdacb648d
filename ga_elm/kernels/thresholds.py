"""The loops that grow layers of threshold neurons. See `network.thresholds`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..runtime.types import Floats, Indices
from .activations import exp_of_negative
from .compiled import kernel, reduction, step
from .intrinsics import flat

LEVELS = 256  # A column's values are coded in one byte.
# The search sees only every eighth cut, from a random one on: fast, and smoother than the best cut.
CUT_SPACING = 8
_BINS = LEVELS // CUT_SPACING + 1


class Sample(NamedTuple):
    """Arrays with the rows last: those that train, as many as `weights`, then held-out ones."""

    codes: NDArray[np.uint8]
    targets: Floats
    weights: Floats
    outputs: Floats


class Chances(NamedTuple):
    """The random numbers for some layers, with the axes (layer, threshold, candidate) or fewer."""

    candidates: Indices  # Columns.
    shifts: Indices  # Of the first cut that is tried.
    luck: Floats  # Added to a candidate's gain, in units of the gain that noise alone would have.
    windows: Indices  # The first of the rows on which a threshold is chosen.
    window_rows: int
    projections: Floats  # Of shape (layer, output): several outputs are searched as one.


class Layers(NamedTuple):
    """What is grown: a threshold is `code > cut`, and β has shape (layer, output, neuron)."""

    columns: Indices
    cuts: Indices
    beta: Floats


def grow_layers(
    sample: Sample, tau: float | None, chances: Chances, rate: float, ridge: float, layers: Layers
) -> None:
    """Add layers one by one, each fitted to what those before it leave, and update the outputs.

    The loss is that of the expectile `tau`. With None, the targets are classes' shares and the
    outputs are logits. Numba compiles only the case that is asked for.
    """
    outputs, rows = sample.targets.shape
    slopes = np.zeros((outputs + 1, rows), np.float32)  # The last row is the projection.
    curvatures = np.zeros_like(slopes)
    neurons = np.zeros(sample.codes.shape[1], np.uint8)  # The one that fires for each row.
    sums = np.zeros((2 * _BINS, layers.beta.shape[2]), np.float32)
    _grow_layers(sample, tau, chances, rate, ridge, layers, slopes, curvatures, neurons, sums)


@kernel
def _grow_layers(
    sample: Sample,
    tau: float | None,
    chances: Chances,
    rate: float,
    ridge: float,
    layers: Layers,
    slopes: Floats,
    curvatures: Floats,
    neurons: NDArray[np.uint8],
    sums: Floats,
) -> None:
    outputs, rows = sample.targets.shape
    depth = layers.columns.shape[1]
    for layer in range(len(layers.columns)):
        if tau is None:
            _softmax_derivatives(sample, slopes, curvatures)
        else:
            _expectile_derivatives(sample, tau, slopes, curvatures)
        chance_gain = _project(chances.projections[layer], slopes, curvatures)
        for row in range(len(neurons)):
            neurons[row] = 0

        for level in range(depth):
            best_gain = -np.inf
            for candidate in range(chances.candidates.shape[2]):
                column = chances.candidates[layer, level, candidate]
                shift = chances.shifts[layer, level, candidate]
                start = chances.windows[layer, level]
                window = (start, start + chances.window_rows)
                codes = sample.codes[column]
                _sum_by_bin(codes, shift, neurons, slopes[-1], curvatures[-1], window, sums)
                gain, last_bin = _best_cut(sums, 1 << level, np.float32(ridge))
                gain += chances.luck[layer, level, candidate] * chance_gain * np.sqrt(1 << level)
                if gain > best_gain:
                    best_gain = gain
                    layers.columns[layer, level] = column
                    layers.cuts[layer, level] = (last_bin + 1) * CUT_SPACING - shift - 1
            codes = sample.codes[layers.columns[layer, level]]
            cut = np.uint8(min(layers.cuts[layer, level], LEVELS - 1))
            for row in range(len(neurons)):
                neurons[row] = 2 * neurons[row] + (codes[row] > cut)

        # The neurons never fire together, so the ridge readout is one division for each.
        for output in range(outputs):
            for neuron in range(1 << depth):
                sums[0, neuron] = 0
                sums[1, neuron] = 0
            for row in range(rows):
                sums[0, neurons[row]] += slopes[output, row]
                sums[1, neurons[row]] += curvatures[output, row]
            beta = layers.beta[layer, output]
            for neuron in range(1 << depth):
                beta[neuron] = rate * sums[0, neuron] / (sums[1, neuron] + ridge)
            for row in range(len(neurons)):
                sample.outputs[output, row] += beta[neurons[row]]


@step
def _expectile_derivatives(sample: Sample, tau: float, slopes: Floats, curvatures: Floats) -> None:
    """The loss's downhill slope and its curvature, in each row's outputs."""
    outputs, rows = sample.targets.shape
    above = np.float32(2 * tau)
    below = np.float32(2 - 2 * tau)
    for output in range(outputs):
        for row in range(rows):
            residual = sample.targets[output, row] - sample.outputs[output, row]
            curvatures[output, row] = sample.weights[row] * (above if residual > 0 else below)
            slopes[output, row] = curvatures[output, row] * residual


@step
def _softmax_derivatives(sample: Sample, slopes: Floats, curvatures: Floats) -> None:
    """The same for classes. A single output is the logit against a class whose own is zero."""
    outputs, rows = sample.targets.shape
    one = np.float32(1)
    largest = slopes[-1]
    total = curvatures[-1]
    for row in range(rows):
        largest[row] = np.float32(0) if outputs == 1 else sample.outputs[0, row]
    for output in range(outputs):
        for row in range(rows):
            largest[row] = max(largest[row], sample.outputs[output, row])
    for row in range(rows):
        total[row] = exp_of_negative(-largest[row])[0] if outputs == 1 else np.float32(0)
    for output in range(outputs):
        for row in range(rows):
            slopes[output, row], _ = exp_of_negative(sample.outputs[output, row] - largest[row])
            total[row] += slopes[output, row]
    for output in range(outputs):
        for row in range(rows):
            probability = slopes[output, row] / total[row]
            slopes[output, row] = sample.weights[row] * (sample.targets[output, row] - probability)
            curvatures[output, row] = sample.weights[row] * probability * (one - probability)


@reduction
def _project(projection: Floats, slopes: Floats, curvatures: Floats) -> float:
    """Mix the outputs into the last row, and return the gain that a random cut would have."""
    rows = slopes.shape[1]
    for row in range(rows):
        slopes[-1, row] = 0
        curvatures[-1, row] = 0
    for output in range(len(projection)):
        for row in range(rows):
            slopes[-1, row] += projection[output] * slopes[output, row]
            curvatures[-1, row] += projection[output] ** 2 * curvatures[output, row]
    squares = 0.0
    total = 1e-30  # In case every row is already certain.
    for row in range(rows):
        squares += slopes[-1, row] ** 2
        total += curvatures[-1, row]
    return squares / total


@step
def _sum_by_bin(
    codes: NDArray[np.uint8],
    shift: int,
    neurons: NDArray[np.uint8],
    slopes: Floats,
    curvatures: Floats,
    window: tuple[int, int],
    sums: Floats,
) -> None:
    """Sum the slopes into `sums[2 × bin, neuron]`, and the curvatures into the row after it."""
    cells = flat(sums)
    width = np.uint64(sums.shape[1])
    for i in range(len(cells)):
        cells[i] = 0
    start, stop = window
    wrapped = max(0, stop - len(slopes))  # The window runs on from the last row to the first.
    for first, end in (start, stop - wrapped), (0, wrapped):
        for row in range(np.uint64(first), np.uint64(end)):  # Unsigned indices need no checks.
            bin_number = (np.uint64(codes[row]) + np.uint64(shift)) // np.uint64(CUT_SPACING)
            place = np.uint64(2) * bin_number * width + neurons[row]
            cells[place] += slopes[row]
            cells[place + width] += curvatures[row]


@reduction
def _best_cut(sums: Floats, neurons: int, ridge: np.float32) -> tuple[float, int]:
    """How much the best cut lowers the loss, and the last bin below it. Spoils `sums`."""
    for row in range(2, 2 * _BINS):
        for neuron in range(neurons):
            sums[row, neuron] += sums[row - 2, neuron]
    best_gain = np.float32(-np.inf)
    best_bin = 0
    gain = np.float32(0)
    for last_bin in range(_BINS):
        gain = np.float32(0)
        for neuron in range(neurons):
            slope = sums[2 * last_bin, neuron]
            curvature = sums[2 * last_bin + 1, neuron]
            other_slope = sums[2 * _BINS - 2, neuron] - slope
            other_curvature = sums[2 * _BINS - 1, neuron] - curvature
            gain += slope**2 / (curvature + ridge) + other_slope**2 / (other_curvature + ridge)
        if gain > best_gain and last_bin < _BINS - 1:
            best_gain = gain
            best_bin = last_bin
    return np.float64(best_gain) - np.float64(gain), best_bin  # The last bin cuts nothing off.
