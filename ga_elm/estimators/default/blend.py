"""The members' shares, by stacking (L. Breiman, "Stacked regressions", 1996)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize, nnls

from ...network.problem import Problem, expectile_weights
from ...network.steps import Linear, Sum
from ...runtime.types import Floats, Indices
from .logits import log_loss
from .member import Member

_EVEN_PULL = 10  # In rows: draws the blend toward equal shares where few rows speak.
_LEAST_SHARE = 0.03  # A smaller one is not worth its neurons.
_MOST_ROWS = 20_000
# As in `calibration`: a weak prior keeps the logits finite, and the floor keeps their order.
_WEAK_PRIOR = 0.02
_LEAST_SHARPNESS = 0.1
_NEARLY_NOTHING = 4e-4  # A floor under each share, so that their sum is never zero.


def blend(members: Sequence[Member], problem: Problem, classes: bool) -> tuple[Member, Floats]:
    """The blend that predicts the held-out rows best, and each member's part in it, summing to one.

    For classes, its outputs are logits.
    """
    unseen = np.stack([member.unseen for member in members], axis=-1)
    known = _known_rows(unseen)
    outputs = problem.Y.shape[1]
    if classes:
        shares, offsets = _log_loss_shares(unseen[known], problem.take(known))
    else:
        shares = _least_squares_shares(unseen[known], problem.take(known))
        offsets = np.zeros(outputs)
    used = np.flatnonzero(shares).tolist()
    total = Sum(tuple(members[index].steps for index in used), shares[used, None])
    steps = (total, Linear(np.eye(outputs), offsets))
    blended = Member(steps, unseen[:, :, used] @ shares[used] + offsets)
    # Class members' outputs have different scales, so their parts go by the spread that they add.
    parts = shares * unseen[known].std(axis=0).mean(axis=0) if classes else shares
    return blended, parts / (parts.sum() or 1)


def calibrated_log_loss(member: Member, problem: Problem) -> float:
    """A class member's summed held-out loss, once its logits have their best scale and offsets."""
    unseen = member.unseen[:, :, None]
    known = _known_rows(unseen)
    rows = problem.take(known)
    sharpness, offsets = _fit_logits(unseen[known], rows, _LEAST_SHARPNESS)
    loss, _ = log_loss(unseen[known] @ sharpness + offsets, (rows.Y + 1) / 2, rows.weights)
    return loss


def _known_rows(unseen: Floats) -> Indices:
    """Enough of the rows that all members have held out."""
    known = np.flatnonzero(np.isfinite(unseen).all(axis=(1, 2)))
    return known[:: len(known) // _MOST_ROWS + 1]


def _least_squares_shares(unseen: Floats, rows: Problem) -> Floats:
    count = unseen.shape[2]
    errors = rows.Y[:, :, None] - unseen
    importance = rows.weights[:, None] * expectile_weights(errors.mean(axis=2), rows.tau)
    errors = (errors * np.sqrt(importance)[:, :, None]).reshape(-1, count)
    errors /= np.linalg.norm(errors, axis=0).min().clip(np.sqrt(np.finfo(float).tiny))
    # A last equation asks for Σ s = 1. The others ask for zero, so scaling s scales their errors
    # alike: dividing this solution by its sum gives the best shares that do sum to one.
    pull = np.sqrt(_EVEN_PULL / len(unseen)) * np.eye(count)
    system = np.vstack([pull, errors, np.ones(count)])
    shares: Floats = nnls(system, np.r_[np.zeros(len(system) - 1), 1])[0]
    shares /= shares.sum()
    return _without_small(shares)


def _log_loss_shares(unseen: Floats, rows: Problem) -> tuple[Floats, Floats]:
    """Each member is first brought to the scale of logits, so that equal shares mean the same."""
    alone = [
        _fit_logits(unseen[:, :, [member]], rows, _LEAST_SHARPNESS)[0][0]
        for member in range(unseen.shape[2])
    ]
    shares, _ = _fit_logits(unseen * alone, rows, _NEARLY_NOTHING)
    shares = _without_small(shares) * alone
    (sharpness,), offsets = _fit_logits((unseen @ shares)[:, :, None], rows, _LEAST_SHARPNESS)
    return sharpness * shares, offsets


def _fit_logits(unseen: Floats, rows: Problem, least_share: float) -> tuple[Floats, Floats]:
    """The shares and offsets with the least log loss."""
    _, outputs, count = unseen.shape
    doubt = 1 / (rows.weights.sum() + 2)  # Platt's smoothing.
    targets = (1 - doubt) * (rows.Y + 1) / 2 + doubt / max(outputs, 2)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        shares, offsets = np.split(parameters, [count])
        loss, slopes = log_loss(unseen @ shares + offsets, targets, rows.weights)
        unevenness = shares - shares.mean()
        loss += (_EVEN_PULL * unevenness @ unevenness + _WEAK_PRIOR * parameters @ parameters) / 2
        by_share = np.einsum("nk,nkm->m", slopes, unseen) + _EVEN_PULL * unevenness
        return loss, np.r_[by_share, slopes.sum(axis=0)] + _WEAK_PRIOR * parameters

    start = np.r_[np.full(count, 1 / count), np.zeros(outputs)]
    bounds = [(least_share, None)] * count + [(None, None)] * outputs
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count], best[count:]


def _without_small(shares: Floats) -> Floats:
    """The same total, from the shares that are large enough."""
    kept: Floats = np.where(shares >= _LEAST_SHARE * shares.sum(), shares, 0)
    kept *= shares.sum() / kept.sum()
    return kept
