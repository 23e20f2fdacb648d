import os
import signal
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof
from deap import tools
from distributed import Client, LocalCluster
from filelock import FileLock

import ga_elm
from ga_elm import grid, run_study

SMALL = {"evaluations": 60, "population_size": 10, "n_hidden": 4, "repeats": 2, "report": False}
SELECTIONS = grid(selection=["death_list", "tournament"])


@pytest.fixture
def study(data, tmp_path):
    def run(variants=SELECTIONS, out="study", datasets=data, **settings):
        return run_study(datasets, variants, tmp_path / out, **SMALL | settings)

    return run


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
    ],
)
def test_bad_variants_are_refused_before_anything_is_written(study, tmp_path, variant, message):
    with pytest.raises(ValueError, match=message):
        study([variant])
    assert not (tmp_path / "study").exists()


def test_processes_equal_a_serial_run_and_survive_failures(study):
    def crash(one):
        os._exit(1)

    good = {
        "own": {"mutation": lambda one: ga_elm.mutNeuron(one)},
        "stock": {"crossover": "uniform"},
    }
    bad = {"raises": {"mutation": lambda one: 1 / 0}, "crashes": {"mutation": crash}}
    parallel = study(good | bad, "parallel", jobs=2, repeats=1)
    causes = parallel.failures.set_index("variant").error
    assert causes.str.split(":").str[0].to_dict() == {
        "raises": "ZeroDivisionError",
        "crashes": "TerminatedWorkerError",
    }
    assert parallel.losses("data").equals(study(good, repeats=1).losses("data"))


def test_a_dask_cluster_equals_a_serial_run_though_a_worker_is_killed(study, tmp_path):
    marker, parent = tmp_path / "killed", os.getpid()

    def kill_a_worker_once(one):
        if os.getpid() != parent and not marker.exists():
            marker.touch()
            time.sleep(0.2)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return ga_elm.mutPerGene(one)

    variants = grid(mutation=["neuron", kill_a_worker_once])
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        study(variants, "dask", client=client, repeats=3)
        remote = study(variants, "dask", client=cluster.scheduler_address, repeats=4)
    assert marker.exists()
    assert results(remote).equals(results(study(variants, repeats=4)))


def test_dasks_own_random_draws_do_not_shift_a_run(study):
    def beside_dask(one):
        sizeof(list(range(100)))  # Samples the list, as a worker's event loop does meanwhile.
        return ga_elm.mutPerGene(one)

    losses = study({"alone": {}, "beside": {"mutation": beside_dask}}).losses("data", "train")
    assert losses["alone"].equals(losses["beside"])


def test_the_hybrids_steps_can_be_studied(study):
    variants = {
        "recipe": {"genes": "recipe", "n_hidden": 256},
        "refine": {"mutation": "refine", "C": 10},
    }
    losses = study(variants, evaluations=200).losses("data").median()
    assert losses[["recipe", "refine"]].max() < losses["random search"]


def test_a_budget_of_seconds(study):
    runs = study(evaluations=None, seconds=0.02, repeats=1).runs
    assert (runs.query("variant != 'plain ELM'").seconds >= 0.02).all()


def test_the_verdict_needs_enough_repeats_and_a_real_lead(study):
    strong = {"informed": {"crossover": "best_neurons", "crossover_rate": 0.3}}
    assert "too few repeats" in study(strong, evaluations=1500).verdict("train")
    assert study(strong, evaluations=1500, repeats=10).verdict("train").startswith("informed wins")
    twins = {"a": strong["informed"], "b": strong["informed"]}
    assert study(twins, "twins", repeats=10).verdict().startswith("No clear winner")


def test_the_report_is_rebuilt_from_disk_and_keeps_text_as_text(study, data):
    variants = {"=<b>&_$x$|": {"selection": partial(tools.selTournament, tournsize=2)}}
    folder = study(variants, datasets={"a/b": data, "iris": "iris"}).folder
    html = ga_elm.Study(folder).report().read_text(encoding="utf-8")
    assert "too few repeats" in html.split("<h2>")[0]
    assert "=&lt;b&gt;&amp;_$x$|" in html
    assert "<b>" not in html
    assert html.count("<img") == html.count('src="data:image/png') == 8
    assert len(list(folder.glob("figures/*.pdf"))) == 8
    assert r"\&\_\$x\$" in (folder / "tables/2-iris-summary.tex").read_text()
    assert r"\<b\>\&\_\$x\$\|" in (folder / "tables/2-iris-summary.md").read_text()
    runs = pd.read_csv(folder / "runs.csv")
    assert runs.variant[0] == "'=<b>&_$x$|"
    assert runs.selection[0] == "selTournament(tournsize=2)"
    assert np.isfinite(runs.query("dataset == 'iris'").test_accuracy).all()
