"""The migration of version 1 model files, which held each estimator's attributes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..data.encoder import TableEncoder
from ..data.scaling import Unscaling
from ..estimators.base import ELMBase
from ..estimators.catalogue import ESTIMATORS
from ..estimators.steps import KeepSign, Neurons, Softmax
from .kinds import KINDS, build_estimator
from .schema_1 import EncoderFields, schema_from_version_1
from .values import Fields, record


def _estimator(kind: type[ELMBase], attributes: Fields) -> ELMBase:
    settings = {name: value for name, value in attributes.items() if not name.endswith("_")}
    fitted = {name[:-1]: value for name, value in attributes.items() if name.endswith("_")}
    steps = [fitted["scaling"], fitted["ranking"], Neurons(fitted["network"])]
    if "calibration" in fitted:
        sharpness, *offsets = fitted["calibration"]
        softmax = {"sharpness": float(sharpness), "offsets": np.array(offsets)}
        steps.append(record(Softmax).from_fields(softmax))
    else:
        unscaling = Unscaling(**vars(fitted["target_scaling"]))
        steps += [unscaling, KeepSign(np.zeros_like(unscaling.mean))]
        fitted |= {"intervals": None, "odd_rows": np.zeros(0, int)}
    fitted |= {"columns": None, "steps": tuple(step for step in steps if step is not None)}
    return build_estimator(kind, {"settings": settings, **fitted})


def _encoder(attributes: Fields) -> TableEncoder:
    fields = EncoderFields(
        na=attributes["na"],
        feature_names_in_=attributes["feature_names_in_"],
        target_names_=attributes["target_names_"],
        medians_=attributes["medians_"],
        categories_=attributes["categories_"],
    )
    return TableEncoder.from_schema(schema_from_version_1(fields))


def _ranking(fields: Fields) -> object:
    every_column = np.arange(len(fields["knots"]))
    return KINDS["Ranking"].from_fields({"columns": every_column, **fields})


_UNCHANGED = ("Activation", "Network", "Pipeline", "Scaling")
BUILDERS: dict[str, Callable[[Fields], object]] = {
    **{name: KINDS[name].from_fields for name in _UNCHANGED},
    **{name: partial(_estimator, kind) for name, kind in ESTIMATORS.items()},
    "Ranking": _ranking,
    "TableEncoder": _encoder,
}
