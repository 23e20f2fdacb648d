"""Each kind of step as a formula. A new kind of step needs one entry in `FORMULAS`."""

from collections.abc import Callable, Sequence

import numpy as np

from ...data.scaling import Ranking, Scaling, Unscaling
from ...estimators.steps import LARGEST_CLASS_OUTPUT, KeepSign, LogShare, Neurons, Softmax, Square
from ...network.kernel.neurons import Radial, Ramps
from ...network.network import Network
from ...network.steps import Linear, Split, Step, Stretch, Sum
from ...network.thresholds import Append, Thresholds
from ...objectives.kernel import KernelNetwork
from . import neurons
from .formulas import Vector, entrywise, join, look_up, total, where


def formula(steps: Sequence[Step | Network | KernelNetwork], x: Vector) -> Vector:
    """What the steps, one after another, make of x."""
    for step in steps:
        if type(step) not in FORMULAS:
            raise ValueError(f"a model with a {type(step).__name__} step cannot be exported")
        x = FORMULAS[type(step)](step, x)
    return x


def _scaling(step: Scaling, x: Vector) -> Vector:
    return (x.clip(step.lower, step.upper) - step.mean) / step.scale


def _unscaling(step: Unscaling, x: Vector) -> Vector:
    return (x * step.scale + step.mean).clip(step.lower, step.upper)


def _ranking(step: Ranking, x: Vector) -> Vector:
    """Linear interpolation is a sum of ramps, one from each knot to the next."""
    values = x.take(step.columns)
    starts = step.knots.T[:-1]
    rises = np.diff(step.ranks).T
    spans = np.diff(step.knots).T
    spans[spans == 0] = 1  # A repeated knot has no rise.

    def ramp(knot: Vector) -> Vector:
        position = (values - look_up(starts, knot)) / look_up(spans, knot)
        return position.clip(0, 1) * look_up(rises, knot)

    return join([x, total(len(starts), ramp) + step.ranks[:, 0]])


def _keep_sign(step: KeepSign, x: Vector) -> Vector:
    return where((-x * step.signs).exceeds(0), 0, x)


def _softmax(step: Softmax, x: Vector) -> Vector:
    logits = x.clip(-LARGEST_CLASS_OUTPUT, LARGEST_CLASS_OUTPUT) * step.sharpness + step.offsets
    odds = entrywise("Exp", logits - logits.largest())
    return odds / odds.sum()


def _log_share(step: LogShare, x: Vector) -> Vector:
    """ONNX runtimes lack asinh in float64. It is odd, and for positive values nothing cancels."""
    scaled = (x + 1) / (4 * step.softness)
    size = entrywise("Log", abs(scaled) + entrywise("Sqrt", scaled * scaled + 1))
    return where(scaled.exceeds(0), size, -size)


def _linear(step: Linear, x: Vector) -> Vector:
    return x.times(step.weights, step.weights.shape[1]) + step.intercept


def _ramps(step: Ramps, x: Vector) -> Vector:
    return ((x.take(step.columns) - step.starts) / (step.ends - step.starts)).clip(0, 1)


def _sum(step: Sum, x: Vector) -> Vector:
    branches = zip(step.branches, step.shares, strict=True)
    terms: list[Vector] = [formula(branch, x) * share for branch, share in branches]
    return sum(terms[1:], start=terms[0])


def _split(step: Split, x: Vector) -> Vector:
    outputs = neurons.patches(step, x)
    if outputs is not None:
        return outputs
    is_above = (x * step.direction).sum().exceeds(step.cut)
    return where(is_above, formula([step.above], x), formula([step.below], x))


FORMULAS: dict[type, Callable[..., Vector]] = {
    Scaling: _scaling,
    Unscaling: _unscaling,
    Ranking: _ranking,
    KeepSign: _keep_sign,
    Softmax: _softmax,
    Square: lambda _, x: x.at_least(0) ** 2,
    LogShare: _log_share,
    Linear: _linear,
    Stretch: lambda step, x: x.take(step.columns) * step.factors,
    Append: lambda step, x: join([x, _linear(step.step, x)]),
    Sum: _sum,
    Split: _split,
    Ramps: _ramps,
    Radial: neurons.radial,
    Thresholds: neurons.thresholds,
    Network: neurons.network,
    Neurons: lambda step, x: neurons.network(step.network, x),
    KernelNetwork: lambda network, x: formula([network.step], x) + network.intercept,
}
