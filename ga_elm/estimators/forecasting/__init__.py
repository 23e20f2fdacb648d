"""Forecasts of a series.

| Module                           | Job                                                       |
|----------------------------------|-----------------------------------------------------------|
| `forecaster`                     | the public class                                          |
| `columns`, `newer`               | from tables to numbers; joining newer rows to the old     |
| `history`                        | what a forecast may look at                               |
| `training`, `folds`              | the steps of a fit, and its time-ordered hold-outs        |
| `spikes`, `pattern`, `smoothing` | odd values; drift, seasons and known columns; smoothing   |
| `lags`, `selection`              | the learners' inputs, and their evolution                 |
| `learners`, `readouts`           | the ELM and the linear learners, and how they are fitted  |
| `blend`, `guard`, `bands`        | the members' shares, the naive safeguard, the intervals   |
| `model`                          | all of that, fitted, for one target                       |
"""

from .forecaster import Forecaster

__all__ = ["Forecaster"]
