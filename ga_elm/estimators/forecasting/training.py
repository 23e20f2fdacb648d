"""Fits the forecast of one target. Every choice is made on time-ordered hold-outs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from ...runtime.types import Floats, Indices
from ..regression import LEAST_ROWS_FOR_SIGN
from .bands import Bands, change_sizes
from .blend import blend_shares, blended, dependence_of_changes, lead_in_standard_errors, ramp
from .folds import Fold, make_folds
from .guard import Guard
from .history import History, last_season, thinned
from .lags import Lags, without_pattern
from .learners import Inputs, training_origins
from .model import Members, TargetModel
from .pattern import Pattern
from .readouts import fit_given_model, fit_linked_elms
from .selection import evolve_inputs
from .smoothing import Smoother, grows_in_proportion
from .spikes import find_spikes

_FEWEST_EXAMPLES = 40  # With fewer in the first fold, only the smoothers and naive forecasts count.
_FEWEST_EXAMPLES_FOR_MODEL = 5
_ROWS_FOR_EVEN_PRIOR = 700
_LEAST_MEMORY = 10_000
_SEASONS_OF_MEMORY = 100
_MOST_NAIVE_ORIGINS = 5000
_CLEAR_GAIN = 0.9  # A ratio of held-out errors.
# The blend replaces the last value between these levels of evidence. Chance seldom reaches the
# first, although the members were chosen on the same rows.
_CHI_SQUARED = (11.0, 16.0)
_DEPENDENCE = (3.0, 4.0)  # A p from 0.001 to 0.0001.
_STANDARD_ERRORS = (3.2, 4.2)


class Trained(NamedTuple):
    model: TargetModel
    shares: dict[str, float]  # Each member's, as a mean over the steps.
    chosen_inputs: list[str]
    log: pd.DataFrame | None  # Of the evolution of the inputs.
    seasons: tuple[float, ...]
    held_out_error: float  # The RMSE of its forecasts in the folds.


@dataclass(frozen=True)
class _Stage:
    """Members that were fitted to all rows, and their forecasts in the folds."""

    members: Members
    held_out: Floats  # Of shape (members, origins, steps).
    names: list[str]
    chosen_inputs: Sequence[str] = ()
    log: pd.DataFrame | None = None


def train_doubting_seasons(
    history: History,
    lags: Lags,
    season: int,
    trusted: Sequence[float],
    model: BaseEstimator | None,
    rng: np.random.Generator,
) -> Trained:
    """Like `train`, but drop the seasons that are not `trusted`, if that is clearly better.

    A cycle whose phase drifts, as in a chaotic system, looks like a season in the periodogram.
    Taking fixed waves out of it then hides the dynamics from the learners.
    """
    trained = train(history, lags, season, model, rng)
    kept = tuple(length for length in lags.seasons if length in trusted)
    if kept == lags.seasons:
        return trained
    plainer = train(history, replace(lags, seasons=kept), season, model, rng)
    return plainer if plainer.held_out_error < _CLEAR_GAIN * trained.held_out_error else trained


def train(
    history: History,
    lags: Lags,
    season: int,
    model: BaseEstimator | None,
    rng: np.random.Generator,
) -> Trained:
    """`season` is that of the naive forecast. A `model` forecasts alone, in place of the blend."""
    terms = Pattern.draw(history, lags.seasons, rng)
    history, spike_size = find_spikes(history, terms.fitted(history))
    folds = make_folds(history, most=None if model is None else 1)
    origins = np.concatenate([fold.origins for fold in folds])
    logs = [False, True] if model is None and grows_in_proportion(history.y) else [False]
    smoothed_season = round(min(lags.seasons, default=1))

    def smoothed(rows: History) -> Members:
        smoothers = [Smoother.learn(rows, terms, smoothed_season, in_logs) for in_logs in logs]
        return Members(season, tuple(smoothers))

    in_folds = [smoothed(fold.training) for fold in folds]
    held_out = [
        members.forecasts(history, fold.origins)
        for members, fold in zip(in_folds, folds, strict=True)
    ]
    names = ["last value", "last season", "smoothing", "smoothing of logs"][: 2 + len(logs)]
    stage = _Stage(smoothed(history), np.concatenate(held_out, axis=1), names)

    examples = len(training_origins(folds[0].training, lags))
    if model is not None and examples < _FEWEST_EXAMPLES_FOR_MODEL:
        raise ValueError(
            f"the series is too short to train a model for a horizon of {history.horizon}: "
            "shorten the horizon, or use the default model"
        )
    if model is not None or examples >= _FEWEST_EXAMPLES:
        patterns = [members.smoothers[0].pattern for members in in_folds]
        stage = _with_learners(stage, history, lags, folds, patterns, model, rng)

    errors = stage.held_out - history.outcomes(origins)
    if model is None:
        shares = _shares(stage, history, origins, np.nan_to_num(errors))
    else:
        shares = np.zeros((len(errors), history.horizon))
        shares[-1] = 1
    fitted = _finish(stage.members, shares, history, origins, errors, is_guarded=model is None)
    memory = max(_LEAST_MEMORY, round(_SEASONS_OF_MEMORY * max(lags.seasons, default=1)))
    fitted = replace(fitted, memory=memory, spike_size=spike_size)
    mean_shares = dict(zip(stage.names, shares.mean(axis=1).tolist(), strict=True))
    error = float(np.sqrt(np.mean(np.nan_to_num(blended(errors, shares)) ** 2)))
    return Trained(fitted, mean_shares, list(stage.chosen_inputs), stage.log, lags.seasons, error)


def _with_learners(
    stage: _Stage,
    history: History,
    lags: Lags,
    folds: list[Fold],
    patterns: list[Pattern],
    model: BaseEstimator | None,
    rng: np.random.Generator,
) -> _Stage:
    pairs = []
    units = []
    for fold, pattern in zip(folds, patterns, strict=True):
        inputs, earlier = Inputs.learn(fold.training, lags, pattern)
        pairs.append((earlier, inputs.examples(history, fold.origins)))
        units.append(inputs.units)
    chosen, log = evolve_inputs(pairs, seed=int(rng.integers(2**31)))
    inputs, whole = Inputs.learn(history, lags, stage.members.smoothers[0].pattern)
    if model is None:
        fitted = fit_linked_elms(pairs, whole, chosen, rng)
    else:
        fitted = fit_given_model(model, pairs, whole, chosen, rng)

    forecasts = [
        later.no_change + changes * unit
        for (_, later), changes, unit in zip(pairs, fitted.held_out, units, strict=True)
    ]
    return _Stage(
        replace(stage.members, inputs=inputs, learners=tuple(fitted.learners.values())),
        np.concatenate([stage.held_out, np.concatenate(forecasts, axis=1)]),
        [*stage.names, *fitted.learners],
        [name for name, is_chosen in zip(whole.names, chosen, strict=True) if is_chosen],
        log,
    )


def _shares(stage: _Stage, history: History, origins: Indices, errors: Floats) -> Floats:
    """The blend's shares, or all for the last value unless the series is clearly no random walk."""
    horizons = (origins[-1] - origins[0] + 1) / history.horizon
    smoothers = stage.members.smoothers
    prior = np.zeros(len(errors))
    # With few rows, few parameters do best. With many, the learners do.
    learners = len(stage.members.learners)
    if learners:
        prior[-learners:] = len(history.y) / (len(history.y) + _ROWS_FOR_EVEN_PRIOR) / learners
    prior[1 + len(smoothers)] = 1 - prior.sum()
    shares = blend_shares(errors, prior, horizons)

    mixed = blended(errors, shares)
    over_all_steps = lead_in_standard_errors(mixed, errors[0], horizons)
    at_first_step = lead_in_standard_errors(mixed[:, :1], errors[0, :, :1], len(origins))
    trust = max(
        float(ramp(smoothers[-1].evidence(history), *_CHI_SQUARED)),
        float(ramp(max(over_all_steps, at_first_step), *_STANDARD_ERRORS)),
        float(ramp(dependence_of_changes(history.y), *_DEPENDENCE)),
    )
    shares *= trust
    shares[0] += 1 - trust
    return shares


