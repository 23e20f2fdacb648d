"""The experiments, the notebooks and the code in the manual all run."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from nbclient import NotebookClient
from sklearn.datasets import load_diabetes

from ga_elm.cli import main

ROOT = Path(__file__).parents[1]
SCRIPTS = sorted(set(ROOT.glob("experiments/*.py")) - {ROOT / "experiments/common.py"})
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]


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


def write_example_files():
    table = load_diabetes(as_frame=True).frame
    table.to_csv("data.csv", index=False)
    table[:5].drop(columns="target").to_csv("new.csv", index=False)
    days = pd.date_range("2024-01-01", periods=140, name="day")
    load = np.resize([5, 6, 6, 6, 5, 2, 1], len(days)) + np.random.default_rng(0).random(len(days))
    pd.Series(load, days, name="load").to_csv("series.csv")


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_manual(page):
    """Runs each Python block, and each `ga-elm` line that needs no cluster."""
    write_example_files()
    variables = {"__name__": "example"}
    blocks = re.findall(r"```(python|sh)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for language, code in blocks:
        if language == "python":
            exec(code, variables)
        for line in re.findall(r"^ga-elm (?!.*--scheduler)(.*)", code, re.MULTILINE):
            assert main(shlex.split(line, comments=True)) == 0


def links(page):
    """Each link's file, and its heading if it names one."""
    for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        yield (page.parent / (path or page.name)).resolve(), heading


def anchors(page):
    """The headings as GitHub spells them in links."""
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    for target, heading in links(page):
        assert target.exists()
        assert not heading or heading in anchors(target)


def test_the_readme_leads_to_every_page():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} <= linked
