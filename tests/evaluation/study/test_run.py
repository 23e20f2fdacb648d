import errno
import math

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from scipy.optimize import differential_evolution

import ga_elm
from ga_elm import grid
from ga_elm.evaluation.study import rows
from ga_elm.evaluation.study.trial import Protocol


def results(study):
    return study.runs.drop(columns="seconds")


def test_variants_share_the_first_population_and_the_budget(study):
    done = study([{"bits": 16}, {"bits": 24, "gray": True}, {"crossover": "best_neurons"}])
    logs = done.logs("data")
    plain = logs.pop("plain ELM")
    for repeat in 0, 1:
        starts = [group[repeat].avg[0] for group in logs.values()]
        assert starts == pytest.approx([starts[0]] * 4, rel=1e-4)
        assert plain[repeat].best[0] >= logs["random search"][repeat].best[0]
    assert done.runs.query("variant != 'plain ELM'").evaluations.between(55, 60).all()
    assert done.runs.train_loss.is_unique


def test_test_rows_steer_nothing(study, data):
    X, y = (part.copy() for part in data)
    X[120:], y[120:] = 100 * X[120:], -y[120:]
    first, second = study(ordered=True).runs, study(out="b", datasets=(X, y), ordered=True).runs
    assert first.train_loss.equals(second.train_loss)
    assert (first.test_loss < second.test_loss).all()


def test_only_missing_runs_are_done_and_changes_are_refused(study, data, tmp_path):
    first = study()
    next(first.folder.glob("runs/*/1-*/0.json")).unlink()
    extended = study(repeats=3)
    assert results(extended).equals(results(study(out="fresh", repeats=3)))
    assert extended.runs.seconds.isin(first.runs.seconds).sum() == 7
    for change, cause in [
        ({"evaluations": 70}, "evaluations"),
        ({"C": 5}, "variants"),
        ({"datasets": (data[0], data[1] + 1)}, "datasets"),
    ]:
        with pytest.raises(ValueError, match=f"different .*{cause}"):
            study(**change)
    with FileLock(tmp_path / "study/.lock"), pytest.raises(ValueError, match="another study"):
        study()


def test_an_edited_operator_is_refused(study):
    study([{"mutation": lambda one: ga_elm.mutPerGene(one, 0.1)}])
    with pytest.raises(ValueError, match="different variants"):
        study([{"mutation": lambda one: ga_elm.mutPerGene(one, 0.2)}])


@pytest.mark.parametrize(
    ("variant", "message"),
    [
        ({"selection": "x"}, "unknown selection"),
        ({"bitz": 3}, "bitz"),
        ({"elitism": 99}, "elitism"),
        ({"algorithm": "psoo"}, "unknown algorithm"),
        ({"crossover": "two_point", "crossover_rate": 0.3}, "does not use crossover_rate"),
        ({"selection": "tournament", "death_rate": 0.3}, "does not use death_rate"),
        ({"algorithm": "pso", "selection": "tournament"}, "does not use selection"),
        ({"activation": "tanh", "p": 2}, "does not use p"),
        ({"genes": "recipe", "intercept": True}, "does not use intercept"),
        ({"cv": 1}, "cv must be"),
    ],
)
def test_bad_variants_are_refused_before_anything_is_written(study, tmp_path, variant, message):
    with pytest.raises(ValueError, match=message):
        study([variant])
    assert not (tmp_path / "study").exists()


def test_the_hybrids_steps_can_be_studied(study):
    variants = {
        "recipe": {"genes": "recipe", "n_hidden": 256},
        "refine": {"mutation": "refine", "C": 10},
    }
    losses = study(variants, evaluations=200).losses("data").median()
    assert losses[["recipe", "refine"]].max() < losses["random search"]


def test_optimisers_can_tune_a_kernel_elm_beside_chance(study):
    variants = [{"genes": "kernel", "kernel": "rbf", "algorithm": "pso"}]
    runs = study(variants, evaluations=20, repeats=1, n_hidden=None).runs
    assert runs.genes.tolist() == ["kernel", "kernel", "weights"]
    assert runs.test_loss[0] < runs.test_loss[2]


def test_a_budget_of_seconds(study):
    runs = study(evaluations=None, seconds=0.02, repeats=1).runs
    assert (runs.query("variant != 'plain ELM'").seconds >= 0.02).all()


def scipy_de(problem, recombination=0.7):
    bounds = list(zip(problem.lower, problem.upper, strict=True))
    differential_evolution(
        problem, bounds, popsize=1, recombination=recombination, rng=problem.seed
    )


def test_optimisers_and_encodings_meet_under_one_budget(study):
    variants = [
        *grid(algorithm=["ga", "pso"], encoding=["binary", "real"]),
        {"algorithm": "pso", "inertia": 0.3},
        *grid(algorithm=scipy_de, recombination=[0.1, 0.9]),
    ]
    done = study(variants, repeats=1)
    searches = done.runs.query("variant != 'plain ELM'")
    assert done.failures.empty
    assert searches.evaluations.tolist() == [60] * 7
    last_means = [logs[0].avg.iloc[-1] for logs in done.logs("data").values()]
    assert len(set(last_means[:5])) == 5  # Two swarms can share a best that they found early.
    assert searches.algorithm.tolist() == ["ga"] * 2 + ["pso"] * 2 + ["scipy_de"] * 2 + ["random"]
    starts = [logs[0].avg[0] for label, logs in done.logs("data").items() if "scipy" not in label]
    assert starts[:-1] == pytest.approx([starts[0]] * 5, rel=1e-3)


