"""The experiments, the notebooks and the code in the manual all run."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import nbformat
import pytest
from matplotlib import pyplot
from nbclient import NotebookClient
from sklearn.datasets import load_diabetes

from ga_elm.cli import main

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(set(ROOT.glob("experiments/*.py")) - {ROOT / "experiments/common.py"})
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def name(path):
    return path.name


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    pyplot.close("all")


@pytest.mark.parametrize("script", SCRIPTS, ids=name)
def test_experiment(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setattr(sys, "argv", [str(script), "--repeats", "1", "--evaluations", "100"])
    runpy.run_path(str(script), run_name="__main__")
    assert list(Path("results", script.stem).rglob("*.png"))


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=name)
def test_notebook(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    cells = NotebookClient(nbformat.read(path, 4), timeout=600).execute().cells
    outputs = [output for cell in cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_manual(page):
    """Runs each Python block, and each `ga-elm` line that needs no cluster, and follows links."""
    text, variables = page.read_text(encoding="utf-8"), {"__name__": "example"}
    table = load_diabetes(as_frame=True).frame
    table.to_csv("data.csv", index=False)
    table[:5].drop(columns="target").to_csv("new.csv", index=False)
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", text, re.DOTALL):
        if language == "python":
            exec(code, variables)
        for line in re.findall(r"^ga-elm (?!.*--scheduler)(.*)", code, re.MULTILINE):
            assert main(shlex.split(line, comments=True)) == 0
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
