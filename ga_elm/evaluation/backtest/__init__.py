"""Walks forward over the last part of a series, with naive forecasts beside the user's."""

from .results import Backtest
from .run import backtest

__all__ = ["Backtest", "backtest"]
