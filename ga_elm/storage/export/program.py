"""A whole model as one formula, with the names of what goes in and what comes out."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ...data.encoder import TableEncoder
from ...data.encoding import default_name
from ...data.schema import Schema
from ...estimators.base import ELMBase
from ...estimators.forecasting import Forecaster
from ...network.network import Network
from ...objectives.kernel import KernelNetwork
from ...runtime.types import Floats, Json
from .columns import describe_columns, encoded
from .formulas import Operation, Vector
from .steps import formula

Exportable: TypeAlias = "ELMBase | Pipeline | Network | KernelNetwork"

_UNITS = "Inputs and outputs are in the units of the training data."
_TABLE_RULES = (
    "Pass NaN for a gap, and a date as seconds since 1970 in UTC.",
    "Pass a category as its code. Any other number is a category not seen in training.",
    "An infinite number makes every output NaN.",
)
_ARRAY_RULES = ("An input that is NaN or infinite makes every output NaN.",)


@dataclass(frozen=True)
class Program:
    """What both formats write down.

    Attributes
    ----------
    result : the outputs for one row
    inputs, outputs : a description of each, in their order
    notes : sentences on how to call it, which hold no text of the user's
    """

    result: Vector
    inputs: list[Json]
    outputs: list[Json]
    notes: tuple[str, ...]


def make_program(model: Exportable, dtype: str) -> Program:
    """`dtype` is the type in which the inputs will be passed."""
    encoders, predictor = _parts(model)
    tables: list[tuple[Schema, dict[str, Floats]]] = [(part.schema_, {}) for part in encoders]
    if isinstance(predictor, ELMBase) and predictor.columns_:
        tables.append((predictor.columns_.schema, predictor.columns_.means))
    first_schema = tables[0][0] if tables else None
    inputs = describe_columns(first_schema, dtype) if first_schema else _numbered(predictor)

    numbers = Vector(Operation.INPUTS, len(inputs))
    for schema, means in tables:
        numbers = encoded(schema, means, numbers, dtype)
    result = formula(predictor.steps_ if isinstance(predictor, ELMBase) else [predictor], numbers)
    # Where `predict` would refuse a row, no number may come out. Zero times infinity is NaN.
    result = result + (numbers * 0).sum()

    outputs = _outputs(predictor, first_schema, result.width)
    return Program(result, inputs, outputs, (_UNITS, *(_TABLE_RULES if tables else _ARRAY_RULES)))


def _parts(model: Exportable) -> tuple[list[TableEncoder], ELMBase | Network | KernelNetwork]:
    encoders = [step for _, step in model.steps[:-1]] if isinstance(model, Pipeline) else []
    predictor = model[-1] if isinstance(model, Pipeline) else model
    if isinstance(predictor, Forecaster):
        raise ValueError(
            "a Forecaster cannot be exported, because it needs a series' past and not one row of "
            "inputs; save it, and use `ga-elm forecast DATA --load MODEL`"
        )
    if not isinstance(predictor, ELMBase | Network | KernelNetwork):
        raise ValueError(
            f"a {type(predictor).__name__} cannot be exported: only ga_elm's regressors, "
            "classifiers and networks can"
        )
    for encoder in encoders:
        if type(encoder) is not TableEncoder:
            raise ValueError(
                f"a pipeline with a {type(encoder).__name__} cannot be exported: only a "
                "TableEncoder may come before the estimator, which scales its inputs itself"
            )
        check_is_fitted(encoder)
    if isinstance(predictor, ELMBase):
        check_is_fitted(predictor)
    return encoders, predictor


def _numbered(predictor: ELMBase | Network | KernelNetwork) -> list[Json]:
    """The inputs of a model that knows no table."""
    if isinstance(predictor, Network):
        count = predictor.W.shape[1] - 1
    elif isinstance(predictor, KernelNetwork):
        count = predictor.n_features
    else:
        count = predictor.n_features_in_
    names = getattr(predictor, "feature_names_in_", map(default_name, range(count)))
    return [{"name": str(name)} for name in names]


def _outputs(
    predictor: ELMBase | Network | KernelNetwork, schema: Schema | None, count: int
) -> list[Json]:
    if hasattr(predictor, "classes_"):
        return [{"probability_of": _plain(label)} for label in predictor.classes_]
    if schema and len(schema.target_names) == count:
        return [{"name": name} for name in schema.target_names]
    if count == 1:
        return [{"name": "prediction"}]
    return [{"name": f"prediction_{number}"} for number in range(1, count + 1)]


def _plain(label: np.generic | str | float) -> Json:
    value = label.item() if isinstance(label, np.generic) else label
    return value if isinstance(value, str | int | float) else str(label)
