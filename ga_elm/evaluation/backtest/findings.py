"""One target's part of a backtest, as the verdict and the report need it."""

from dataclasses import dataclass

import pandas as pd

from ...data.series import TimeSeries
from ...runtime.types import Floats, Indices
from .baselines import BASELINES, NAIVE

HEADINGS = {
    "mae": "MAE",
    "rmse": "RMSE",
    "mape": "MAPE (%)",
    "mase": "MASE",
    "coverage": "Coverage",
    "fit_seconds": "Fit (s)",
}


@dataclass(frozen=True, eq=False)
class Findings:
    """The tables are those of `Backtest`. `forecasts` holds each model's first repeat."""

    series: TimeSeries
    target: str
    origins: Indices
    season: int
    refits: int
    coverage: float
    scores: pd.DataFrame
    runs: pd.DataFrame
    by_step: pd.DataFrame
    tests: pd.DataFrame
    forecasts: dict[str, Floats]
    searches: dict[str, list[pd.DataFrame]]

    @property
    def forecasters(self) -> list[str]:
        """The user's models, with the lowest RMSE first."""
        return list(self.scores.rmse.drop(list(BASELINES)).sort_values(kind="stable").index)

    @property
    def better_naive(self) -> str:
        return str(self.scores.rmse[list(NAIVE)].idxmin())

    def p(self, first: str, second: str, column: str = "p") -> float:
        pair = [first, second]
        tests = self.tests
        return float(tests[column][tests.model.isin(pair) & tests.against.isin(pair)].iloc[0])

    def table(self) -> pd.DataFrame:
        ranked = self.scores.sort_values("rmse", kind="stable").rename(columns=HEADINGS)
        return ranked.rename_axis("Model").reset_index()
