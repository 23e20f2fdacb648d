import errno
import os
import shutil
from pathlib import Path

import faults
import numpy as np
import oracles
import pytest

import ga_elm

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("job", faults.JOBS)
def test_a_killed_job_resumes_to_the_same_result(job):
    assert faults.survives_kills(job, 2)


def test_a_full_disk_leaves_the_old_file_and_no_litter(data, tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "model.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space left.*model\.npz"):
        ga_elm.save_model(ga_elm.ELMRegressor(4).fit(*data), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_an_installation_with_no_writable_cache_folder_works(tmp_path):
    package = tmp_path / "ga_elm"
    shutil.copytree(ga_elm.__path__[0], package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in package.glob("*/"):
        (folder / "__pycache__").touch()  # A file in the way stops even the root user.
    blocked = dict.fromkeys(
        ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(package / "py.typed")
    )
    script = "import ga_elm; print(ga_elm.__path__[0], ga_elm.Codec(1, 3).decode([1, 1, 1]))"
    assert oracles.python(script, cwd=tmp_path, env=os.environ | blocked) == f"{package} [1.]"
    assert not list(tmp_path.rglob("*.nbi"))


def test_a_damaged_checkpoint_is_refused_and_kept(toolbox, tmp_path):
    path = tmp_path / "run.npz"
    ga_elm.evolve(toolbox, 6, 2, checkpoint=path)
    whole = path.read_bytes()
    for damaged in b"", whole[:-30], whole[:400] + b"x" + whole[401:]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            ga_elm.evolve(toolbox, 6, 4, checkpoint=path)
        assert path.read_bytes() == damaged


class TestVersionOneFilesOpen:
    """Never regenerate these files: users have the like on disk."""

    X = np.linspace(-1, 1, 60).reshape(30, 2) ** [1, 2]
    y = X[:, 0] + X[:, 1]

    def test_model(self):
        model = ga_elm.load_model(STORED / "model-1.npz")
        table = ga_elm.read_table(STORED / "model-1-predictions.csv")
        np.testing.assert_allclose(model.predict(table), table.prediction, rtol=1e-6)

    def test_checkpoint_and_log(self, tmp_path):
        path = shutil.copy(STORED / "checkpoint-1.npz", tmp_path)
        toolbox = ga_elm.make_toolbox(ga_elm.ELMFitness(self.X, self.y, 2))
        run = ga_elm.evolve(toolbox, 4, 5, checkpoint=path)
        assert run.logbook[:3] == ga_elm.load_log(STORED / "log-1.csv")

    def test_study(self, tmp_path):
        folder = shutil.copytree(STORED / "study-1", tmp_path / "study")
        before = ga_elm.Study(folder).runs
        after = ga_elm.run_study(
            (self.X, self.y), [{}], folder, repeats=2, evaluations=100, n_hidden=2
        )
        assert after.runs.query("repeat == 0").test_loss.tolist() == before.test_loss.tolist()
        assert len(after.logs("data")["classic"]) == 2