def test_a_variants_callback_stops_it_alone(study):
    done = study({"short": {"callbacks": lambda run: run.generation >= 2}, "long": {}})
    generations = done.runs.groupby("variant").generations.max()
    assert generations["short"] == 2 < generations["long"]


def test_a_shared_setting_goes_to_those_that_use_it_and_some_must(study):
    done = study(grid(crossover=["per_gene", "two_point"]), crossover_rate=0.3, repeats=1)
    assert done.runs.crossover_rate.notna().tolist() == [True, False, False, False]
    with pytest.raises(ValueError, match="no variant uses death_rate"):
        study([{"selection": "tournament"}], "other", death_rate=0.3)


def test_variants_with_different_losses_are_ranked_on_one(study, data):
    done = study(grid(tau=[0.5, 0.99]), evaluations=20, repeats=10)
    assert set(done.runs.scored_on) == {"RMSE"}
    medians = done.losses("data").median()
    assert medians["tau=0.5"] < medians["tau=0.99"]
    assert not done.verdict().startswith("tau=0.99")
    skewed = done.runs.query("variant == 'tau=0.99'")
    assert (skewed.own_test_loss < skewed.test_loss).all()


@pytest.mark.parametrize(
    ("settings", "name", "loss"),
    [
        ({"loss": "mae"}, "MAE", lambda y, e: abs(e).mean()),
        ({"loss": "mae", "cv": 3}, "MAE", lambda y, e: abs(e).mean()),
        ({"cv": "loo"}, "RMSE", lambda y, e: math.sqrt((e**2).mean())),
        (
            {"tau": 0.9},
            "0.9-expectile loss",
            lambda y, e: math.sqrt(2 * np.mean(np.where(e > 0, 0.9, 0.1) * e**2)),
        ),
    ],
)
def test_a_loss_that_all_share_ranks_them(study, data, settings, name, loss):
    """So strong a ridge leaves the training mean as the prediction, whose loss is known."""
    done = study([{}], ordered=True, repeats=1, C=1e-12, **settings)
    y = data[1]
    errors = y - y[:120].mean()
    assert done.loss_name("data") == name
    assert done.runs.train_loss.tolist() == pytest.approx([loss(y, errors[:120])] * 3, rel=1e-3)
    assert done.runs.test_loss.tolist() == pytest.approx([loss(y, errors[120:])] * 3, rel=1e-3)


def test_a_percentage_error_is_of_the_target_in_its_own_units(study, data):
    X, y = data
    done = study([{"loss": "mape"}], datasets=(X, y + 1000), repeats=1)
    assert (done.runs.test_loss < 0.2).all()


def test_classes_can_be_ranked_on_their_error_rate(study):
    runs = study([{"loss": "error"}], datasets="iris", repeats=1).runs
    assert (runs.test_loss + runs.test_accuracy).tolist() == pytest.approx([1] * 3)
    assert runs.test_accuracy[0] > 0.8


def test_folds_keep_twins_together_and_time_in_runs(data):
    doubled = rows.Rows(np.vstack([data[0]] * 2), np.tile(data[1], 2))
    for _, held in rows.folds(doubled, 5, ordered=False, seed=0):
        assert set(held[held < 150] + 150) == set(held[held >= 150])
    for _, held in rows.folds(doubled, 5, ordered=True, seed=0):
        assert (np.diff(held) == 1).all()


def test_dated_rows_are_held_out_in_order_and_a_stored_study_keeps_its_choice(study, data):
    table = pd.DataFrame(data[0]).assign(day=pd.date_range("2024", periods=150), y=data[1])
    by_default = study(datasets=table)
    assert results(by_default).equals(results(study(out="b", ordered=True)))
    study(out="shuffled", datasets=table, ordered=False)
    assert study(out="shuffled", datasets=table, repeats=3).design["protocol"]["ordered"] is False


def test_the_seeds_of_stored_studies_stay():
    assert Protocol(100, None, 0.2, False, seed=0).seed_of(1) == 400299917


def test_files_that_a_system_leaves_behind_are_ignored(study):
    first = study()
    record = next(first.folder.glob("runs/*/1-*/0.json"))
    record.with_name("._0.json").write_bytes(b"\0\5\x16\7")
    record.with_name("0 (copy).json").write_bytes(record.read_bytes())
    assert study().runs.equals(first.runs)


@pytest.mark.parametrize("error", [OSError(errno.ENOLCK, "No locks"), NotImplementedError("flock")])
def test_a_drive_without_locks_gets_a_message(study, monkeypatch, error):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(FileLock, "acquire", refuse)
    with pytest.raises(ValueError, match=r"cannot be locked.*local disk"):
        study()
