"""`loss` and `cv`, against readouts that are really fitted again for each split."""

import pickle

import numpy as np
import oracles
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn import metrics
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    LeavePOut,
    RepeatedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)

import ga_elm
from ga_elm import ELMFitness
from ga_elm.objectives import prediction_scorer
from ga_elm.runtime.fingerprint import fingerprint

METRICS = {
    "rmse": lambda *pair, **weights: np.sqrt(metrics.mean_squared_error(*pair, **weights)),
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
}
W = np.random.default_rng(1).uniform(-1, 1, (8, 4))
ALL = np.arange(150)
GROUPS = np.array(list("cabdefg"))[ALL % 7]
BOOTSTRAP = np.random.default_rng(2).integers(100, size=120)
CASES = {  # What ELMFitness is given, and the splitter or splits that it stands for.
    "training": ({"cv": None}, [(ALL, ALL)]),
    "loo": ({"cv": "loo"}, LeaveOneOut()),
    "folds": ({"cv": 5}, KFold(5)),
    "many folds": ({"cv": 40}, KFold(40)),
    "time": ({"cv": TimeSeriesSplit(4, gap=3, max_train_size=70)}, None),
    "groups": ({"cv": GroupKFold(3), "groups": GROUPS}, None),
    "loo of groups": ({"cv": "loo", "groups": GROUPS}, LeaveOneGroupOut()),
    "shuffled": ({"cv": ShuffleSplit(8, test_size=0.3, random_state=0)}, None),
    "repeated": ({"cv": RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)}, None),
    "bootstrap": ({"cv": [(BOOTSTRAP, ALL[:99:-1])]}, None),
}


def splits_of(case, X):
    given, meant = CASES[case]
    meant = meant or given["cv"]
    return meant if isinstance(meant, list) else meant.split(X, groups=given.get("groups"))


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize(
    "readout",
    [
        {},
        {"intercept": True, "C": 100, "sample_weight": ALL % 4},
        {"intercept": True, "C": 100, "sample_weight": ALL % 4, "tau": 0.9},
        {"activation": np.sin, "C": np.inf},
    ],
    ids=["plain", "weighted", "expectile", "function"],
)
def test_each_kind_of_split_equals_refitting(data, case, readout):
    X = data[0]
    Y = np.c_[data[1], X[:, 0] ** 2]
    rows, predictions = oracles.refits(X, Y, W, splits_of(case, X), **readout)
    weights = readout.get("sample_weight", np.ones(150))[rows]
    for name in ["mae"] if "tau" in readout else METRICS:
        expected = METRICS[name](Y[rows], predictions, sample_weight=weights)
        found = ELMFitness(X, Y, 8, loss=name, **CASES[case][0], **readout)(W)
        assert found == pytest.approx(expected, rel=1e-5)


@settings(max_examples=150)
@given(
    seed=st.integers(0, 10**6),
    cv=st.sampled_from([LeaveOneOut(), KFold(5), TimeSeriesSplit()]),
    activation=st.sampled_from(["p", "sigmoid", "relu"]),
    log_C=st.floats(-3, 8),
    tau=st.sampled_from([0.5, 0.5, 0.5, 0.03]),
    inputs=st.sampled_from(["plain", "unscaled", "collinear", "repeated", "drifting", "heavy"]),
    targets=st.sampled_from(["noisy", "nearly perfect", "offset", "huge"]),
)
def test_awkward_data_stay_within_the_promise(seed, cv, activation, log_C, tau, inputs, targets):
    rng = np.random.default_rng(seed)
    most_rows = 40 if tau != 0.5 or isinstance(cv, LeaveOneOut) else 900
    n, d, h = rng.integers([8, 1, 1], [most_rows, 8, 40])
    X = rng.normal(size=(n, d))
    X = {
        "plain": X,
        "unscaled": (X + 10 * rng.normal(size=d)) * 10 ** rng.uniform(-2, 4, d),
        "collinear": X[:, :1] + 1e-5 * X,
        "repeated": X[rng.integers(0, 5, n)],
        "drifting": X.cumsum(axis=0),
        "heavy": X**5,
    }[inputs]
    W = rng.uniform(-1, 1, (h, d + 1))
    noise = rng.normal(size=(n, 1))
    signal = oracles.hidden(X, W, activation=activation) @ rng.normal(size=(h, 1))
    Y = {
        "noisy": signal + noise,
        "nearly perfect": signal + 1e-6 * (1 + abs(signal).max()) * noise,
        "offset": 1e5 + noise,
        "huge": 1e30 * noise,
    }[targets]
    readout = {"C": 10**log_C, "tau": tau, "activation": activation, "intercept": seed % 2}
    rows, predictions = oracles.refits(X, Y, W, cv.split(X), **readout)
    residuals = Y[rows] - predictions
    expected = np.sqrt(np.mean(2 * np.where(residuals > 0, tau, 1 - tau) * residuals**2))
    assert ELMFitness(X, Y, h, cv=cv, **readout)(W) == pytest.approx(expected, rel=1e-4)


