"""Intervals around a forecast, from held-out errors and from how restless the series is now."""

from dataclasses import dataclass

import numpy as np

from ...runtime.types import Floats, Indices
from .guard import watched_steps
from .history import History, fading_mean, step_bands

_MEMORIES = (10, 100)  # In steps: a quick and a steady measure of restlessness.
_USUAL_SHARE = 0.15  # So that a calm spell does not close the interval altogether.
_RECENT_SHARE = 0.9  # Of the latest errors' size, since they are few and noisy.
_WIDENING = 1.5  # Student's t at 90% exceeds the normal by about this over its degrees of freedom.
_QUANTILES = np.linspace(0, 1, 201)
_FEWEST_ERRORS = 300  # A band of steps with fewer borrows those of all steps.


@dataclass(frozen=True, eq=False)
class Bands:
    """Normalised conformal intervals (Papadopoulos, Gammerman and Vovk, 2008).

    Attributes
    ----------
    usual_change : the mean size of a one-step change in training
    spreads : the root mean square of the errors at each step, at the usual restlessness
    quantiles : of the absolute errors in units of `spreads`, a row for each band of steps
    """

    usual_change: float
    spreads: Floats
    quantiles: Floats

    @classmethod
    def learn(cls, changes: Floats, origins: Indices, errors: Floats) -> "Bands":
        """`errors` has a row for each origin, and NaN where there was no outcome."""
        usual_change = float(np.nanmean(changes))
        sizes = np.abs(errors) / _restlessness(changes, usual_change)[origins, None]
        counts = np.count_nonzero(~np.isnan(sizes), axis=0)
        steps = np.arange(1, len(counts) + 1)
        measured = np.sqrt(np.nansum(sizes**2, axis=0) / counts.clip(1))
        spreads = np.interp(steps, steps[counts > 0], measured[counts > 0])
        sizes /= np.where(spreads > 0, spreads, 1)

        quantiles = []
        for band in step_bands(len(steps)):
            own = sizes[:, band] if counts[band].sum() >= _FEWEST_ERRORS else sizes
            quantiles.append(np.quantile(own[~np.isnan(own)], _QUANTILES))
        # A further step is never surer, and few independent errors understate the spread.
        independent = (origins[-1] - origins[0] + 1) / _overlap(spreads)
        widened = np.maximum.accumulate(spreads) * (1 + _WIDENING / independent)
        return cls(usual_change, widened, np.array(quantiles))

    def half_widths(
        self, changes: Floats, origins: Indices, recent_error: Floats, coverage: float
    ) -> Floats:
        widths = self.spreads.copy()
        for band, quantiles in zip(step_bands(len(widths)), self.quantiles, strict=True):
            widths[band] *= np.interp(coverage, _QUANTILES, quantiles)
        scales = _restlessness(changes, self.usual_change)[origins]
        # A model can also go wrong while the series stays calm, as when its trend turns.
        expected = self.spreads[watched_steps(len(widths))[-1] - 1]
        if expected > 0:
            scales = np.maximum(scales, _RECENT_SHARE * recent_error / expected)
        return np.outer(scales, widths)


def change_sizes(history: History, rest: Floats) -> Floats:
    """The size of each row's change in `rest`; NaN in gaps."""
    sizes = np.abs(np.diff(rest, prepend=np.nan))
    return np.where(np.isnan(history.y), np.nan, sizes)


def _restlessness(changes: Floats, usual_change: float) -> Floats:
    """The recent size of changes, relative to the usual one."""
    if usual_change == 0:
        return np.ones(len(changes))
    relative = np.nan_to_num(changes / usual_change, nan=1.0)
    lead_in = np.ones(_MEMORIES[0])  # The first rows alone would say too little.
    padded = np.append(lead_in, relative)
    recent = np.mean([fading_mean(padded, memory) for memory in _MEMORIES], axis=0)
    restlessness: Floats = _USUAL_SHARE + (1 - _USUAL_SHARE) * recent[len(lead_in) :]
    return restlessness


def _overlap(spreads: Floats) -> Floats:
    """How many neighbouring origins share a step's error: as many as its variance has grown."""
    steps = np.arange(1, len(spreads) + 1)
    growth = np.maximum.accumulate(spreads / (spreads[0] or 1)) ** 2
    return np.asarray(np.clip(growth, 1, steps))
