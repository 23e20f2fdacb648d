"""Forecaster files: a kind of their own, so that their format changes apart from the models'."""

import zipfile

import numpy as np
import pandas as pd

from ..data.series_clock import Clock
from ..estimators.forecasting import Forecaster
from ..estimators.forecasting.bands import Bands
from ..estimators.forecasting.columns import SeriesColumns
from ..estimators.forecasting.guard import Guard
from ..estimators.forecasting.lags import Lags
from ..estimators.forecasting.learners import Inputs, LinkedELM
from ..estimators.forecasting.model import Members, TargetModel
from ..estimators.forecasting.newer import Rows
from ..estimators.forecasting.pattern import Pattern
from ..estimators.forecasting.readouts import GivenModel
from ..estimators.forecasting.smoothing import Smoother
from ..runtime.files import PathLike, read_archive, reading, write_archive
from .kinds import KINDS
from .values import Arrays, Fields, Kind, decode, encode, record

KIND = "forecaster"
_VERSION = 1
_HEADER_START = 200  # Bytes: NumPy's own header, and the first key of ours.
_RECORDS = (
    *(Clock, SeriesColumns, TargetModel, Members, Bands, Guard),
    *(Pattern, Smoother, Lags, Inputs, LinkedELM, GivenModel),
)
# The fitted attributes that are stored as they are, less their "_".
_FITTED = ("models", "clock", "columns", "rows", "future_rows", "seasons", "inputs", "notes")


def holds_forecaster(path: PathLike) -> bool:
    """Whether a model file is of this kind, which the start of its header says."""
    with reading(path, "model"), zipfile.ZipFile(path) as archive:
        start = archive.open("header.npy").read(_HEADER_START)
    return f'"format": "ga_elm {KIND}"'.encode() in start


def save_forecaster(forecaster: Forecaster, path: PathLike) -> None:
    arrays: Arrays = {}
    header = {KIND: encode(forecaster, _KINDS, arrays)}
    _from_header(header, arrays)  # A file that could not be opened must not replace one that can.
    write_archive(path, KIND, _VERSION, header, arrays)


def load_forecaster(path: PathLike) -> Forecaster:
    header, arrays = read_archive(path, KIND, _VERSION)
    with reading(path, KIND):
        return _from_header(header, arrays)


def _from_header(header: Fields, arrays: Arrays) -> Forecaster:
    builders = {name: kind.from_fields for name, kind in _KINDS.items()}
    forecaster = decode(header[KIND], builders, arrays)
    if not isinstance(forecaster, Forecaster):
        raise ValueError("it holds no forecaster")
    # Parts that do not fit together must fail now, and not in the middle of a user's program.
    if not np.isfinite(forecaster.trial_forecast()).all():
        raise ValueError("its forecasts are not finite")
    return forecaster


def _to_fields(forecaster: Forecaster) -> Fields:
    settings = forecaster.get_params(deep=False)
    if not isinstance(forecaster.seasons, str):
        settings["seasons"] = np.ravel(forecaster.seasons).tolist()
    if not isinstance(forecaster.random_state, int | np.integer):
        settings["random_state"] = None
    history = forecaster.history_
    return {
        "settings": settings,
        **{name: getattr(forecaster, f"{name}_") for name in _FITTED},
        "shares": forecaster.shares_.to_dict(),
        "history": history,
        "history_labels": {} if history is None else history.attrs,
    }


def _from_fields(fields: Fields) -> Forecaster:
    forecaster = Forecaster(**fields["settings"])
    for name in _FITTED:
        setattr(forecaster, f"{name}_", fields[name])
    forecaster.shares_ = pd.DataFrame(fields["shares"])
    forecaster.history_ = fields["history"]
    if forecaster.history_ is not None:
        forecaster.history_.attrs = fields["history_labels"]
    return forecaster


_KINDS = {
    **KINDS,
    **{f"forecast.{kind.__name__}": record(kind) for kind in _RECORDS},
    # Not a plain record, since a gap in the series is NaN.
    "forecast.Rows": Kind(Rows, lambda rows: {**vars(rows)}, lambda fields: Rows(**fields)),
    "Forecaster": Kind(Forecaster, _to_fields, _from_fields),
}
