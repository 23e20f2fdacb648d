import io
import json
from pathlib import Path

import numpy as np
import oracles
import pandas as pd
import pytest

from ga_elm.cli import COMMANDS, main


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
    assert Path("out/report.html").read_text(encoding="utf-8").count("<img") == 3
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
    before = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert "--overwrite" in run("fit data.csv --out out", 1)
    run("fit data.csv --out out --overwrite --n-hidden 0", 1)
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == before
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
        ("plot data.csv", "not a ga_elm log"),
    ],
)
def test_an_error_is_one_line_with_its_cause(table, run, command, cause):
    (line,) = run(command, 1).splitlines()
    assert cause in line


@pytest.mark.parametrize(("source", "models"), [("data.csv", 13), ("iris", 12)])
def test_compare(table, run, source, models):
    run(f"compare {source} --repeats 1 --out out")
    assert pd.read_csv("out/metrics.csv").iloc[:, 1:5].notna().sum().tolist() == [models] * 4


def test_study_report_and_plot(table, run):
    flags = "--selection death_list,sus --bits 5,8 --repeats 2 --evaluations 100 --out out"
    assert "too few repeats" in run(f"study data.csv {flags}")
    runs = pd.read_csv("out/runs.csv")
    assert (len(runs), set(runs.bits)) == (12, {5, 8, 16})
    Path("out/report.html").unlink()
    run("report out")
    assert Path("out/report.html").exists()
    run("plot out/logs --x time --out figure.pdf")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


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
