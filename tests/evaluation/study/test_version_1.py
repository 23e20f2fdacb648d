"""Studies that version 0.1.0 wrote. Never regenerate them: users have the like on disk."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import ga_elm
from ga_elm import Study, grid

STORED = Path(__file__).parents[2] / "stored/studies-1"
SETTINGS = {"evaluations": 40, "population_size": 10, "n_hidden": 3, "report": False}
# Version 1 knew a function by its bytecode, which only the same Python can reproduce.
same_python = pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="stored by Python 3.11")


def gentle(individual):
    return ga_elm.mutPerGene(individual, indpb=0.05)


@pytest.fixture
def stored(tmp_path):
    return lambda name: shutil.copytree(STORED / name, tmp_path / name)


def extend(folder, variants, repeats, **settings):
    table = STORED / "plant.csv"
    return ga_elm.run_study(table, variants, folder, repeats=repeats, **SETTINGS | settings)


@same_python
def test_a_study_of_a_users_operator_on_dated_rows_extends_as_it_was_split(stored):
    folder = stored("own-operator")
    before = Study(folder).losses("plant")
    variants = grid(mutation=["per_gene", gentle])
    after = extend(folder, variants, 3, report=True)
    assert after.failures.empty
    assert after.losses("plant").iloc[:2].equals(before)
    assert after.losses("plant").shape == (3, 4)
    with pytest.raises(ValueError, match=r"different protocol \(ordered"):
        extend(folder, variants, 3, ordered=True)
    with pytest.raises(ValueError, match=r"different variants \(gentle"):
        extend(folder, grid(mutation=["per_gene", lambda one: ga_elm.mutPerGene(one, 0.5)]), 3)


def test_a_study_with_a_setting_that_nothing_uses_extends(stored):
    folder = stored("unused-setting")
    before = Study(folder).losses("plant")
    variants = grid(crossover=["per_gene", "two_point"], crossover_rate=[0.2, 0.8])
    after = extend(folder, variants, 2).losses("plant")
    assert after.iloc[:1].equals(before)
    assert after.shape == (2, 6)


def test_a_missing_run_gets_the_rows_and_the_first_population_that_its_repeat_had(stored):
    def starts(study):
        return [logs[0].loc[0, ["avg", "test"]] for logs in study.logs("plant").values()]

    folder = stored("unused-setting")
    before = starts(Study(folder))
    for record in folder.glob("runs/*/*/0.json"):
        record.unlink()
    variants = grid(crossover=["per_gene", "two_point"], crossover_rate=[0.2, 0.8])
    np.testing.assert_allclose(starts(extend(folder, variants, 1)), before, rtol=1e-4)


def test_runs_scored_on_their_own_expectile_are_not_ranked_until_they_are_redone(stored):
    folder = stored("two-expectiles")
    before = Study(folder)
    old = (folder / "runs/1-plant/2-tau=0_99/0.json").read_bytes()
    assert len(before.runs) == 4
    assert "tau=0.99" not in before.losses("plant")
    assert before.verdict().startswith("The stored runs of tau=0.99 were scored on a loss of their")

    after = extend(folder, grid(tau=[0.5, 0.99]), 1)
    assert set(after.runs.scored_on) == {"RMSE"}
    assert after.runs.test_loss[0] == before.runs.test_loss[0]
    assert after.runs.train_loss[1] > after.runs.train_loss[0]
    assert (folder / "superseded/runs/1-plant/2-tau=0_99/0.json").read_bytes() == old
