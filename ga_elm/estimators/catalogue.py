"""The models by name."""

from collections.abc import Mapping
from typing import NamedTuple

from ..runtime.checks import check_name
from .classification import Classifier
from .genetic import GAELMClassifier, GAELMRegressor
from .gradient import GradientELMClassifier, GradientELMRegressor
from .kernel import KernelELMClassifier, KernelELMRegressor
from .plain import ELMClassifier, ELMRegressor
from .regression import Regressor


class Family(NamedTuple):
    regressor: type[Regressor]
    classifier: type[Classifier]
    settings: Mapping[str, str]


MODELS = {
    "elm": Family(ELMRegressor, ELMClassifier, {}),
    "gradient-elm": Family(GradientELMRegressor, GradientELMClassifier, {}),
    "kernel-elm": Family(KernelELMRegressor, KernelELMClassifier, {}),
    "classic-ga-elm": Family(GAELMRegressor, GAELMClassifier, {"method": "classic"}),
    "compact-ga-elm": Family(GAELMRegressor, GAELMClassifier, {"method": "compact"}),
    "ga-elm": Family(GAELMRegressor, GAELMClassifier, {}),
}
ESTIMATORS = {
    kind.__name__: kind
    for family in MODELS.values()
    for kind in (family.regressor, family.classifier)
}


def make_model(name: str, classification: bool, **settings: object) -> Regressor | Classifier:
    family = check_name("model", name, MODELS)
    model = family.classifier() if classification else family.regressor()
    unknown = settings.keys() - model.get_params().keys()
    if unknown:
        raise ValueError(f"{type(model).__name__} has no setting {unknown.pop()!r}")
    model.set_params(**{**family.settings, **settings})
    return model
