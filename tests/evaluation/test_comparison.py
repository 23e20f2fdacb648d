import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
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
    predicted = model.predict(X[:120, :1])
    found = score(model, X[:120, :1], y[:120], True)
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(y[:120], predicted, average="macro"))
    assert found["balanced_accuracy"] == pytest.approx(
        metrics.balanced_accuracy_score(y[:120], predicted)
    )


def test_a_users_models_share_the_splits_and_a_failure_is_reported(data, tmp_path):
    models = {"a": SVR(), "b": SVR(), "mean": DummyRegressor(), "bad": KNeighborsRegressor(999)}
    comparison = ga_elm.compare_models((data[0], np.c_[data[1], data[0][:, 0]]), models, repeats=4)
    rmse = comparison.means.rmse
    assert rmse["a"] == rmse["b"] < rmse["mean"]
    spread = comparison.scores.query("model == 'a'").rmse.std()
    assert comparison.margins.rmse["a"] == pytest.approx(3.182 * spread / 2, rel=1e-3)
    assert "Fits that failed" in comparison.report(tmp_path).read_text(encoding="utf-8")
    assert pd.read_csv(tmp_path / "metrics.csv").model.tolist() == list(models)


def test_the_verdict_names_those_that_cannot_be_told_from_the_best(data):
    models = {"a": SVR(), "twin": SVR(), "mean": DummyRegressor()}
    comparison = ga_elm.compare_models(data, models, repeats=6)
    assert comparison.verdict().endswith("significantly better than all but twin.")
    by_model = comparison.scores.pivot(index="repeat", columns="model", values="rmse")
    plain_t = stats.ttest_rel(by_model["mean"], by_model["a"]).statistic
    corrected_t = plain_t / np.sqrt(
        1 + 6 * 30 / 120
    )  # Nadeau and Bengio: 30 test rows, 120 others.
    assert comparison.tests().p["mean"] == pytest.approx(2 * stats.t.sf(corrected_t, 5))
    assert "single repeat" in ga_elm.compare_models(data, models, repeats=1).verdict()


def test_repeats_of_one_ordered_split_prove_nothing_by_themselves(data):
    models = {
        "a": SVR(C=1),
        "b": SVR(C=1.01, epsilon=0.11),
        "worse": DummyRegressor(strategy="constant", constant=5),
    }
    comparison = ga_elm.compare_models(data, models, repeats=2, ordered=True)
    p = comparison.tests().p_holm
    assert p["worse"] < 0.05 < p.drop("worse").item()


def test_no_interval_is_impossible(data):
    X, y = data
    comparison = ga_elm.compare_models((X[:20], y[:20]), {"a": SVR(), "b": Ridge()}, repeats=2)
    assert (comparison.means.rmse - comparison.margins.rmse).min() < 0
    assert comparison.intervals("rmse").low.min() == 0
    assert comparison.intervals("r2").high.max() <= 1
    for ax, (low, high) in zip(
        comparison.plot().axes, [(0, np.inf)] * 3 + [(-np.inf, 1)], strict=True
    ):
        ends = np.vstack(ax.collections[0].get_segments())[:, 0]
        assert low - 1e-9 <= ends.min() <= ends.max() <= high + 1e-9


def test_the_table_shows_an_elms_size(data):
    models = {"ELM": ga_elm.ELMRegressor(7), "ridge": Ridge()}
    assert ga_elm.compare_models(data, models, repeats=1).table().Neurons.tolist() == ["7", "–"]


@pytest.mark.parametrize("settings", [{}, {"tau": 0.9}, {"classification": True}])
def test_no_model_is_listed_twice(settings):
    models = ga_elm.standard_models(**settings)
    assert len(set(map(repr, models.values()))) == len(models)
    assert ("expectile gradient ELM" in models) == ("tau" in settings)


def test_a_stored_comparison_resumes_and_refuses_other_models(data, tmp_path):
    models = {"a": SVR(), "ELM": ga_elm.ELMRegressor(7)}
    first = ga_elm.compare_models(data, models, repeats=1, out=tmp_path).scores
    second = ga_elm.compare_models(data, models, repeats=2, out=tmp_path, jobs=2).scores
    assert second.fit_seconds[:2].equals(first.fit_seconds)
    assert second.rmse.equals(ga_elm.compare_models(data, models, repeats=2).scores.rmse)
    with pytest.raises(ValueError, match=r"different models \(a\)"):
        ga_elm.compare_models(data, models | {"a": SVR(C=2)}, out=tmp_path)


def test_dated_rows_are_held_out_in_order():
    walks = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 5)).cumsum(axis=0))
    walks.insert(0, "day", pd.date_range("2024", periods=400))
    models = {"near": KNeighborsRegressor()}
    assert ga_elm.compare_models(walks, models, repeats=1, ordered=False).means.r2.item() > 0.8
    assert ga_elm.compare_models(walks, models, repeats=1).means.r2.item() < 0.2
