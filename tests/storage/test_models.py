import json

import numpy as np
import oracles
import pandas as pd
import pytest
from deap import tools

import ga_elm
from ga_elm import load_model, save_model
from ga_elm.estimators.catalogue import MODELS, make_model


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.npz"


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("classes", [False, True])
def test_a_loaded_model_is_the_saved_one(data, path, name, classes):
    X = pd.DataFrame(data[0], columns=["温度", "b", "c"])
    y = pd.Series(np.where(data[1] > 0, "好", "坏")) if classes else data[1]
    model = make_model(name, classes, n_hidden=8, random_state=0).fit(X, y)
    save_model(model, path)
    loaded = load_model(path)
    assert loaded.get_params() == model.get_params()
    assert vars(loaded).keys() == vars(model).keys()
    method = "predict_proba" if classes else "predict"
    assert getattr(loaded, method)(X).tolist() == getattr(model, method)(X).tolist()


def test_a_new_process_predicts_the_same_from_a_file_with_no_table(path):
    X = np.random.default_rng(0).normal(size=(10_000, 3))
    settings = {"crossover": tools.cxTwoPoint, "random_state": np.random.default_rng(0)}
    model = ga_elm.GAELMRegressor(8, generations=1, refine_steps=0, **settings).fit(X, X[:, 0] ** 2)
    save_model(model, path)
    script = "import ga_elm; print(ga_elm.load_model(sys.argv[1]).predict([[1, 2, 3]])[0])"
    assert float(oracles.python(script, path)) == model.predict([[1, 2, 3]])[0]
    assert path.stat().st_size < X.nbytes / 5


def test_what_cannot_be_saved_leaves_the_old_file(data, path):
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="holds no code"):
        save_model(ga_elm.ELMRegressor(4, activation=np.sin).fit(*data), path)
    with pytest.raises(ValueError, match="not fitted"):
        save_model(ga_elm.ELMRegressor(), path)
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 3}, "version 3, newer than 2"),
        ({"format": "ga_elm checkpoint"}, "it is a ga_elm checkpoint"),
        ({"model": ["os.system", {}]}, "damaged"),
        ({"model": 3}, "damaged"),
    ],
)
def test_foreign_and_newer_files_are_refused(data, path, change, message):
    save_model(ga_elm.ELMRegressor(4).fit(*data), path)
    arrays = dict(np.load(path))
    header = json.dumps(json.loads(arrays["header"].tobytes()) | change)
    np.savez(path, **arrays | {"header": np.frombuffer(header.encode(), np.uint8)})
    with pytest.raises(ValueError, match=message):
        load_model(path)


def test_arrays_that_do_not_fit_together_are_refused(data, path):
    save_model(ga_elm.ELMRegressor(4).fit(*data), path)
    arrays = dict(np.load(path))
    (weights,) = (name for name, array in arrays.items() if array.shape == (4, 4))
    for wrong in np.zeros((9, 4)), np.zeros((4, 9)), np.zeros(16), np.zeros((4, 4), "S3"):
        np.savez(path, **arrays | {weights: wrong})
        with pytest.raises(ValueError, match="damaged"):
            load_model(path)


def test_damage_gives_the_same_model_or_a_clear_error(data, path):
    model = ga_elm.ELMRegressor(2).fit(*data)
    save_model(model, path)
    whole, rng, outcomes = path.read_bytes(), np.random.default_rng(0), set()
    for at in rng.integers(len(whole), size=300).tolist():
        path.write_bytes(whole[:at] + (rng.bytes(1) + whole[at + 1 :]) * (at % 4 > 0))
        try:
            outcomes.add(np.array_equal(load_model(path).predict(data[0]), model.predict(data[0])))
        except ValueError as error:
            outcomes.add("is damaged or is not a ga_elm model" in str(error))
    assert outcomes == {True}
