"""One task of a backtest: learn up to a cut, and forecast from each origin until the next."""

import base64
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.series import TimeSeries
from ...estimators.forecasting import Forecaster
from ...estimators.forecasting.history import History
from ...estimators.forecasting.model import Forecast
from ...estimators.forecasting.readouts import GivenModel
from ...runtime.blas import serial_blas
from ...runtime.files import Document
from ...runtime.types import Floats, Indices
from ..running import Outcome
from .baselines import baseline_forecast

_STORED_NUMBER = "<f8"


@dataclass(frozen=True, eq=False)
class Leg:
    """Origins that share one fit, on the rows up to the first of them."""

    series: TimeSeries
    origins: Indices
    horizon: int

    @property
    def cut(self) -> int:
        return int(self.origins[0]) + 1


def target_history(series: TimeSeries, target: str, horizon: int) -> History:
    """A target alone."""
    y = series.table[target].to_numpy()[: series.length]
    return History(y, np.zeros((len(y), 0)), np.zeros((len(y) + horizon, 0)))


def walk_forecaster(forecaster: Forecaster, leg: Leg) -> Outcome:
    started = time.perf_counter()
    forecaster.fit(leg.series.head(leg.cut))
    scores: Document = {"fit_seconds": time.perf_counter() - started}
    forecasts = forecaster.forecast_from(leg.series, leg.origins)
    scores["forecasts"] = _packed(list(forecasts.values()))

    learners = forecaster.models_[leg.series.targets[0]].members.learners
    given = [learner.regressor for learner in learners if isinstance(learner, GivenModel)]
    log = getattr(given[0], "history_", None) if given else None
    if log is not None:
        columns = [name for name in ("gen", "evaluations", "best") if name in log]
        scores["search"] = {"log": log[columns].to_dict("list"), "attrs": log.attrs}
    return Outcome(scores, log)


def walk_baseline(name: str, leg: Leg, seasons: Sequence[int], coverage: float) -> Outcome:
    started = time.perf_counter()
    forecasts = []
    for target, season in zip(leg.series.targets, seasons, strict=True):
        history = target_history(leg.series, target, leg.horizon)
        with serial_blas:
            forecasts.append(
                baseline_forecast(name, history, leg.cut, leg.origins, season, coverage)
            )
    return Outcome({"fit_seconds": time.perf_counter() - started, "forecasts": _packed(forecasts)})


def _packed(forecasts: Sequence[Forecast]) -> str:
    """A task's record is JSON, in which a list of so many numbers would be slow."""
    return base64.b64encode(np.array(forecasts, _STORED_NUMBER).tobytes()).decode()


def unpacked(text: str, leg: Leg) -> Floats:
    """Of shape (targets, 3, origins, steps): the prediction, and the lower and upper ends."""
    numbers = np.frombuffer(base64.b64decode(text), _STORED_NUMBER)
    return numbers.reshape(-1, len(Forecast._fields), len(leg.origins), leg.horizon)
