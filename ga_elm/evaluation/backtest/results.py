"""What a backtest found."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.series import TimeSeries
from ...runtime.files import Document, PathLike
from ...runtime.types import Floats, Indices
from ..statistics import holm
from .baselines import BASELINES
from .findings import Findings
from .measures import MEASURES, diebold_mariano, mase_scale, mean_of_present, measure
from .report import backtest_page
from .verdict import verdict
from .walk import target_history


class Walk(NamedTuple):
    """One model's forecasts with one seed, of shape (targets, 3, origins, steps)."""

    model: str
    repeat: int
    forecasts: Floats
    fit_seconds: float
    search: Document | None  # The log of the model's own search, if it has one.


@dataclass(frozen=True, eq=False, repr=False)
class Backtest:
    """The result of `backtest`. With several targets, each table has a level or column for them.

    Attributes
    ----------
    scores : DataFrame
        For each model: mae, rmse, mape (in percent), mase, coverage and fit_seconds, over all
        origins and steps, as means over the repeats.
    by_step : DataFrame
        The same errors for each model and step.
    runs : DataFrame
        The same for each model and repeat.
    tests : DataFrame
        The Diebold-Mariano test of squared errors, for each forecaster against each other model.
        A negative statistic favours `model`. `p_holm` allows for the number of tests.
    predictions : DataFrame
        Every forecast: model, repeat, origin, step, time, actual, prediction, lower, upper.
    failures : dict
        The cause, for each forecaster that failed.
    """

    series: TimeSeries
    origins: Indices
    seasons: tuple[int, ...]  # For each target, that of the naive forecast and of the MASE.
    refits: int
    coverage: float
    walks: list[Walk]
    failures: dict[str, str]

    @property
    def horizon(self) -> int:
        return int(self.walks[0].forecasts.shape[-1])

    @cached_property
    def runs(self) -> pd.DataFrame:
        return self._for_users(self._runs, ["model", "repeat"])

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._for_users(self._scores, ["model"])

    @cached_property
    def by_step(self) -> pd.DataFrame:
        return self._for_users(self._by_step, ["model", "step"])

    @cached_property
    def tests(self) -> pd.DataFrame:
        return self._for_users(self._tests, ["model", "against"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        times = self.series.times
        origins = np.repeat(self.origins, self.horizon)
        steps = np.tile(np.arange(1, self.horizon + 1), len(self.origins))
        shared = pd.DataFrame(
            {"origin": times[origins], "step": steps, "time": times[origins + steps]}
        )
        parts = []
        for index, target in enumerate(self.series.targets):
            for walk in self.walks:
                prediction, lower, upper = walk.forecasts[index].reshape(3, -1)
                labels = {"target": target, "model": walk.model, "repeat": walk.repeat}
                values = {"prediction": prediction, "lower": lower, "upper": upper}
                part = shared.assign(**labels, actual=self._actual[index].ravel(), **values)
                parts.append(part[[*labels, *shared, "actual", *values]])
        return self._for_users(pd.concat(parts, ignore_index=True), [])

    def table(self) -> pd.DataFrame:
        """The scores to print or publish, with the best model first."""
        tables = {one.target: one.table() for one in self.findings()}
        return self._for_users(pd.concat(tables, names=["target"]).reset_index(0), [])

    def verdict(self) -> str:
        """In words, for each target. If a naive forecast is as good, the first sentence says so."""
        return verdict(self.findings(), self.failures)

    def report(self, folder: PathLike) -> Path:
        """Write report.html with its figures and tables, and return its path.

        Parameters
        ----------
        folder : str or Path
        """
        page = backtest_page(f"Backtest of {self.series.name}", self.verdict(), self.findings())
        return page.write(Path(folder))

    def findings(self) -> list[Findings]:
        """Each target's part of the results."""

        def of(table: pd.DataFrame, target: str) -> pd.DataFrame:
            return table[table.target == target].drop(columns="target")

        return [
            Findings(
                self.series,
                target,
                self.origins,
                self.seasons[index],
                self.refits,
                self.coverage,
                scores=of(self._scores, target).set_index("model"),
                runs=of(self._runs, target),
                by_step=of(self._by_step, target),
                tests=of(self._tests, target),
                forecasts={w.model: w.forecasts[index] for w in self.walks if w.repeat == 0},
                searches=self._searches() if index == 0 else {},
            )
            for index, target in enumerate(self.series.targets)
        ]

    def __repr__(self) -> str:
        return f"{self.table().to_string(index=False)}\n\n{self.verdict()}"

    @cached_property
    def _actual(self) -> list[Floats]:
        histories = [
            target_history(self.series, name, self.horizon) for name in self.series.targets
        ]
        return [history.outcomes(self.origins) for history in histories]

    def _measured(self, axis: int | None) -> pd.DataFrame:
        parts = []
        for index, target in enumerate(self.series.targets):
            training = self.series.table[target].to_numpy()[: self.origins[0] + 1]
            scale = mase_scale(training, self.seasons[index])
            for walk in self.walks:
                errors = measure(walk.forecasts[index], self._actual[index], scale, axis)
                part = pd.DataFrame({name: np.ravel(value) for name, value in errors.items()})
                labels = {"target": target, "model": walk.model, "repeat": walk.repeat}
                parts.append(
                    part.assign(**labels, step=part.index + 1, fit_seconds=walk.fit_seconds)
                )
        return pd.concat(parts, ignore_index=True)

    @cached_property
    def _runs(self) -> pd.DataFrame:
        return self._measured(axis=None).drop(columns="step")

    @cached_property
    def _scores(self) -> pd.DataFrame:
        groups = self._runs.groupby(["target", "model"], sort=False)
        return groups[[*MEASURES, "fit_seconds"]].mean().reset_index()

    @cached_property
    def _by_step(self) -> pd.DataFrame:
        groups = self._measured(axis=0).groupby(["target", "model", "step"], sort=False)
        return groups[list(MEASURES)].mean().reset_index()

    @cached_property
    def _tests(self) -> pd.DataFrame:
        stride = self.origins[1] - self.origins[0] if len(self.origins) > 1 else 1
        overlap = math.ceil(self.horizon / stride)
        parts = []
        for index, target in enumerate(self.series.targets):
            losses: dict[str, list[Floats]] = {}
            for walk in self.walks:
                squares = (walk.forecasts[index, 0] - self._actual[index]) ** 2
                losses.setdefault(walk.model, []).append(mean_of_present(squares, axis=1))
            means = {model: np.mean(repeats, axis=0) for model, repeats in losses.items()}
            rows = [
                (target, model, other, *diebold_mariano(means[model] - means[other], overlap))
                for model, other in combinations(means, 2)
                if model not in BASELINES
            ]
            part = pd.DataFrame(rows, columns=["target", "model", "against", "statistic", "p"])
            adjusted = holm(part.p.fillna(1).to_numpy(float))
            parts.append(part.assign(p_holm=np.where(part.p.isna(), np.nan, adjusted)))
        return pd.concat(parts, ignore_index=True)

    def _searches(self) -> dict[str, list[pd.DataFrame]]:
        logs: dict[str, list[pd.DataFrame]] = {}
        for walk in self.walks:
            if walk.search:
                log = pd.DataFrame(walk.search["log"])
                log.attrs = walk.search["attrs"]
                logs.setdefault(walk.model, []).append(log)
        return logs

    def _for_users(self, table: pd.DataFrame, index: list[str]) -> pd.DataFrame:
        if len(self.series.targets) == 1:
            table = table.drop(columns="target")
        elif index:
            index = ["target", *index]
        return table.set_index(index) if index else table.reset_index(drop=True)
