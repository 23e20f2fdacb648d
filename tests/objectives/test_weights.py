import pickle

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

import ga_elm
from ga_elm import ELMFitness

ACTIVATIONS = [{"p": 5}, {"p": 1}, {"p": 2.3}] + [
    {"activation": activation} for activation in ("sigmoid", "tanh", "relu", np.sin)
]


def weights(shape, seed=1):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


@settings(max_examples=400)
@given(
    seed=st.integers(0, 10**6),
    activation=st.sampled_from(ACTIVATIONS),
    log_C=st.floats(-3, 8),
    inputs=st.sampled_from(["plain", "unscaled", "collinear", "tiny", "repeated"]),
    targets=st.sampled_from(["noisy", "nearly perfect", "offset", "tiny", "huge"]),
)
def test_matches_a_float64_oracle(seed, activation, log_C, inputs, targets):
    rng = np.random.default_rng(seed)
    n, d, h, outputs = rng.integers([2, 1, 1, 1], [1500, 12, 70, 4])
    X = rng.normal(size=(n, d))
    X = {
        "plain": X,
        "unscaled": (X + 10 * rng.normal(size=d)) * 10 ** rng.uniform(-2, 4, d),
        "collinear": X[:, :1] + 1e-5 * X,
        "tiny": 1e-3 * X,
        "repeated": X[rng.integers(0, min(n, 5), n)],
    }[inputs]
    W, noise = weights((h, d + 1), seed), rng.normal(size=(n, outputs))
    signal = oracles.hidden(X, W, **activation) @ rng.normal(size=(h, outputs))
    y = {
        "noisy": signal + noise,
        "nearly perfect": signal + 1e-6 * (1 + abs(signal).max()) * noise,
        "offset": 1e5 + noise,
        "tiny": 1e-30 * noise,
        "huge": 1e30 * noise,
    }[targets]
    expected = oracles.rmse(X, y, W, 10**log_C, **activation)
    found = ELMFitness(X, y, h, C=10**log_C, **activation)(W)
    assert found == pytest.approx(expected, rel=1e-4, abs=1e-12 * abs(y).max())


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_infinite_C_is_the_pseudo_inverse_even_with_a_repeated_neuron(data, activation):
    W = weights((8, 4))
    W[1] = W[0]
    H = oracles.hidden(data[0], W, **activation)
    network = ELMFitness(*data, 8, C=np.inf, **activation).network(W)
    np.testing.assert_allclose(network.beta, np.linalg.pinv(H, 1e-12) @ data[1], rtol=1e-6)


def test_network_has_the_reported_loss(data, fitness):
    X, y = data
    W = weights(fitness.shape)
    assert np.sqrt(np.mean((fitness.network(W).predict(X) - y) ** 2)) == pytest.approx(fitness(W))
    assert fitness.network(W).predict(X[:1]).shape == (1,)


@pytest.mark.parametrize("C", [1.0, 1e13])
def test_intercept_and_weights_match_scikit_learn(data, C):
    X, y = data
    W, w = weights((6, 4)), np.random.default_rng(2).integers(0, 4, len(y))
    W[1] = W[0]
    H = oracles.hidden(X, W)
    expected = Ridge(1 / C, solver="svd").fit(H, y + 9, w).predict(H)
    fitness = ELMFitness(X, y + 9, 6, C=C, sample_weight=w, intercept=True)
    np.testing.assert_allclose(fitness.network(W).predict(X), expected, rtol=1e-3)
    repeated = ELMFitness(X.repeat(w, 0), y.repeat(w) + 9, 6, C=C, intercept=True)
    assert fitness(W) == pytest.approx(repeated(W), rel=1e-4)


def test_the_form_of_the_data_does_not_matter(data, fitness):
    X, y = data
    W = weights(fitness.shape)
    forms = (X, y[:, None]), (pd.DataFrame(X), pd.Series(y)), (X.tolist(), y.tolist())
    assert {ELMFitness(*form, 6)(W) for form in forms} == {fitness(W)}
    assert pickle.loads(pickle.dumps(fitness))(np.asfortranarray(W)) == fitness(W)


@pytest.mark.parametrize("C", [0.1, 1e8, np.inf])
def test_degenerate_columns_and_more_neurons_than_rows_stay_finite(data, C):
    X = np.c_[data[0], np.ones(150), data[0][:, 0]][:10]
    fitness, W = ELMFitness(X, data[1][:10], 40, C=C), weights((40, 6))
    assert np.isfinite([fitness(W), *fitness.network(W).predict(X)]).all()


def test_batches_and_threads_change_no_digit():
    X = np.random.default_rng(0).normal(size=(12_000, 5))
    fitness, Ws = ELMFitness(X, X[:, 0] ** 2, 70), weights((9, 70, 6))
    results = []
    for count in 1, 2, 5:
        with ga_elm.threads(count):
            results.append([*fitness.many(Ws), *fitness.network(Ws[0]).beta])
    assert results[0] == results[1] == results[2]
    assert results[0][:9] == [fitness(W) for W in Ws]


@pytest.mark.parametrize("C", [0.1, 1e4])
def test_best_neurons_is_greedy_backward_elimination(data, C):
    X, y = data
    Y, pool = np.c_[y, X[:, 0] ** 2], 2 * weights((12, 4))

    def penalised(kept):
        H = oracles.hidden(X, pool[kept])
        beta = np.linalg.solve(H.T @ H + np.eye(len(kept)) / C, H.T @ Y)
        return np.sum((H @ beta - Y) ** 2) + np.sum(beta**2) / C

    kept = list(range(12))
    while len(kept) > 6:
        kept = min(([i for i in kept if i != j] for j in kept), key=penalised)
    assert ELMFitness(X, Y, 6, C=C).best_neurons(pool).tolist() == kept


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1.0], [np.nan]]}, r"X holds NaN or infinity, first at index \[1, 0\]"),
        ({"y": [1.0, np.inf]}, "y holds NaN"),
        ({"y": [1.0]}, "same length, got 2 and 1"),
        ({"X": [1.0, 2.0]}, r"shape \(rows, features\)"),
        ({"X": [["a"], ["b"]]}, "real numbers"),
        ({"n_hidden": 0}, "n_hidden"),
        ({"C": 0}, "C must"),
        ({"p": 0.5}, "p must"),
        ({"activation": "sigmod"}, "choose from p, sigmoid"),
        ({"sample_weight": [1, -1]}, "negative"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(ValueError, match=message):
        ELMFitness(**{"X": [[1.0], [2.0]], "y": [1.0, 2.0]} | change)


def test_a_request_beyond_memory_is_refused_with_its_size(data):
    with pytest.raises(MemoryError, match=r"would need [\d,.]+ GiB"):
        ELMFitness(*data, n_hidden=10**7)
