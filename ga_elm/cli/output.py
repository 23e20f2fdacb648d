"""Results never replace earlier ones unasked, and appear only when they are complete."""

import argparse
import itertools
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..runtime.files import scratch_name, write_together

# A folder that has one of these holds some command's results.
_RESULTS = ("report.html", "model.npz", "metrics.json", "metrics.csv", "convergence.png")


def add_output(parser: argparse.ArgumentParser, explanation: str) -> None:
    parser.add_argument("--out", type=Path, help=explanation)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists; pass --overwrite to replace it, or choose another --out")


def refuse_results(folder: Path, overwrite: bool) -> None:
    for name in _RESULTS:
        refuse_existing(folder / name, overwrite)


def unused(path: Path) -> Path:
    """The path itself or, if that is taken, the first free one of name-2, name-3, …."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not name.exists())


def default_folder(command: str) -> Path:
    return unused(Path("results", command))


@contextmanager
def staged(
    command: str, out: Path | None, overwrite: bool, replaces: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield a scratch folder, whose files all move to `out` if the block succeeds.

    The earlier report's figures and tables go at the same moment, and so do `replaces`.
    """
    out = out or default_folder(command)
    refuse_results(out, overwrite)  # Before the work, not only after it.
    existed = out.exists()
    scratch = scratch_name(out)
    scratch.mkdir(parents=True)
    try:
        yield scratch
    except BaseException:
        shutil.rmtree(scratch)
        if not existed and not any(out.iterdir()):
            out.rmdir()
        raise
    try:
        _publish(scratch, out, overwrite, replaces)
    except (OSError, ValueError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error
        raise ValueError(
            f"{cause}. Nothing in {out} was changed, and the new results are in {_keep(scratch)}"
        ) from error
    shutil.rmtree(scratch)
    print(f"Results are in {out}")


def _publish(scratch: Path, out: Path, overwrite: bool, replaces: Iterable[Path]) -> None:
    from ..reporting.page import report_files  # Loads Matplotlib, which `predict` does without.

    contents = {}
    for path in sorted(scratch.rglob("[!.]*")):
        if path.is_file():
            target = out / path.relative_to(scratch)
            refuse_existing(target, overwrite)  # Another command may have finished meanwhile.
            contents[target] = path.read_bytes()
    has_new_report = out / "report.html" in contents
    stale = [*replaces, *report_files(out)] if has_new_report else replaces
    write_together(contents, remove=stale)


def _keep(scratch: Path) -> Path:
    """Move results that could not be published to a folder beside the intended one."""
    try:
        return scratch.rename(unused(scratch.parent.resolve()))
    except (OSError, ValueError):  # There may be no right to write there, or no folder above.
        return scratch
