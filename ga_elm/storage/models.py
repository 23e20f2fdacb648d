"""Model files: an npz archive of arrays, with everything else in its JSON header."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ..data.encoder import TableEncoder
from ..data.scaling import Ranking, Scaling
from ..data.schema import Schema
from ..estimators.catalogue import ESTIMATORS
from ..network.activations import Activation
from ..network.network import Network
from ..runtime.files import PathLike, read_archive, reading, write_archive
from .schema_1 import schema_from_version_1

_VERSION = 1
# The only classes that a file can name, so that opening one runs no code of its choosing.
_ESTIMATORS = {kind.__name__: kind for kind in ESTIMATORS}
_RECORDS = {kind.__name__: kind for kind in (Network, Activation, Scaling, Ranking)}
_OPERATORS = ("selection", "crossover", "mutation")


def save_model(estimator: Any, path: PathLike) -> None:
    """Save a fitted ga_elm estimator, or a pipeline of a `TableEncoder` and one."""
    check_is_fitted(estimator)
    arrays: dict[str, np.ndarray] = {}
    write_archive(path, "model", _VERSION, {"model": _encode(estimator, arrays)}, arrays)


def load_model(path: PathLike) -> Any:
    header, arrays = read_archive(path, "model", _VERSION)
    with reading(path, "model"):
        model = _decode(header["model"], arrays)
        _try_out(model[-1] if isinstance(model, Pipeline) else model)
    return model


def _try_out(estimator: Any) -> None:
    """Parts that do not fit together must fail now, and not in the middle of a user's program."""
    names = getattr(estimator, "feature_names_in_", None)
    row = estimator.scaling_.mean[None]
    estimator.predict(row if names is None else pd.DataFrame(row, columns=names))


def _encode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Plain values stay as they are. Anything else becomes `[type, content]`."""

    def fields(items: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in items.items()}

    name, value = type(value).__name__, value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return ["labels", [value.dtype.kind, [_encode(label, arrays) for label in value]]]
        arrays[key := f"array{len(arrays)}"] = value
        return ["array", key]
    if isinstance(value, pd.DataFrame):
        return ["table", fields({column: value[column].to_numpy() for column in value})]
    if type(value) is TableEncoder:
        return ["Schema", value.schema_.to_json()]
    if type(value) is Pipeline:
        return ["Pipeline", fields(dict(value.steps))]
    if type(value) is _ESTIMATORS.get(name):
        learnt = {key: item for key, item in vars(value).items() if key.endswith("_")}
        return [name, fields(_settings(value) | learnt)]
    if isinstance(value, Activation):
        return [name, fields({"activation": value.given, "p": value.p})]
    if type(value) is _RECORDS.get(name):
        return [name, fields(value._asdict() if isinstance(value, tuple) else vars(value))]
    if isinstance(value, dict):
        return ["dict", [[_encode(part, arrays) for part in item] for item in value.items()]]
    if isinstance(value, list | tuple):
        return ["list", [_encode(item, arrays) for item in value]]
    raise ValueError(
        f"a model file holds no code, so it cannot store {value!r}; use ga_elm's own estimators "
        "and an activation by name"
    )


def _settings(estimator: BaseEstimator) -> dict[str, Any]:
    """Predicting needs neither a generator nor a user's operator, which is noted by name."""
    settings = estimator.get_params(deep=False)
    for kind in _OPERATORS:
        if callable(operator := settings.get(kind)):
            settings[kind] = f"custom: {getattr(operator, '__name__', type(operator).__name__)}"
    if isinstance(settings.get("random_state"), np.random.RandomState | np.random.Generator):
        settings["random_state"] = None
    return settings


def _decode(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "array":
        return arrays[content]
    if kind == "Schema":
        return TableEncoder.from_schema(Schema.from_json(content))
    if kind == "labels":
        return np.array(content[1], {"O": object, "U": str}[content[0]])
    if kind == "list":
        return [_decode(item, arrays) for item in content]
    if kind == "dict":
        return {key: _decode(item, arrays) for key, item in content}
    fields = {name: _decode(item, arrays) for name, item in content.items()}
    if kind == "table":
        return pd.DataFrame(fields)
    if kind == "TableEncoder":
        return TableEncoder.from_schema(schema_from_version_1(fields))
    if kind == "Pipeline":
        return Pipeline(list(fields.items()))
    if kind in _RECORDS:
        return _RECORDS[kind](**fields)
    learnt = {name: fields.pop(name) for name in list(fields) if name.endswith("_")}
    estimator = _ESTIMATORS[kind](**fields)
    vars(estimator).update(learnt)
    return estimator
