"""What a model file can hold: the parts in `records`, and the estimators around them."""

from functools import partial

import numpy as np
from sklearn.pipeline import Pipeline

from ..data.encoder import TableEncoder
from ..estimators.base import ELMBase
from ..estimators.catalogue import ESTIMATORS
from ..objectives.kernel import KernelNetwork
from .records import PART_KINDS
from .values import Fields, Kind, record

# What a file keeps of an estimator beside its settings, by the name of the attribute, less its "_".
_FITTED = (
    *("columns", "steps", "intervals"),
    *("n_features_in", "feature_names_in", "classes", "target_ndim"),
    *("C", "n_iter", "odd_rows", "history", "front", "support", "shares"),
    "gram",  # For `partial_fit`.
)


def _estimator_fields(estimator: ELMBase) -> Fields:
    settings = {
        name: value if name == "activation" else _storable(value)
        for name, value in estimator.get_params(deep=False).items()
    }
    fitted = {
        name: vars(estimator)[f"{name}_"] for name in _FITTED if f"{name}_" in vars(estimator)
    }
    labels = fitted["history"].attrs if "history" in fitted else {}
    return {"settings": settings, "history_labels": labels, **fitted}


def _storable(setting: object) -> object:
    """Predicting needs neither a generator nor a user's own code, which is noted by name."""
    if isinstance(setting, np.random.RandomState | np.random.Generator):
        return None
    if isinstance(setting, dict):
        return {name: _storable(value) for name, value in setting.items()}
    if setting is None or isinstance(setting, str | int | float | np.generic):
        return setting
    return f"custom: {getattr(setting, '__name__', type(setting).__name__)}"


def build_estimator(kind: type[ELMBase], fields: Fields) -> ELMBase:
    estimator = kind(**fields["settings"])
    for name in fields.keys() & _FITTED:
        setattr(estimator, f"{name}_", fields[name])
    if "history" in fields:
        fields["history"].attrs = fields.get("history_labels", {})
    return estimator


KINDS: dict[str, Kind] = {
    **PART_KINDS,
    "KernelNetwork": record(KernelNetwork),
    **{
        name: Kind(kind, _estimator_fields, partial(build_estimator, kind))
        for name, kind in ESTIMATORS.items()
    },
    "TableEncoder": Kind(
        TableEncoder,
        lambda encoder: {"schema": encoder.schema_},
        lambda fields: TableEncoder.from_schema(fields["schema"]),
    ),
    "Pipeline": Kind(
        Pipeline,
        lambda pipeline: dict(pipeline.steps),
        lambda fields: Pipeline(list(fields.items())),
    ),
}
