from pathlib import Path

import numpy as np
import pytest
from deap import tools

import ga_elm
from ga_elm.search.logs import as_history


def saved_and_loaded(logbook, tmp_path):
    ga_elm.save_log(logbook, tmp_path / "log.csv")
    return ga_elm.load_log(tmp_path / "log.csv")


def test_chapters_are_kept(tmp_path):
    logbook = tools.Logbook()
    for gen in range(3):
        logbook.record(gen=gen, nevals=5, loss={"min": 1 / (gen + 3)}, size={"of": {"max": -gen}})
    loaded = saved_and_loaded(logbook, tmp_path)
    assert (loaded, loaded.chapters) == (logbook, logbook.chapters)
    assert loaded.chapters["size"].chapters == logbook.chapters["size"].chapters
    assert list(as_history(loaded)) == ["gen", "nevals", "loss.min", "size.of.max"]


def test_arrays_text_and_gaps_are_kept(tmp_path):
    logbook = tools.Logbook()
    logbook.record(gen=0, min=np.array([0.1]), max=(np.inf, 2.0), note='=1,"é"\n', std=np.inf)
    logbook.record(gen=1, min=np.array([1 / 3]), max=(1.0, 2.0), flag=np.True_)
    logbook.record(gen=2, weights=np.linspace(0, 1, 10_000), note="")
    loaded = saved_and_loaded(logbook, tmp_path)
    np.testing.assert_equal(list(loaded), list(logbook))
    history = as_history(loaded)[:2]
    assert history["min"].tolist() == [0.1, 1 / 3]
    assert history["max[0]"].tolist() == [np.inf, 1]


def test_a_chapter_may_skip_generations(tmp_path):
    logbook = tools.Logbook()
    logbook.record(gen=0)
    logbook.record(gen=1, test={"loss": 0.5})
    assert saved_and_loaded(logbook, tmp_path).chapters == logbook.chapters


def test_an_empty_log_is_refused(tmp_path):
    with pytest.raises(ValueError, match="empty"):
        ga_elm.save_log(tools.Logbook(), tmp_path / "log.csv")


def test_a_stored_version_2_log_opens():
    logbook = ga_elm.load_log(Path(__file__).parents[1] / "stored" / "log-2.csv")
    assert logbook == [{"gen": 0, "note": "start"}, {"gen": 1}]
    np.testing.assert_equal(logbook.chapters["loss"].select("min"), [[0.5, np.inf], [0.25, 2]])
