"""A saved model's predictions for a table, as a table."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..data.encoding import default_name
from ..data.new_rows import read_new_rows
from ..data.novelty import novelty_notes
from ..data.reading.source import Options
from ..data.schema import NumberColumn, Schema
from ..data.wording import option
from ..network.network import Network
from ..runtime.files import PathLike
from ..runtime.types import Floats
from .time_columns import read_with_times


class Predictor(Protocol):
    """Anything that `load_model` returns. A classifier also has `predict_proba` and `classes_`."""

    def predict(self, X: ArrayLike) -> NDArray[np.generic]: ...


def predict_file(
    model: Predictor, path: PathLike, options: Options, coverage: float | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """One row of predictions for each row of data in a file, and notes on what was read."""
    schema = schema_of(model)
    if schema:
        # An estimator takes a DataFrame's dates as numbers, which an encoder does not.
        columns = getattr(model, "columns_", None)
        table = read_with_times(path, schema, options, columns.times if columns else {})
        X = table
    else:  # The model was fitted to an array, so all it knows is how many numbers it takes.
        has_names = hasattr(model, "feature_names_in_")
        schema = Schema(tuple(NumberColumn(name, fill=0) for name in _input_names(model)))
        table = read_new_rows(path, schema, options, allow_more_columns=has_names)
        X = table if has_names else table.to_numpy(float)
        _refuse_gaps(table, path)
    notes = [*table.attrs.pop("notes"), *novelty_notes(schema, table)]
    predictions = prediction_table(model, X)
    if coverage is not None:
        predictions = _with_intervals(predictions, _intervals(model, X, coverage))
    return predictions, notes


def prediction_table(model: Predictor, X: ArrayLike) -> pd.DataFrame:
    """A column for each target, or the predicted class and each class's probability."""
    predicted = model.predict(X)
    outputs = predicted.reshape(len(predicted), -1)
    names = ["prediction"]
    if outputs.shape[1] > 1:
        schema = schema_of(model)
        targets: Sequence[str | int] = schema.target_names if schema else ()
        names = [f"prediction_{name}" for name in targets or range(1, outputs.shape[1] + 1)]
    table = pd.DataFrame(outputs, X.index if isinstance(X, pd.DataFrame) else None, names)
    if hasattr(model, "predict_proba") and hasattr(model, "classes_"):
        names = [f"probability_{label}" for label in model.classes_]
        probabilities = pd.DataFrame(model.predict_proba(X), table.index, names)
        table = pd.concat([table, probabilities], axis=1)
    return table


def _intervals(model: Predictor, X: ArrayLike, coverage: float) -> Floats:
    """`predict_interval`, which a pipeline does not pass on to its last step."""
    estimator = model
    if hasattr(model, "steps"):
        *encoders, (_, estimator) = model.steps
        for _, encoder in encoders:
            X = encoder.transform(X)
    if not hasattr(estimator, "predict_interval"):
        reason = (
            "this model is a classifier, whose probabilities show how sure it is"
            if hasattr(estimator, "classes_")
            else "a bare network has no held-out errors to make them from"
        )
        raise ValueError(f"{option('coverage')} gives a regressor's intervals, but {reason}")
    intervals: Floats = estimator.predict_interval(X, coverage)
    return intervals


def _with_intervals(predictions: pd.DataFrame, intervals: Floats) -> pd.DataFrame:
    """Follow each column `prediction…` by the columns `lower…` and `upper…`."""
    ends = intervals.reshape(*predictions.shape, 2)
    columns = {}
    for place, name in enumerate(predictions.columns):
        target = name.removeprefix("prediction")
        columns[name] = predictions[name]
        columns[f"lower{target}"] = ends[:, place, 0]
        columns[f"upper{target}"] = ends[:, place, 1]
    return pd.DataFrame(columns, predictions.index)


def schema_of(model: Predictor) -> Schema | None:
    """The schema of a pipeline's encoder, or of an estimator that was fitted to a DataFrame."""
    first = model.steps[0][1] if hasattr(model, "steps") else model
    columns = getattr(first, "columns_", None)
    schema: Schema | None = columns.schema if columns else getattr(first, "schema_", None)
    return schema


def _input_names(model: Predictor) -> list[str]:
    if hasattr(model, "feature_names_in_"):
        return list(model.feature_names_in_)
    if isinstance(model, Network):
        count = model.W.shape[1] - 1
    else:  # An estimator, or else a KernelNetwork.
        count = vars(model).get("n_features_in_") or vars(model)["n_features"]
    return [default_name(place) for place in range(count)]


def _refuse_gaps(table: pd.DataFrame, path: PathLike) -> None:
    for name, column in table.items():
        if column.isna().any():
            raise ValueError(
                f"{path}: row {column.isna().idxmax()}, column {name!r} is a gap, and a model "
                "that was fitted to an array cannot fill it"
            )
