"""A saved estimator without scikit-learn, which takes longer to import than `predict` to run."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..data.encoding import encode
from ..data.schema import Schema
from ..estimators.predicting import Predicts, PredictsClasses, PredictsTargets, check_steps
from ..runtime.checks import finite_array
from ..runtime.files import PathLike, read_archive, reading
from ..runtime.types import Floats, Json
from .records import MODEL_VERSION, PART_KINDS
from .values import Arrays, decode

_BUILDERS = {name: kind.from_fields for name, kind in PART_KINDS.items()}
_NEEDED = {
    *("columns", "steps", "intervals"),
    *("n_features_in", "feature_names_in", "classes", "target_ndim"),
}


class BareModel(Predicts):
    """The fitted attributes of an estimator, and the schema of any encoder before it."""

    schema_: Schema | None = None

    def _numbers(self, X: ArrayLike) -> Floats:
        if self.columns_:
            return self.columns_.encode(X)
        if self.schema_:
            return encode(self.schema_, X if isinstance(X, pd.DataFrame) else np.asarray(X))
        return finite_array("X", X)


class BareRegressor(PredictsTargets, BareModel):
    pass


class BareClassifier(PredictsClasses, BareModel):
    pass


def load_bare(path: PathLike) -> BareRegressor | BareClassifier | None:
    """Open an estimator of this release, alone or after a `TableEncoder`.

    Returns None for any other file. `load_model` can open that, or say what is wrong with it.
    """
    try:
        header, arrays = read_archive(path, "model", MODEL_VERSION)
        with reading(path, "model"):
            return _bare(header["model"], arrays) if header["version"] == MODEL_VERSION else None
    except ValueError:
        return None


def _bare(saved: Json, arrays: Arrays) -> BareRegressor | BareClassifier | None:
    match saved:
        case ["Pipeline", dict(parts)]:
            return _after_encoder(list(parts.values()), arrays)
        case [str(kind), dict(fields)] if kind.endswith(("ELMRegressor", "ELMClassifier")):
            model = BareClassifier() if "classes" in fields else BareRegressor()
            for name in fields.keys() & _NEEDED:
                setattr(model, f"{name}_", decode(fields[name], _BUILDERS, arrays))
            check_steps(model)
            return model
    return None


def _after_encoder(parts: list[Json], arrays: Arrays) -> BareRegressor | BareClassifier | None:
    match parts:
        case [["TableEncoder", {"schema": saved_schema}], estimator]:
            schema = decode(saved_schema, _BUILDERS, arrays)
            model = _bare(estimator, arrays)
            if model and not model.columns_ and isinstance(schema, Schema):
                model.schema_ = schema
                return model if len(schema.encoded_names) == model.n_features_in_ else None
    return None
