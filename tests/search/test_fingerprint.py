import importlib.util
import sys
from functools import partial

import numpy as np
import pytest
from deap import tools
from sklearn.model_selection import KFold

from ga_elm.runtime.fingerprint import fingerprint, matches
from ga_elm.runtime.fingerprint_1 import fingerprint_1

CODE = """
SCALE = 2
calls = []
def shrink(x, y, rate=0.5):
    calls.append(1)
    return [SCALE * (x - y) * 3 for _ in range(x) if x < rate]
"""
EDITS = [("3", "4"), ("= 2", "= 5"), ("0.5", "0.6"), ("x - y", "x + y"), ("<", ">")]
REORDERED = ("x - y", "y - x")


def executed(code):
    variables = {}
    exec(code, variables)
    return variables["shrink"]


@pytest.fixture
def imported(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def load(code):
        path = tmp_path / f"module_{len(list(tmp_path.iterdir()))}.py"
        path.write_text(code)
        spec = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module.shrink

    return load


def as_from_another_python(stored):
    source, outline, _, _ = stored.split(".")
    return f"{source}.{outline}.0123.cpython-399"


def test_plain_values_keep_the_digest_of_version_1():
    value = [0, 1.0, {"C": np.float64(0.1), "mate": tools.cxTwoPoint}, np.eye(2), None]
    assert fingerprint(value) == fingerprint_1(value)


@pytest.mark.parametrize("edit", [*EDITS, REORDERED])
def test_an_edit_is_seen_with_and_without_a_source_file(imported, edit):
    for before in imported, executed:
        for after in imported, executed:
            stored = fingerprint(before(CODE))
            assert matches(stored, after(CODE))
            assert not matches(stored, after(CODE.replace(*edit)))


def test_a_python_upgrade_changes_nothing_and_hides_no_edit(imported):
    for define, edits in (imported, [*EDITS, REORDERED]), (executed, EDITS):
        stored = as_from_another_python(fingerprint(define(CODE)))
        assert matches(stored, define(CODE))
        assert not any(matches(stored, define(CODE.replace(*edit))) for edit in edits)


def test_comments_docstrings_and_notes_do_not_count(imported):
    stored = fingerprint(imported(CODE))
    function = imported("# New.\n" + CODE.replace("):\n", '):\n    """Shrink."""\n'))
    function(1, 2)
    assert matches(stored, function)


def test_a_file_edited_after_its_import_does_not_stand_for_the_running_code(imported):
    running = imported(CODE)
    edited = CODE.replace("3", "44")
    with open(running.__code__.co_filename, "w") as file:
        file.write(edited)
    assert not matches(fingerprint(running), imported(edited))


def test_a_version_1_fingerprint_is_verified():
    stored = fingerprint_1(partial(executed(CODE), rate=1))
    assert matches(stored, partial(executed(CODE), rate=1))
    assert not matches(stored, partial(executed(CODE), rate=2))


def test_the_settings_of_objects_count():
    class Step:
        def __init__(self, size):
            self.size = size

        def __call__(self, x):
            return x + self.size

    for make in KFold, Step, lambda size: {size}, lambda size: Step(size).__call__:
        assert matches(fingerprint(make(3)), make(3))
        assert not matches(fingerprint(make(3)), make(4))
