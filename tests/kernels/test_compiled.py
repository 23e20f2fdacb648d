import importlib.util
import shutil
from pathlib import Path

import pytest

from ga_elm.kernels import compiled


@pytest.mark.parametrize(
    ("edited", "recompiled"), [("tiles", True), ("intrinsics", True), ("bitwise", False)]
)
def test_a_cached_kernel_is_renewed_just_when_code_that_it_calls_changes(
    tmp_path, edited, recompiled
):
    for source in Path(compiled.__file__).parent.glob("*.py"):
        shutil.copy(source, tmp_path)

    def revision_of_scoring():
        spec = importlib.util.spec_from_file_location("copy", tmp_path / "compiled.py")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module._revision(tmp_path / "scoring.py")

    before = revision_of_scoring()
    with (tmp_path / f"{edited}.py").open("a") as file:
        file.write("# An edit.\n")
    assert (revision_of_scoring() != before) == recompiled
