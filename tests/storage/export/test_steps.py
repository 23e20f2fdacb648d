"""Every kind of step and of model gives in C and in ONNX what it gives in Python."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ga_elm
from ga_elm.data.scaling import Ranking
from ga_elm.estimators.catalogue import MODELS, make_model
from ga_elm.estimators.columns import Columns
from ga_elm.estimators.intervals import Intervals
from ga_elm.estimators.steps import LogShare, Square
from ga_elm.kernels.radial import SHAPES
from ga_elm.network.activations import ACTIVATIONS, Activation
from ga_elm.network.kernel.neurons import Radial, Ramps
from ga_elm.network.network import Network
from ga_elm.network.steps import Linear, Split, Stretch, Sum
from ga_elm.network.thresholds import Append, Thresholds
from ga_elm.objectives.kernel import KernelNetwork
from ga_elm.storage.export.steps import FORMULAS
from ga_elm.storage.records import RECORDS

STORED = Path(__file__).parents[2] / "stored" / "models-1"
RNG = np.random.default_rng(0)
X = RNG.normal(size=(120, 3))
Y = np.c_[np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2], np.exp(X[:, 0]) + (X[:, 1] > 0)]
# Training rows, new rows like them, and rows far outside their range.
ROWS = np.vstack([X[:20], *(scale * RNG.normal(size=(20, 3)) for scale in (1, 5, 1e3))])
UNITS = np.array([1e-3, 1, 1e4])


def test_every_kind_of_step_has_a_formula():
    # test_columns.py covers Columns, and an export gives no intervals.
    assert {*RECORDS, KernelNetwork} - {Columns, Intervals} == set(FORMULAS)


@pytest.mark.parametrize(
    ("name", "task"),
    [
        *itertools.product(MODELS, ["two targets", "three classes"]),
        *itertools.product(["elm", "ga-elm"], ["one target", "two classes"]),
    ],
)
def test_an_estimator(name, task, check):
    y = {
        "one target": 50 + 10 * Y[:, 0],
        "two targets": Y,
        "two classes": Y[:, 0] > 0,
        "three classes": np.array(["low", "mid", "high"])[np.digitize(Y[:, 1], [1, 2])],
    }[task]
    model = make_model(name, "classes" in task, random_state=0)
    if "generations" in model.get_params():
        model.set_params(generations=1, population_size=6)
    if name == "compact-ga-elm":
        model.set_params(time_limit=1)  # Any front will do.
    model.fit(X * UNITS + 7, y)
    check(model, ROWS * UNITS + 7)
    if name == "compact-ga-elm":
        for member in model.front_.model.iloc[[0, -1]]:
            check(member, ROWS * UNITS + 7)


def test_the_default_model_recalls_repeated_rows(check):
    noise = np.random.default_rng(1).normal(size=len(X))
    model = ga_elm.GAELMRegressor(generations=1, population_size=6, random_state=0)
    model.fit(np.tile(X, (2, 1)), np.tile(Y[:, 0] + noise, 2))
    np.testing.assert_allclose(model.predict(X), Y[:, 0] + noise, atol=0.3)
    check(model, np.vstack([ROWS, X + 1e-3]), options=["-O2"])


@pytest.mark.parametrize("path", sorted(STORED.glob("*r.npz")), ids=lambda path: path.stem)
def test_a_version_1_model(path, check, as_numbers):
    model = ga_elm.load_model(path)
    if "command" not in path.stem:
        rows = pd.read_csv(STORED / "rows.csv")
        check(model, rows.to_numpy(float), np.loadtxt(path.with_suffix(".csv"), delimiter=","))
        return
    table = ga_elm.read_table(STORED / "table.csv", text=["code"])
    check(model, as_numbers(model, table), getattr(model, "predict_proba", model.predict)(table))


@pytest.mark.parametrize(
    ("name", "p"), [*((name, 5) for name in ACTIVATIONS), ("p", 1), ("p", 2.3), ("p", 1e6)]
)
def test_a_network_of_several_blocks(name, p, check):
    rng = np.random.default_rng(0)
    W = rng.normal(size=(131, 4))
    network = Network(W, rng.normal(size=(131, 2)), np.array([1.0, -2.0]), Activation(name, p))
    check(network, np.vstack([ROWS, [[0, 0, 0], [1e30, 0, 0]]]))


@pytest.mark.parametrize("kind", [ga_elm.ELMFitness, ga_elm.KernelFitness])
def test_a_network_from_the_toolbox(kind, check):
    fitness = kind(X, Y[:, 0], n_hidden=8)
    genes = np.random.default_rng(0).uniform(-1, 1, fitness.shape)
    check(fitness.network(genes), ROWS)


def radial(count, shape="matern"):
    return Radial(shape, RNG.normal(size=(count, 3)), RNG.normal(size=(count, 2)))


def linear(inputs, outputs=2):
    return Linear(RNG.normal(size=(inputs, outputs)), RNG.normal(size=outputs))


def split(below, above):
    return Split(RNG.normal(size=3), 0.1, below, above)


def thresholds(layers, depth, inputs):
    beta = RNG.normal(size=(layers, 2, 2**depth)).astype(np.float32)
    cuts = RNG.normal(size=(layers, depth))
    cuts[0] = X[0, 0]  # A value on the cut is not above it.
    return Thresholds(RNG.integers(inputs, size=(layers, depth)), cuts, beta)


NO_COLUMNS = np.zeros(0, int)
NOTHING = np.zeros(0)
STEPS = {
    "squares": [linear(3), Square()],
    "logarithms of shares": [linear(3), LogShare(0.03)],
    **{shape: [radial(150, shape)] for shape in SHAPES},
    "uneven patches": [split(radial(9), split(split(radial(1), radial(70)), radial(5)))],
    "patches of two shapes": [split(radial(4, "rbf"), radial(4))],
    "a split between other steps": [split(linear(3), radial(4))],
    "thresholds": [Append(linear(3)), thresholds(131, 6, 5)],
    "one loop after another": [radial(70), thresholds(70, 2, 2), linear(2, 3), radial(70)],
    "one threshold": [Append(linear(3, 0)), thresholds(1, 1, 1)],
    "ramps": [Ramps(np.array([2, 0, 0]), np.array([-1.0, 0, 1]), np.array([1.0, 1, 3])), linear(3)],
    "no ramps": [Ramps(NO_COLUMNS, NOTHING, NOTHING), linear(0)],
    "no columns": [Stretch(NO_COLUMNS, NOTHING), Radial("rbf", np.zeros((70, 0)), Y[:70])],
    "no centres": [radial(0)],
    "repeated knots": [Ranking.learn(X.round(), np.ones(len(X)), np.array([2, 0])), linear(5)],
    "no ranks": [Ranking.learn(X, np.ones(len(X)), NO_COLUMNS), linear(3)],
    "shares by output": [Sum(((linear(3, 1),), (radial(3),)), np.array([[1.0, 2], [3, 4]]))],
}


@pytest.mark.parametrize("name", STEPS)
def test_steps(name, check):
    check(KernelNetwork(Sum.of(tuple(STEPS[name])), np.zeros(2), 3), ROWS, options=["-O2"])


def random_steps(rng, depth):
    """Steps from three columns to three, nested so that C must reuse its working array."""
    if depth == 0:
        layers = [radial(70), thresholds(70, 2, 3), split(radial(3), radial(4)), linear(3)]
        return (layers[rng.integers(len(layers))], linear(2, 3))
    first = random_steps(rng, depth - 1)
    second = random_steps(rng, depth - 1)
    if rng.random() < 0.5:
        return (Sum.of(first, (), second, share=0.3),)
    return (*first, Append(linear(3)), Stretch(rng.integers(5, size=3), np.ones(3)), *second)


@pytest.mark.parametrize("seed", range(4))
def test_random_nests_of_steps(seed, check):
    steps = random_steps(np.random.default_rng(seed), depth=3)
    check(KernelNetwork(Sum.of(steps), np.zeros(3), 3), ROWS[:60])
