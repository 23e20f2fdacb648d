import errno
import os

import pytest

from ga_elm.runtime.files import write_together


def tree(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def old(tmp_path):
    for name in "a", "b", "stale":
        (tmp_path / name).write_bytes(b"old")
    return tree(tmp_path)


def replace_all(folder):
    write_together({folder / name: b"new" for name in ("a", "c", "b")}, [folder / "stale"])


def test_files_change_together(tmp_path, old):
    replace_all(tmp_path)
    assert tree(tmp_path) == dict.fromkeys("abc", b"new")


@pytest.mark.parametrize("stuck", ["a", "b", "c"])
@pytest.mark.parametrize("error", [PermissionError(errno.EACCES, "In use"), KeyboardInterrupt()])
def test_one_file_that_cannot_be_replaced_leaves_all_old(tmp_path, old, monkeypatch, stuck, error):
    def replace(source, target, real=os.replace):
        if os.path.basename(target) == stuck:
            raise error
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(type(error)):
        replace_all(tmp_path)
    assert tree(tmp_path) == old
