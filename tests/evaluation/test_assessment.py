import json

import numpy as np
import pandas as pd
import pytest

from ga_elm import load_dataset
from ga_elm.evaluation.assessment import assess, report, write_results
from ga_elm.evaluation.assessment.verdict import notes, verdict


@pytest.fixture
def walks():
    """The target has nothing to do with the inputs, but each row is like its neighbours."""
    steps = np.random.default_rng(0).normal(size=(500, 6))
    return pd.DataFrame(steps.cumsum(axis=0), columns=[*"abcde", "y"])


def test_dated_rows_are_scored_on_the_last_ones(walks):
    walks.insert(0, "day", pd.date_range("2024", periods=500))
    assessment = assess(load_dataset(walks), "elm")
    assert assessment.test.X.index.tolist() == list(range(400, 500))
    assert assessment.model.ordered
    assert assessment.scores["elm"]["test"]["r2"] < 0.2
    assert verdict(assessment).startswith("On the last 100 rows")


def test_undated_rows_that_resemble_their_neighbours_get_both_scores(walks, data, tmp_path):
    assessment = assess(load_dataset(walks), "elm")
    write_results(assessment, tmp_path)
    metrics = json.loads((tmp_path / "metrics.json").read_text())
    assert metrics["ordered_test"]["r2"] < 0.2 < 0.7 < metrics["test"]["r2"]
    assert "with the last rows held out" in verdict(assessment).split(". ")[0]
    assert assess(load_dataset(walks), "elm", ordered=False).in_order is None
    assert assess(load_dataset(data), "elm").in_order is None


@pytest.mark.parametrize(("row", "fate"), [(7, "left out of training"), (140, "test scores")])
@pytest.mark.filterwarnings("error")
def test_a_mistyped_target_is_named_by_its_row_in_the_table(data, row, fate):
    X, y = data
    y = np.where(np.arange(150) == row - 1, 1000, y)
    y[2] = np.nan  # A row that is set aside must not shift the numbers.
    (note,) = notes(assess(load_dataset((X, y)), "elm", ordered=True))
    assert f"row {row} looks mistyped" in note
    assert fate in note


def test_a_class_that_is_never_found_is_in_the_first_sentence(data):
    labels = np.where(data[0][:, 0] > 0, "high", "low").astype(object)
    labels[::15] = "rare"
    assessment = assess(load_dataset((data[0], labels)), "elm")
    assert verdict(assessment).startswith("The model never finds the class rare: on 30 held-out")
    table = report.class_table(assessment).set_index("Class")
    assert table.loc["rare", ["Test rows", "Recall"]].tolist() == [2, 0]
    assert assessment.table().Model.unique().tolist() == ["elm", "linear model"]


def test_the_convergence_figure_names_what_the_search_minimised(data):
    class Figures(dict):
        def heading(self, text):
            pass

        def figure(self, name, figure, caption):
            self[name] = figure

    assessment = assess(load_dataset(data), "classic-ga-elm", {"generations": 2})
    report._add_evolution(page := Figures(), assessment)
    label = page["convergence"].axes[0].get_ylabel()
    assert label.split() == assessment.model.history_.attrs["labels"]["best"].split()
