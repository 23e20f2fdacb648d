"""The models that are compared unless the user names others."""

import math

from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV

from ...estimators.catalogue import MODELS, make_model
from ...runtime.files import Document

OURS = "GA-ELM"

# The settings of the comparison that GA-ELM papers usually make. None is tuned to the data.
_ELASTIC_NET = {"alpha": 0.05, "l1_ratio": 0.5}
_NEIGHBOURS = 10
_FOREST = {"n_estimators": 500, "max_features": 1 / 3, "n_jobs": -1}
_BOOSTING = {"n_estimators": 500}
_MLP = {"hidden_layer_sizes": (64, 40), "max_iter": 10_000}
# By their names in the catalogue. Its other models take part with their defaults.
_ELM_SETTINGS: dict[str, Document] = {
    "elm": {"n_hidden": 32, "weight_scale": 1.0, "C": math.inf},  # As in Huang's first paper.
    "gradient-elm": {"n_hidden": 16, "activation": "sigmoid"},
}


def standard_models(classification: bool = False, tau: float = 0.5) -> dict[str, BaseEstimator]:
    """The estimators of the model comparison, by name.

    Parameters
    ----------
    classification : bool
        Whether to give classifiers rather than regressors.
    tau : float between 0 and 1
        Any expectile but 0.5, the mean, adds a gradient ELM that predicts it.

    Returns
    -------
    dict of unfitted estimators

    Examples
    --------
    >>> import ga_elm
    >>> ga_elm.standard_models()["k nearest neighbours"]
    KNeighborsRegressor(n_neighbors=10)
    """
    models = _usual_classifiers() if classification else _usual_regressors()
    for name in MODELS:
        settings = _ELM_SETTINGS.get(name, {})
        models[_in_print(name)] = make_model(name, classification, **settings)
        if name == "gradient-elm" and tau != 0.5 and not classification:
            models["expectile gradient ELM"] = make_model(name, False, tau=tau, **settings)
    return models


def _in_print(name: str) -> str:
    """Such as "classic GA-ELM" for "classic-ga-elm"."""
    words = name.replace("-", " ")
    return words.replace("ga elm", "GA-ELM").replace("elm", "ELM")


def _usual_regressors() -> dict[str, BaseEstimator]:
    return {
        "linear regression": linear_model.LinearRegression(),
        "elastic net": linear_model.ElasticNet(**_ELASTIC_NET),
        "SVR": svm.SVR(),
        "k nearest neighbours": neighbors.KNeighborsRegressor(_NEIGHBOURS),
        "decision tree": tree.DecisionTreeRegressor(),
        "random forest": ensemble.RandomForestRegressor(**_FOREST),
        "gradient boosting": ensemble.GradientBoostingRegressor(**_BOOSTING),
        "MLP": neural_network.MLPRegressor(**_MLP),
    }


def _usual_classifiers() -> dict[str, BaseEstimator]:
    return {
        "logistic regression": linear_model.LogisticRegression(max_iter=1000),
        "elastic net": linear_model.SGDClassifier("log_loss", penalty="elasticnet", **_ELASTIC_NET),
        "SVM": CalibratedClassifierCV(svm.SVC(), cv=3, ensemble=False),
        "k nearest neighbours": neighbors.KNeighborsClassifier(_NEIGHBOURS),
        "decision tree": tree.DecisionTreeClassifier(),
        "random forest": ensemble.RandomForestClassifier(**_FOREST),
        "gradient boosting": ensemble.GradientBoostingClassifier(**_BOOSTING),
        "MLP": neural_network.MLPClassifier(**_MLP),
    }