def _finish(
    members: Members,
    shares: Floats,
    history: History,
    origins: Indices,
    errors: Floats,
    is_guarded: bool,
) -> TargetModel:
    """Add the intervals, and the sign that forecasts keep."""
    present = np.flatnonzero(~np.isnan(history.y))
    errors = blended(errors, shares)
    if (shares[0] == 1).all():  # The last value learns nothing, so every row is a hold-out.
        origins = thinned(present[:-1], _MOST_NAIVE_ORIGINS)
        errors = last_season(history, origins, 1) - history.outcomes(origins)
        is_guarded = False
    rest = without_pattern(history, members.smoothers[0].pattern.values(history))
    bands = Bands.learn(change_sizes(history, rest), origins, errors)
    return TargetModel(
        members, shares, bands, _sign(history.y[present]), Guard.learn(errors, is_guarded), memory=0
    )


def _sign(values: Floats) -> float:
    """1 or −1 for a series that keeps to one side of zero. One that heads for it may cross."""
    thirds = [np.abs(part).mean() for part in np.array_split(values, 3)]
    heads_for_zero = thirds[0] > thirds[1] > thirds[2] and np.count_nonzero(values == 0) < 2
    if len(values) < LEAST_ROWS_FOR_SIGN or heads_for_zero:
        return 0.0
    return float(np.select([values.min() >= 0, values.max() <= 0], [1, -1], 0))
