"""Results never replace earlier ones unasked, and appear only when they are complete."""

import argparse
import itertools
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_RESULTS = ("report.html", "model.npz", "metrics.json", "metrics.csv", "convergence.png")


def add_output(parser: argparse.ArgumentParser, explanation: str) -> None:
    parser.add_argument("--out", type=Path, help=explanation)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier results")


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise ValueError(f"{path} exists; pass --overwrite to replace it, or choose another --out")


def unused(path: Path) -> Path:
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in itertools.chain([path], numbered) if not name.exists())


@contextmanager
def staged(command: str, out: Path | None, overwrite: bool) -> Iterator[Path]:
    """Yield a scratch folder, whose files move to `out` if the block succeeds."""
    out = out or unused(Path("results", command))
    for result in _RESULTS:  # Before the work, not only after it.
        refuse_existing(out / result, overwrite)
    existed = out.exists()
    out.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=out))
    try:
        yield scratch
        files = [path.relative_to(scratch) for path in scratch.rglob("*") if path.is_file()]
        for name in files:
            refuse_existing(out / name, overwrite)  # Another command may have finished meanwhile.
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        for name in files:
            (scratch / name).replace(out / name)
    finally:
        shutil.rmtree(scratch)
        if not existed and not any(out.iterdir()):
            out.rmdir()
    print(f"Results are in {out}")
