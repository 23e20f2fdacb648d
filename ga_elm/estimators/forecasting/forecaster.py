"""`Forecaster`: from a table to a dated forecast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, Unpack

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils.validation import check_is_fitted

from ...data.frames import ReadingOptions
from ...data.reading.names import Columns
from ...data.series import SeriesSource, TimeSeries, load_series
from ...data.series_clock import Clock
from ...data.series_seasons import find_seasons
from ...data.wording import counted
from ...runtime.blas import serial_blas
from ...runtime.checks import check_integer, check_memory, check_number
from ...runtime.types import Floats, Indices, RandomState
from ...search.seeding import resolve_seed
from ..catalogue import make_model
from .columns import SeriesColumns
from .lags import Lags
from .model import Forecast, TargetModel
from .newer import Rows, following_rows, with_future
from .reading import future_rows, read_future, read_like
from .training import train_doubting_seasons

MOST_STEPS = 10_000
_SPARE_VALUES = 8  # Beyond a horizon to learn from and a horizon to check on.
_BYTES_PER_STEP = 300  # For each origin of the hold-outs, with all members and ridges.
_MOST_ORIGINS = 5000


@dataclass(repr=False, eq=False)
class Forecaster(BaseEstimator):  # type: ignore[misc]
    """Forecasts all steps of a horizon, with intervals.

    Parameters
    ----------
    horizon : int
        The number of steps to forecast.
    model : regressor or name of one, optional
        Forecasts alone from the evolved inputs, as `GAELMRegressor(method="classic")` or "elm"
        would. By default an ELM is blended with linear, smoothing and naive forecasts.
    seasons : "auto", or a number of steps, or a list of them, default="auto"
    coverage : float between 0 and 1, default=0.9
        The share of outcomes that the intervals should hold.
    random_state : int, NumPy generator or None, default=0

    Attributes
    ----------
    seasons_ : dict
        For each target, the seasons in steps.
    inputs_ : dict
        For each target, the lags and inputs that evolution kept.
    shares_ : DataFrame
        Each member's mean share of each target's forecast.
    history_ : DataFrame or None
        The log of the first target's evolution, which `plot_convergence` draws.
    notes_ : list of str
        What was decided about the table.

    Examples
    --------
    >>> import ga_elm, numpy as np, pandas as pd
    >>> days = pd.date_range("2024-01-01", periods=140)
    >>> sales = pd.Series(np.arange(140) + 20 * (days.day_of_week == 1), days)
    >>> ga_elm.Forecaster(horizon=3).fit(sales).predict().prediction.round().tolist()
    [140.0, 161.0, 142.0]
    """

    horizon: int
    model: BaseEstimator | str | None = None
    seasons: Literal["auto"] | float | Sequence[float] = "auto"
    coverage: float = 0.9
    random_state: RandomState = 0

    def fit(
        self,
        data: SeriesSource,
        target: Columns | None = None,
        *,
        known: Columns = (),
        time: Columns | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> Self:
        """Learn from a series.

        Parameters
        ----------
        data : path, DataFrame, Series, array, or what `load_series` returns
        target : column or list of columns, optional
            By default the last. The past of all other columns serves as inputs.
        known : column or list of columns, default=()
            Columns whose future is known, such as holidays or a weather forecast.
        time : column or list of columns, optional
            Found by default.
        **reading
            Options of `read_table`, such as `drop` and `na`.
        """
        series = load_series(data, target, known=known, time=time, **reading)
        self.check(series)
        regressor = make_model(self.model, False) if isinstance(self.model, str) else self.model
        columns, notes = SeriesColumns.learn(series)
        numbers = columns.numbers(series)
        past = numbers[: series.length]
        rng = np.random.default_rng(resolve_seed(self.random_state))
        trained = {}
        for name in series.targets:
            history = columns.history(past, series.length, name, self.horizon, series.start)
            history = history.rows(int(np.isnan(history.y).argmin()), series.length)
            seasons = self.seasons_of(series, name)
            inputs = (columns.past_names(name), columns.known_names)
            lags = Lags.for_rows(len(history.y), seasons, *inputs)
            season = naive_season(seasons, series.clock, len(history.y))
            trusted = series.clock.calendar_seasons if isinstance(self.seasons, str) else seasons
            with serial_blas:
                trained[name] = train_doubting_seasons(
                    history, lags, season, trusted, regressor, rng
                )

        self.models_: dict[str, TargetModel] = {name: one.model for name, one in trained.items()}
        self.clock_ = series.clock
        self.columns_ = columns
        memory = max(model.memory for model in self.models_.values())
        self.rows_ = Rows(numbers, series.start, series.length).latest(memory)
        self.future_rows_ = future_rows(series, columns.known)
        self.seasons_ = {name: one.seasons for name, one in trained.items()}
        self.inputs_ = {name: one.chosen_inputs for name, one in trained.items()}
        self.shares_ = pd.DataFrame({name: one.shares for name, one in trained.items()}).fillna(0)
        self.history_ = trained[series.targets[0]].log
        self.notes_ = [*series.notes, *notes]
        return self

    def predict(
        self,
        data: "SeriesSource | None" = None,
        *,
        future: "SeriesSource | None" = None,
        coverage: float | None = None,
        **reading: Unpack[ReadingOptions],
    ) -> pd.DataFrame:
        """Forecast the steps after the training rows, or after newer rows, without fitting again.

        Parameters
        ----------
        data : like that of `fit`, optional
            The whole series so far, or only the rows that came since training.
        future : table, optional
            The known columns over the horizon, if no rows after the target's last value hold them.
        coverage : float between 0 and 1, optional
            By default the forecaster's.
        **reading
            Options of `read_table`. By default a file is read as the training file was.

        Returns
        -------
        DataFrame
            A row for each step, indexed by its time, with the columns prediction, lower and
            upper. With several targets, `forecast[target]` is such a table.
        """
        check_is_fitted(self)
        rows = self.rows_
        clock = self.clock_
        ahead = self.future_rows_
        after = rows.stop
        if data is not None:
            series = read_like(data, self.columns_, clock, reading)
            rows = following_rows(self.rows_, series, self.columns_, self.models_)
            clock = series.clock
            ahead = future_rows(series, self.columns_.known)
            after = series.start + series.length
        times = clock.times(after + np.arange(self._steps))
        if future is not None:
            rows = with_future(rows, read_future(future, self.columns_, clock, after, self._steps))
        elif self.columns_.known and ahead < self._steps:
            raise ValueError(
                f"the forecast needs {', '.join(self.columns_.known)} for the "
                f"{counted(self._steps, 'step')} from {times[0]} on, but has them for {ahead}: add "
                "those rows to the table with the target left empty, or pass them as `future`"
            )
        forecasts = self._forecast(rows, np.array([rows.length - 1]), coverage)
        tables = {
            name: pd.DataFrame(np.vstack(forecast).T, times, list(Forecast._fields))
            for name, forecast in forecasts.items()
        }
        return pd.concat(tables, axis=1) if len(tables) > 1 else tables.popitem()[1]

    def forecast_from(self, series: TimeSeries, origins: Indices) -> dict[str, Forecast]:
        """Each target's forecasts after each of some rows of the series that training began.

        Parameters
        ----------
        series : TimeSeries
        origins : array of int
            Rows in rising order. A forecast uses no later row, but for the known columns.
        """
        check_is_fitted(self)
        rows = Rows(self.columns_.numbers(series), series.start, series.length)
        return self._forecast(rows, origins, None)

    def trial_forecast(self) -> Floats:
        """A forecast from the stored rows, in which known columns may simply keep their value."""
        forecasts = self._forecast(self.rows_, np.array([self.rows_.length - 1]), None)
        self.clock_.times(np.array([self.rows_.stop]))
        return np.array(list(forecasts.values()))

    def check(self, series: TimeSeries) -> None:
        """Refuse bad settings, and a series that is too short for them.

        Parameters
        ----------
        series : TimeSeries
        """
        check_integer("horizon", self.horizon, 1, MOST_STEPS)
        check_number("coverage", self.coverage, 0, 1, "()")
        is_model = isinstance(self.model, BaseEstimator) and is_regressor(self.model)
        if not (self.model is None or isinstance(self.model, str) or is_model):
            raise ValueError(f"model must be a regressor or the name of one, got {self.model!r}")
        needed = fewest_values(self.horizon)
        for name in series.targets:
            count = int(series.table[name].iloc[: series.length].count())
            if count < needed:
                raise ValueError(
                    f"the series is too short for a horizon of {self.horizon}: {name!r} has "
                    f"{counted(count, 'value')} to learn from, and needs at least {needed}"
                )
        size = _BYTES_PER_STEP * self.horizon * min(series.length // 2, _MOST_ORIGINS)
        check_memory(f"a horizon of {self.horizon:,} steps", size)

    def seasons_of(self, series: TimeSeries, target: str) -> tuple[float, ...]:
        """The seasons that were given, or else those that a target shows.

        Parameters
        ----------
        series : TimeSeries
        target : str
        """
        if isinstance(self.seasons, str) and self.seasons == "auto":
            values = series.table[target].to_numpy()[: series.length]
            return find_seasons(values, series.clock.calendar_seasons)
        given = np.ravel(self.seasons).tolist()
        for season in given:
            check_number("a season, unless seasons is 'auto',", season, 1, series.length)
        return tuple(sorted({float(season) for season in given if season >= 2}))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "models_")

    @property
    def _steps(self) -> int:
        """The horizon that was fitted."""
        return int(next(iter(self.models_.values())).shares.shape[1])

    def _forecast(
        self, rows: Rows, origins: Indices, coverage: float | None
    ) -> dict[str, Forecast]:
        coverage = self.coverage if coverage is None else coverage
        check_number("coverage", coverage, 0, 1, "()")
        forecasts = {}
        for name, model in self.models_.items():
            history = self.columns_.history(
                rows.numbers, rows.length, name, self._steps, rows.start
            )
            with serial_blas:
                forecasts[name] = model.forecast(history, origins, coverage)
        return forecasts


def fewest_values(horizon: int) -> int:
    return 2 * horizon + _SPARE_VALUES


def naive_season(seasons: Sequence[float], clock: Clock, rows: int) -> int:
    """The season that the naive forecast repeats: the shortest found, or the calendar's, or 1."""
    fitting = [season for season in (*seasons, *clock.calendar_seasons) if season <= rows]
    return round(fitting[0]) if fitting else 1
