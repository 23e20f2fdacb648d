import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

import ga_elm
from ga_elm.evaluation.scores import score


def test_scores_match_scikit_learns(data):
    X, y = data
    predicted = (model := LinearRegression().fit(X, y)).predict(X)
    assert list(score(model, X, y, False).values())[:3] == pytest.approx(
        [
            metrics.mean_absolute_error(y, predicted),
            metrics.root_mean_squared_error(y, predicted),
            100 * metrics.mean_absolute_percentage_error(y, predicted),
        ]
    )
    X, y = load_iris(return_X_y=True)
    probabilities = (model := LogisticRegression().fit(X[:, :1], y)).predict_proba(X[:, :1])
    found = score(model, X[:, :1], y, True)
    assert found["auc"] == pytest.approx(metrics.roc_auc_score(y, probabilities, multi_class="ovr"))
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, probabilities))


def test_a_users_models_share_the_splits_and_a_failure_is_reported(data, tmp_path):
    models = {"a": SVR(), "b": SVR(), "mean": DummyRegressor(), "bad": KNeighborsRegressor(999)}
    comparison = ga_elm.compare_models((data[0], np.c_[data[1], data[0][:, 0]]), models, repeats=4)
    rmse = comparison.means.rmse
    assert rmse["a"] == rmse["b"] < rmse["mean"]
    spread = comparison.scores.query("model == 'a'").rmse.std()
    assert comparison.margins.rmse["a"] == pytest.approx(3.182 * spread / 2, rel=1e-3)
    assert "Fits that failed" in comparison.report(tmp_path).read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "metrics.csv").model.tolist() == list(models)
