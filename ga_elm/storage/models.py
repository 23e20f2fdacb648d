"""Model files: an npz archive of arrays, with everything else in its JSON header."""

from typing import TypeAlias

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..estimators.base import ELMBase
from ..estimators.forecasting import Forecaster
from ..estimators.predicting import check_steps
from ..network.network import Network
from ..objectives.kernel import KernelNetwork
from ..runtime.files import PathLike, read_archive, reading, write_archive
from . import model_1
from .forecasters import holds_forecaster, load_forecaster, save_forecaster
from .kinds import KINDS
from .records import MODEL_VERSION
from .values import Arrays, decode, encode

Model: TypeAlias = "ELMBase | Pipeline | Network | KernelNetwork | Forecaster"

_BUILDERS = {name: kind.from_fields for name, kind in KINDS.items()}


def save_model(estimator: Model, path: PathLike) -> None:
    """Save a fitted model, in a file that holds no code and that later releases open.

    Parameters
    ----------
    estimator : a ga_elm estimator or `Forecaster`, a pipeline, or a network
        A pipeline is of a `TableEncoder` and an estimator. A network is what `ELMFitness.network`
        returns.
    path : str or Path
        It is replaced whole or not at all.

    Examples
    --------
    >>> import tempfile, ga_elm
    >>> model = ga_elm.ELMRegressor(random_state=0).fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ga_elm.save_model(model, f"{folder}/model.npz")
    ...     ga_elm.load_model(f"{folder}/model.npz").predict([[2]]).round(1)
    array([5.])
    """
    if not isinstance(estimator, Network | KernelNetwork):
        check_is_fitted(estimator)
    if isinstance(estimator, Forecaster):
        save_forecaster(estimator, path)
        return
    arrays: Arrays = {}
    header = {"model": encode(estimator, KINDS, arrays)}
    _checked(estimator)  # A file that could not be opened must not replace one that can.
    write_archive(path, "model", MODEL_VERSION, header, arrays)


def load_model(path: PathLike) -> Model:
    """Open what `save_model` or a command wrote, in this or an earlier release.

    Parameters
    ----------
    path : str or Path
    """
    if holds_forecaster(path):
        return load_forecaster(path)
    header, arrays = read_archive(path, "model", MODEL_VERSION)
    with reading(path, "model"):
        builders = model_1.BUILDERS if header["version"] == 1 else _BUILDERS
        return _checked(decode(header["model"], builders, arrays))


def _checked(model: object) -> Model:
    """Parts that do not fit together must fail now, and not in the middle of a user's program."""
    if isinstance(model, Network):
        model.predict(np.zeros((1, model.W.shape[1] - 1)))
        return model
    if isinstance(model, KernelNetwork):
        model.predict(np.zeros((1, model.n_features)))
        return model
    estimator = model[-1] if isinstance(model, Pipeline) else model
    if not isinstance(estimator, ELMBase):
        raise ValueError(f"a model must end in one of ga_elm's estimators, got {estimator!r}")
    check_steps(estimator)
    return model
