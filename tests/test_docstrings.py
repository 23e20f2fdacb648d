"""The docstrings, which make the API reference, are complete and true."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest
from matplotlib import pyplot
from numpydoc.docscrape import NumpyDocString

import ga_elm

ROOT = Path(__file__).parents[1]
CALLABLES = [name for name in ga_elm.__all__ if callable(getattr(ga_elm, name))]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("ga_elm/**/*.py"))
    if ">>>" in path.read_text("utf-8")
]


@pytest.mark.parametrize("name", CALLABLES)
def test_docstring_names_every_parameter_and_no_other(name):
    exported = getattr(ga_elm, name)
    sections = NumpyDocString(inspect.getdoc(exported))
    entries = sections["Parameters"] + sections["Other Parameters"]
    documented = {word for entry in entries for word in re.findall(r"\w+", entry.name)}
    assert sections["Summary"]
    assert documented == set(inspect.signature(exported).parameters)


def test_the_api_reference_lists_every_callable():
    index = (ROOT / "docs/api/index.rst").read_text("utf-8")
    assert sorted(re.findall(r"^   (\w+)$", index, re.MULTILINE)) == sorted(CALLABLES)


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_examples_give_what_they_show(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = doctest.testmod(importlib.import_module(module), verbose=False)
    pyplot.close("all")
    assert results.attempted
    assert not results.failed
