from functools import partial

import numpy as np
import pandas as pd
from deap import tools

import ga_elm
from ga_elm.reporting.style import new_figure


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


def test_the_verdict_opens_with_a_failure(study):
    variants = {"good": {"crossover": "best_neurons"}, "bad": {"mutation": lambda one: 1 / 0}}
    verdict = study(variants, evaluations=300, repeats=8).verdict("train")
    assert verdict.startswith("Every run of bad failed (ZeroDivisionError")
    assert "Among the rest" in verdict


def test_a_rebuilt_report_drops_its_stale_files_and_keeps_the_users(study, tmp_path):
    obstacle = tmp_path / "obstacle"
    obstacle.touch()

    def fragile(one):
        assert not obstacle.exists()
        return (one,)

    folder = study([{"mutation": fragile}], repeats=1, report=True).folder
    assert (folder / "tables/failures.md").exists()
    (folder / "tables/mine.md").touch()
    obstacle.unlink()
    study([{"mutation": fragile}], repeats=1, report=True)
    assert not (folder / "tables/failures.md").exists()
    assert (folder / "tables/mine.md").exists()


def test_axes_name_the_loss_and_the_target(study):
    logs = study(datasets="diabetes", repeats=1).logs("diabetes")
    ax = ga_elm.plot_convergence(logs, ax=new_figure()[1])
    assert ax.get_ylabel() == "Training RMSE of target"


def test_an_interrupted_study_says_so(study):
    folder = study(repeats=1).folder
    records = sorted(folder.glob("runs/*/*/0.json"))
    records.pop().unlink()
    assert ga_elm.Study(folder).verdict().startswith("The study is unfinished")
    for record in records:
        record.unlink()
    assert "No run finished" in ga_elm.Study(folder).report().read_text(encoding="utf-8")
