import io
import json
import os
from pathlib import Path

import numpy as np
import oracles
import pandas as pd
import pytest

import ga_elm
from ga_elm.cli import COMMANDS, main
from ga_elm.cli.output import staged


@pytest.fixture
def table(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(data[0], columns=["_a $x$", "<b>", "温度"]).round(4)
    table["kind"] = np.resize(["01", "x", "y"], 150)
    table["容量"] = data[1].round(4)
    table.loc[3, "温度"] = np.nan
    table.to_csv("data.csv", index=False)
    return table


@pytest.fixture
def run(capsys):
    def runner(command, code=0):
        assert main(command.split()) == code
        printed = capsys.readouterr()
        return printed.err if code else printed.out

    return runner


def read(text):
    return pd.read_csv(io.StringIO(text))


def test_fit_then_predict(table, run):
    assert "150 rows, 4 features, target 容量 (regression)" in run("fit data.csv --out out")
    scores = json.loads(Path("out/metrics.json").read_text())
    assert scores["test"]["rmse"] < scores["baselines"]["linear model"]["test"]["rmse"] / 2
    assert Path("out/report.html").read_text(encoding="utf-8").count("<img") == 4
    held_out = pd.read_csv("out/predictions.csv")
    predictions = read(run("predict out/model.npz data.csv")).prediction
    np.testing.assert_allclose(predictions[held_out.row - 1], held_out.prediction)

    table.iloc[:1, 3::-1].to_csv("one.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    assert read(run("predict out one.csv")).prediction.tolist() == pytest.approx([predictions[0]])
    table.assign(kind="unseen", 温度=np.nan).to_csv("new.csv", index=False)
    assert read(run("predict out new.csv")).prediction.notna().sum() == 150
    table.drop(columns="温度").to_csv("less.csv", index=False)
    assert "no column '温度'" in run("predict out less.csv", 1)


def test_gbk_and_changed_test_rows_give_the_same_model(table, run):
    table.loc[120:, ["温度", "容量"]] = 99
    table.to_csv("other.csv", index=False, encoding="gbk")
    for name in "data", "other":
        run(f"fit {name}.csv --ordered --model gradient-elm --out {name}")
    assert run("predict data data.csv") == run("predict other data.csv")


def test_classes_get_probabilities_and_stay_text(table, run):
    table.assign(容量=np.where(table["<b>"] > 0, "=好", "坏")).to_csv("data.csv", index=False)
    run("fit data.csv --model classic-ga-elm --generations 3 --out out")
    assert json.loads(Path("out/metrics.json").read_text())["test"]["accuracy"] > 0.8
    run("predict out data.csv --out predicted.csv")
    assert Path("predicted.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    predicted = pd.read_csv("predicted.csv")
    assert set(predicted.prediction) == {"'=好", "坏"}
    np.testing.assert_allclose(predicted["probability_=好"] + predicted["probability_坏"], 1)


def test_several_targets(table, run):
    run("fit data.csv --model elm --target 容量 2 --drop kind --out out")
    assert list(read(run("predict out data.csv").lstrip("\ufeff"))) == [
        "prediction_容量",
        "prediction_<b>",
    ]


def test_earlier_results_stay_whole(table, run):
    run("fit data.csv --model elm --out out")
    before = files_in("out")
    assert "--overwrite" in run("fit data.csv --out out", 1)
    run("fit data.csv --out out --overwrite --model elm --n-hidden 0", 1)
    assert files_in("out") == before
    run("fit data.csv --model elm --seed 1 --out out --overwrite")
    assert Path("out/model.npz").read_bytes() != before[Path("out/model.npz")]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("fit nothing.csv", "nothing.csv: No such file"),
        ("fit data.csv --target z", "no column 'z'"),
        ("fit data.csv --target kind --task regression", "holds text"),
        ("fit data.csv --test-size 2", "test_size"),
        ("fit data.csv --model elm --generations 3", "no setting 'generations'"),
        ("fit data.csv --model elm --n-hidden 9000000", "GiB"),
        ("predict data.csv data.csv", "not a ga_elm model"),
        ("study data.csv --selection a,b", "unknown selection 'a'"),
        ("study data.csv --crossover two_point --crossover-rate .2,.8", "not use crossover_rate"),
        ("fit data.csv --class-weight balanced", "is for classes"),
        ("fit iris --class-weight 7=2", "a label from 0, 1, 2"),
        ("plot data.csv", "not a ga_elm log"),
    ],
)
def test_an_error_is_one_line_with_its_cause(table, run, command, cause):
    (line,) = run(command, 1).splitlines()
    assert cause in line


@pytest.mark.parametrize("source", ["data.csv", "iris"])
def test_compare_resumes(table, run, source):
    run(f"compare {source} --repeats 1 --out out")
    scores = Path("out/scores.csv").read_bytes()
    run(f"compare {source} --repeats 1 --out out")
    assert Path("out/scores.csv").read_bytes() == scores  # With the times: nothing ran again.
    assert "different protocol" in run(f"compare {source} --seed 1 --out out", 1)
    models = len(ga_elm.standard_models(source == "iris"))
    assert pd.read_csv("out/metrics.csv").iloc[:, 1:5].notna().sum().tolist() == [models] * 4


def test_study_report_and_plot(table, run):
    flags = "--selection death_list,sus --bits 5,8 --repeats 2 --evaluations 100 --out out"
    assert "too few repeats" in run(f"study data.csv {flags}")
    runs = pd.read_csv("out/runs.csv")
    assert (len(runs), set(runs.bits.dropna())) == (12, {5, 8})
    Path("out/report.html").unlink()
    run("report out")
    assert Path("out/report.html").exists()
    next(Path("out/logs").glob("*/*")).joinpath("._0.csv").write_bytes(b"\0\5")
    run("plot out/logs --x time --out figure.pdf")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_file_that_is_open_elsewhere_leaves_the_old_results_and_keeps_the_new(
    table, run, monkeypatch
):
    def replace(source, target, real=os.replace):
        if Path(target).resolve() == Path("out/predictions.csv").resolve():
            raise PermissionError(13, "Permission denied", str(target))
        real(source, target)

    run("fit data.csv --model elm --out out")
    before = files_in("out")
    monkeypatch.setattr(os, "replace", replace)
    error = run("fit data.csv --model elm --seed 1 --out out --overwrite", 1)
    assert "predictions.csv: Permission denied" in error
    assert error.strip().endswith("out-2")
    assert files_in("out") == before
    assert len(files_in("out-2")) == len(before)


def test_overwriting_leaves_no_stale_figure_and_spares_the_users(table, run):
    run("fit data.csv --model classic-ga-elm --generations 1 --out out")
    Path("out/figures/mine.png").touch()
    run("fit iris --model elm --out out --overwrite")
    figures = {path.stem for path in Path("out/figures").iterdir()}
    assert figures == {"confusion", "roc", "importance", "mine"}


def test_the_scratch_folder_is_as_open_to_others_as_any_folder(tmp_path):
    (tmp_path / "usual").mkdir()
    with staged("fit", tmp_path / "out", overwrite=False) as scratch:
        assert scratch.stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_fit_takes_an_optimiser_rates_and_class_weights(table, run):
    run("fit data.csv --algorithm pso --inertia 0.5 --loss mae --cv 3 --generations 2 --out pso")
    model = ga_elm.load_model("pso/model.npz")[-1]
    assert (model.method, model.algorithm, model.loss, model.cv) == ("classic", "pso", "mae", 3)
    assert model.algorithm_settings == {"inertia": 0.5}
    flags = (
        "--generations 2 --encoding real --encoding utf-8 --mutation-rate 0.2 --class-weight 2=3"
    )
    table.assign(容量=np.where(table["<b>"] > 0, 1, 2)).to_csv("classes.csv", index=False)
    assert "Precision" in run(f"fit classes.csv --model classic-ga-elm {flags} --out ga")
    model = ga_elm.load_model("ga/model.npz")[-1]
    assert (model.encoding, model.mutation_rate, model.class_weight) == ("real", 0.2, {2: 3})


def test_refit_saves_a_model_of_all_rows_and_keeps_the_honest_scores(table, run):
    run("fit data.csv --model elm --out scored")
    assert "trained again, on all 150 rows" in run("fit data.csv --model elm --refit --out all")
    assert Path("all/predictions.csv").read_bytes() == Path("scored/predictions.csv").read_bytes()
    data = ga_elm.load_dataset("data.csv")
    X = ga_elm.TableEncoder().fit_transform(data.X)
    expected = ga_elm.ELMRegressor(random_state=0).fit(X, data.y).predict(X)
    np.testing.assert_allclose(read(run("predict all data.csv")).prediction, expected)


def test_a_compact_models_report_has_its_front_and_its_inputs(table, run):
    noise = np.random.default_rng(1).normal(0, 0.1, 150)
    table.assign(容量=3 * table["<b>"] + (table.kind == "x") + noise).to_csv(
        "data.csv", index=False
    )
    printed = run("fit data.csv --model compact-ga-elm --out out")
    encoder, model = ga_elm.load_model("out/model.npz")
    kept = printed.partition(" of 4 inputs: ")[2].partition(".\n")[0].split(", ")
    used = encoder.get_feature_names_out()[model.support_]
    assert set(kept) == {name for name in table if any(u.startswith(name) for u in used)}
    assert {"<b>", "kind"} <= set(kept)
    assert Path("out/figures/front.pdf").exists()
    assert Path("out/tables/front.md").read_text(encoding="utf-8").count("yes") == 1


def test_a_study_of_optimisers_takes_the_users_own(table, run):
    Path("mine.py").write_text(
        "def centre(problem): problem(0 * problem.lower)\n"
        "def stop(run): return run.generation >= 1\n"
        "def bowl(x): return x @ x\n"
    )
    flags = "--algorithm ga,pso,mine.py:centre --encoding binary,real --callbacks mine.py:stop"
    run(f"study data.csv {flags} --n-hidden 3 --repeats 1 --evaluations 200 --out out")
    runs = pd.read_csv("out/runs.csv")
    assert runs.algorithm.tolist()[:4] == ["ga", "ga", "pso", "centre"]
    assert runs.generations.tolist()[:3] == [1, 1, 1]
    flags = "--algorithm de --dimension 3 --repeats 1 --evaluations 100"
    run(f"study ackley mine.py:bowl {flags} --out functions")
    assert set(pd.read_csv("functions/runs.csv").dataset) == {"ackley", "bowl"}


def test_demo_runs_twice(table, run):
    assert "plain ELM" in run("demo")
    run("demo")
    assert len(list(Path("results").glob("demo*/convergence.png"))) == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert COMMANDS[command] in capsys.readouterr().out


def test_the_top_level_help_loads_no_heavy_library():
    script = "import atexit; from ga_elm.cli import main\n"
    script += "atexit.register(lambda: print('numpy' in sys.modules)); main(['--help'])"
    assert oracles.python(script).endswith("False")
