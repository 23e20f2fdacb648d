"""How much each member counts, judged by forecasts of rows that it had not seen."""

import numpy as np
from scipy import stats
from scipy.optimize import nnls

from ...runtime.types import Floats
from .history import step_bands

# The prior weighs as much as so many held-out horizons that do not overlap.
_PRIOR_HORIZONS = 35
_TESTED_LAGS = 10
_SUM_WEIGHT = 1e3  # Of the equation that makes the shares add up to 1.
_RIDGE = 0.03  # Members that are about as good as each other share the weight.


def blended(values: Floats, shares: Floats) -> Floats:
    """The members' forecasts or errors, of shape (members, origins, steps), mixed into one."""
    mixture: Floats = np.einsum("mos,ms->os", values, shares)
    return mixture


def blend_shares(errors: Floats, prior: Floats, horizons: float) -> Floats:
    """Shares of shape (members, steps), from errors of shape (members, origins, steps).

    They minimise the held-out squared error (Bates and Granger, 1969), and lean towards `prior`
    as far as `horizons`, the number of held-out stretches that do not overlap, is small.
    """
    steps = errors.shape[2]
    sizes = np.sqrt(np.square(errors).mean(axis=1).min(axis=0))
    scaled = errors / np.where(sizes > 0, sizes, 1)
    overall = _best_shares(scaled)
    shares = np.empty((len(errors), steps))
    for band in step_bands(steps):
        samples = horizons * steps / band.stop  # Errors overlap less at nearer steps.
        trust = samples / (samples + _PRIOR_HORIZONS)
        fitted = trust * _best_shares(scaled[:, :, band]) + (1 - trust) * overall
        # The prior also loses its weight as far as the held-out rows speak against it.
        misfits = [
            np.square(np.tensordot(mix, scaled[:, :, band], 1)).sum() for mix in (prior, fitted)
        ]
        excess = max(0.0, misfits[0] / misfits[1] - 1) if misfits[1] else 0.0
        doubt = (1 - trust) / (1 + samples * excess / _PRIOR_HORIZONS)
        shares[:, band] = (doubt * prior + (1 - doubt) * fitted)[:, None]
    return shares


def _best_shares(errors: Floats) -> Floats:
    flat = errors.reshape(len(errors), -1)
    products = flat @ flat.T
    least = products.diagonal().min()
    if least == 0:
        exact: Floats = np.eye(len(errors))[products.diagonal().argmin()]
        return exact
    values, vectors = np.linalg.eigh(products / least)
    root = np.sqrt(values.clip(0) + _RIDGE)[:, None] * vectors.T
    system = np.vstack([root, np.full(len(errors), _SUM_WEIGHT)])
    shares: Floats = nnls(system, np.append(np.zeros(len(errors)), _SUM_WEIGHT))[0]
    shares /= shares.sum()
    return shares


def lead_in_standard_errors(errors: Floats, rival_errors: Floats, horizons: float) -> float:
    """How far squared errors of shape (origins, steps) lie below a rival's."""
    gains = (rival_errors**2 - errors**2).sum(axis=1)
    stretches = int(min(horizons, len(gains), 40))
    if stretches < 4:
        return 0.0
    means = np.array([part.mean() for part in np.array_split(gains, stretches)])
    error = means.std(ddof=1) / np.sqrt(stretches)
    return float(means.mean() / error) if error else 0.0


def dependence_of_changes(y: Floats) -> float:
    """−log₁₀ of the p that the changes are independent, as a random walk's are.

    This is Ljung and Box's test (1978) on ranks, which a few large changes cannot mask.
    """
    ranks = stats.rankdata(np.diff(y[~np.isnan(y)]))
    ranks -= ranks.mean()
    count = len(ranks)
    lags = np.arange(1, min(_TESTED_LAGS, count // 5) + 1)
    if len(lags) == 0 or not ranks.any():
        return 0.0
    correlations = np.array([ranks[lag:] @ ranks[:-lag] for lag in lags]) / (ranks @ ranks)
    statistic = count * (count + 2) * np.sum(correlations**2 / (count - lags))
    return float(-stats.chi2.logsf(statistic, len(lags)) / np.log(10))


def ramp(values: Floats | float, start: float, end: float) -> Floats:
    """0 up to `start`, 1 from `end`, and a line between them."""
    return np.asarray(np.interp(values, [start, end], [0, 1]))