def test_many_rows_are_scored_in_float32_without_holding_the_hidden_layer(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 3))
    Y = X[:, :1] * X[:, 1:2]
    W = rng.uniform(-1, 1, (40, 4))
    precisions = []
    kernel = prediction_scorer.HeldOutJob

    def watched(rows, *arguments):
        precisions.append(rows.precision)
        return kernel(rows, *arguments)

    monkeypatch.setattr(prediction_scorer, "HeldOutJob", watched)
    monkeypatch.setattr(prediction_scorer, "Refits", None)
    H = oracles.hidden(X, W)
    leverages = np.einsum("ij,ji->i", H, np.linalg.solve(H.T @ H + 10 * np.eye(40), H.T))
    left_out = (Y - oracles.readout(H, Y, 0.1)(H))[:, 0] / (1 - leverages)
    assert ELMFitness(X, Y, 40, cv="loo")(W) == pytest.approx(np.sqrt(np.mean(left_out**2)))
    folds = METRICS["rmse"](Y, oracles.refits(X, Y, W, KFold(5).split(X))[1])
    assert ELMFitness(X, Y, 40, cv=5)(W) == pytest.approx(folds)
    assert precisions == [np.float32] * 2


@pytest.mark.parametrize(("cv", "splitter"), [("loo", LeaveOneOut()), (4, StratifiedKFold(4))])
def test_classes_as_labels_or_columns(data, cv, splitter):
    X, y = data
    labels = np.array(["low", "mid", "top"])[np.digitize(y, [-0.5, 0.8])]
    members = labels[:, None] == ["low", "mid", "top"]
    rows, outputs = oracles.refits(X, 2.0 * members - 1, W, splitter.split(X, labels))
    expected = {
        "error": np.mean(outputs.argmax(axis=1) != members[rows].argmax(axis=1)),
        "log_loss": metrics.log_loss(labels[rows], softmax(3 * outputs, axis=1)),
    }
    for loss, value in expected.items():
        for form in labels, labels[:, None], members, 2 * members - 1:
            assert ELMFitness(X, form, 8, loss=loss, cv=cv)(W) == pytest.approx(value, rel=1e-5)

    fitness = ELMFitness(X, labels, 8, loss="error", cv=cv)
    chosen = fitness.classes[fitness.network(W).predict(X).argmax(axis=1)]
    top = labels == "top"
    assert fitness.loss_on(X[top], labels[top])(W) == pytest.approx(np.mean(chosen[top] != "top"))


def test_a_function_gets_the_rows_in_their_order_units_and_shape(data):
    X, y = data
    y = 1000 * y
    cv = KFold(3, shuffle=True, random_state=0)
    rows, predictions = oracles.refits(X, y[:, None], W, cv.split(X))

    def last_rows(truth, prediction):
        np.testing.assert_array_equal(truth, y)
        prediction -= truth
        truth[:] = 0  # Which must do no harm.
        return abs(prediction[-20:]).max()

    fitness = ELMFitness(X, y, 8, loss=last_rows, cv=cv)
    expected = abs(predictions[:, 0] - y[rows])[rows >= 130].max()
    assert [fitness(W), fitness(W)] == pytest.approx([expected] * 2, rel=1e-5)


def test_a_function_gets_the_weights(data):
    named, function = (
        ELMFitness(*data, 8, loss=loss, cv=3, sample_weight=ALL % 3)(W)
        for loss in ("mae", metrics.mean_absolute_error)
    )
    assert function == pytest.approx(named)


@pytest.mark.parametrize("loss", METRICS)
def test_loss_on_reports_the_same_loss_without_the_penalty(data, loss):
    X, y = data
    fitness = ELMFitness(X[:100], y[:100], 8, loss=loss, cv=5, weight_decay=3)
    _, predictions = oracles.refits(X, y[:, None], W, [(ALL[:100], ALL[100:])])
    assert fitness.loss_on(X[100:], y[100:])(W) == pytest.approx(
        METRICS[loss](y[100:], predictions)
    )


