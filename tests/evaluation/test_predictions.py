"""`ga-elm predict` with intervals, and with dates."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from ga_elm import (
    ELMClassifier,
    ELMFitness,
    ELMRegressor,
    Forecaster,
    KernelFitness,
    TableEncoder,
    load_model,
    save_model,
)
from ga_elm.cli import main
from ga_elm.data.reading.source import Options
from ga_elm.evaluation.predictions import predict_file

STORED = Path(__file__).parents[1] / "stored" / "models-1"
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"load": RNG.normal(size=90), "site": RNG.choice(["north", "south"], 90)})
TARGETS = pd.DataFrame({"heat": TABLE.load + RNG.normal(size=90), "wear": RNG.normal(size=90)})


def elm(kind=ELMRegressor):
    return kind(8, C=100, random_state=0)


def predict(model, table, folder, *flags):
    save_model(model, folder / "model.npz")
    table.to_csv(folder / "new.csv", index=False)
    return main(
        ["predict", str(folder), str(folder / "new.csv"), "--out", str(folder / "out.csv"), *flags]
    )


def test_intervals_of_an_estimator(tmp_path):
    model = elm().fit(TABLE, TARGETS.heat)
    assert predict(model, TABLE, tmp_path, "--coverage", "0.8") == 0
    written = pd.read_csv(tmp_path / "out.csv")
    assert list(written) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(
        written, np.c_[model.predict(TABLE), model.predict_interval(TABLE, 0.8)]
    )


def test_intervals_of_a_pipeline_with_two_targets(tmp_path):
    model = make_pipeline(TableEncoder(), elm()).fit(TABLE, TARGETS)
    assert predict(model, TABLE, tmp_path, "--coverage", "0.9") == 0
    written = pd.read_csv(tmp_path / "out.csv")
    expected = model[-1].predict_interval(model[0].transform(TABLE), 0.9)
    np.testing.assert_allclose(written[["lower_heat", "upper_heat"]], expected[:, 0])
    np.testing.assert_allclose(written[["lower_wear", "upper_wear"]], expected[:, 1])


def test_intervals_that_cannot_be_given(tmp_path, capsys):
    network = ELMFitness(TABLE[["load"]], TARGETS.heat, n_hidden=2).network(np.eye(2))
    cases = [
        (elm(ELMClassifier).fit(TABLE, TARGETS.heat > 0), TABLE, "0.9", "is a classifier"),
        (elm().fit(TABLE, TARGETS.heat), TABLE, "90", "coverage must"),
        (network, TABLE[["load"]], "0.9", "a bare network"),
        (
            load_model(STORED / "elm-regressor.npz"),
            pd.read_csv(STORED / "rows.csv"),
            "0.9",
            "version 1",
        ),
    ]
    for model, table, coverage, cause in cases:
        assert predict(model, table, tmp_path, "--coverage", coverage) == 1
        assert cause in capsys.readouterr().err
        assert not (tmp_path / "out.csv").exists()


def test_a_kernel_network_predicts(tmp_path):
    fitness = KernelFitness(TABLE[["load"]], TARGETS.heat)
    network = fitness.network(np.zeros(fitness.shape))
    assert predict(network, TABLE[["load"]], tmp_path) == 0
    written = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(written["prediction"], network.predict(TABLE[["load"]]))


def test_a_forecaster_is_sent_to_its_own_command(tmp_path, capsys):
    assert predict(Forecaster(2, elm()).fit(TARGETS.heat), TABLE, tmp_path) == 1
    assert "ga-elm forecast" in capsys.readouterr().err


HOURS = pd.Series(pd.date_range("2024-01-10", periods=90, freq="7h")).mask(lambda s: s.index == 3)
TIMES = {
    "days": HOURS.dt.floor("D"),
    "hours": HOURS,
    "zone": HOURS.dt.tz_localize("Asia/Shanghai"),
    "durations": HOURS - HOURS[0],
}
WRITERS = {
    "new.csv": lambda table, path: table.to_csv(path, index=False),
    "german.csv": lambda table, path: table.to_csv(
        path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M"
    ),
    "new.xlsx": lambda table, path: table.to_excel(path, index=False),
}


@pytest.mark.parametrize(
    ("times", "name"),
    [*((times, "new.csv") for times in TIMES), ("hours", "german.csv"), ("hours", "new.xlsx")],
)
def test_times_in_a_file_predict_as_they_do_in_a_data_frame(times, name, tmp_path):
    table = TABLE.assign(when=TIMES[times])
    model = elm().fit(table, TARGETS.heat + np.arange(90))
    WRITERS[name](table, tmp_path / name)
    predicted, _ = predict_file(model, tmp_path / name, Options())
    np.testing.assert_allclose(predicted["prediction"], model.predict(table))


@pytest.mark.parametrize(
    ("learnt", "given"), list(itertools.permutations(["hours", "zone", "durations"], 2))
)
def test_times_of_another_kind_are_refused(learnt, given, tmp_path):
    model = elm().fit(TABLE.assign(when=TIMES[learnt]), TARGETS.heat)
    save_model(model, tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz")
    table = TABLE.assign(when=TIMES[given])
    table.to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(ValueError, match=r"column 'when' holds .* but the model learnt from"):
        model.predict(table)
    with pytest.raises(ValueError, match=r"column 'when' holds .* but the model learnt from"):
        predict_file(model, tmp_path / "new.csv", Options())


def test_dates_and_numbers_are_not_taken_for_each_other(tmp_path):
    dates = TABLE.assign(when=TIMES["days"])
    digits = TABLE.assign(when=20240110 + np.arange(90) % 20)
    with pytest.raises(ValueError, match="but the model learnt from numbers"):
        elm().fit(digits, TARGETS.heat).predict(dates)
    digits.to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(ValueError, match="'20240110' is not a date"):
        predict_file(elm().fit(dates, TARGETS.heat), tmp_path / "new.csv", Options())


@pytest.mark.parametrize(
    ("trained", "cells", "message"),
    [
        (HOURS, ["2024-01-11", "soon"], "row 3, column 'when': 'soon' is not a date"),
        (np.arange(90) + 45_000, ["2024-01-11", "2024-01-12"], "is not a number"),
        (np.arange(90) % 24, ["13:00", "14:00"], "is not a number"),
    ],
)
def test_times_are_not_guessed(trained, cells, message, tmp_path):
    model = elm().fit(TABLE.assign(when=trained), TARGETS.heat)
    TABLE[:2].assign(when=cells).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(ValueError, match=message):
        predict_file(model, tmp_path / "new.csv", Options())
