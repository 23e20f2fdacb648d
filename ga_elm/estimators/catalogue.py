"""The models by name."""

from typing import Any

from ..runtime.checks import check_name
from .genetic import GAELMClassifier, GAELMRegressor
from .gradient import GradientELMClassifier, GradientELMRegressor
from .plain import ELMClassifier, ELMRegressor

# Name: regressor, classifier, settings.
MODELS: dict[str, tuple[type, type, dict[str, Any]]] = {
    "elm": (ELMRegressor, ELMClassifier, {}),
    "gradient-elm": (GradientELMRegressor, GradientELMClassifier, {}),
    "classic-ga-elm": (GAELMRegressor, GAELMClassifier, {"method": "classic"}),
    "ga-elm": (GAELMRegressor, GAELMClassifier, {}),
}
ESTIMATORS = {kind for *kinds, _ in MODELS.values() for kind in kinds}


def make_model(name: str, classification: bool, **settings: Any) -> Any:
    *kinds, fixed = check_name("model", name, MODELS)
    kind: Any = kinds[classification]
    if unknown := settings.keys() - kind().get_params().keys():
        raise ValueError(f"{kind.__name__} has no setting {unknown.pop()!r}")
    return kind(**fixed | settings)