def test_a_number_of_folds_keeps_copies_of_a_row_together(data):
    X, y = data
    twice = ELMFitness(np.vstack([X, X]), np.r_[y, y], 8, cv=5)
    assert twice(W) == pytest.approx(ELMFitness(X, y, 8, cv=5, sample_weight=np.full(150, 2))(W))


@pytest.mark.parametrize("cv", ["loo", 5])
def test_batches_threads_and_pickling_change_no_digit(cv):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 5))
    fitness = ELMFitness(X, X[:, 0] ** 2, 40, loss="mae", cv=cv, sample_weight=rng.random(3000))
    Ws = rng.uniform(-1, 1, (9, 40, 6))
    Ws[4] *= 1e4  # This one needs more precision.
    expected = [fitness(W) for W in Ws]
    for count in 1, 3:
        with ga_elm.threads(count):
            assert fitness.many(Ws).tolist() == expected
    assert pickle.loads(pickle.dumps(fitness)).many(Ws).tolist() == expected


def test_a_network_that_overflows_has_no_finite_loss(data):
    assert ELMFitness(*data, 8, "relu", cv=5)(1e300 * W) == np.inf


def test_each_setting_that_changes_the_fitness_changes_its_fingerprint(data):
    changes = [{}, {"cv": 3}, {"cv": 4}, {"cv": "loo"}, {"loss": "mae"}, {"weight_decay": 1}]
    changes += [{"cv": 3, "groups": GROUPS}, {"loss": metrics.max_error}]
    assert len({fingerprint(ELMFitness(*data, **change)) for change in changes}) == len(changes)
    assert fingerprint(ELMFitness(*data, cv=3)) == fingerprint(ELMFitness(*data, cv=KFold(3)))
    assert set(ELMFitness(*data).fingerprint_parts()) == {"data", "activation", "readout"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": "mse"}, "choose from rmse, mae"),
        ({"loss": "mape", "y": ALL}, "1 of the targets are zero"),
        ({"loss": "error"}, "needs labels"),
        ({"loss": "error", "y": np.ones(150)}, "from 2 to"),
        ({"loss": "error", "y": np.ones((150, 2))}, "a 1 for its class"),
        ({"loss": "error", "y": [None, *"ab" * 74, "a"]}, "no label in row 0"),
        ({"loss": "log_loss", "y": ALL % 2, "tau": 0.9}, "tau is for regression"),
        ({"loss": metrics.max_error, "sample_weight": ALL}, "must take a parameter sample_weight"),
        ({"loss": lambda y, prediction: y - prediction}, "must return one number"),
        ({"cv": "kfold"}, "cv must be None, 'loo'"),
        ({"cv": 0.2}, "cv must be None, 'loo'"),
        ({"cv": 1}, "from 2 to 150"),
        ({"cv": 8, "groups": GROUPS}, "from 2 to 7"),
        ({"cv": LeavePOut(3)}, "at most 5,000 splits"),
        ({"cv": [(ALL, [150])]}, "positions among the 150 rows"),
        ({"cv": [([], [1])]}, "no training row"),
        ({"cv": [(ALL[2:], [1, 1])]}, "test row twice"),
        ({"cv": []}, "no test row"),
        ({"groups": GROUPS}, "need a cv"),
        ({"cv": KFold(3), "groups": GROUPS}, "groups parameter is ignored"),
        ({"cv": 3, "groups": GROUPS[1:]}, r"groups must have shape \(150,\)"),
        ({"C": "best"}, "a number or 'auto'"),
        ({"weight_decay": -1}, "weight_decay must"),
        ({"X": [[1, 2, 3]], "y": [1], "C": "auto"}, "at least 2 distinct rows"),
    ],
)
def test_bad_input_is_named(data, change, message):
    with pytest.raises(ValueError, match=message):
        ELMFitness(**{"X": data[0], "y": data[1], "n_hidden": 8} | change)(W)


@pytest.mark.parametrize("labels", [[0, 2], ["a", "b"]])
def test_other_rows_may_not_bring_a_new_class(data, labels):
    fitness = ELMFitness(data[0], ALL % 2, 8, loss="error")
    with pytest.raises(ValueError, match="is not among the classes"):
        fitness.loss_on(data[0][:2], labels)
