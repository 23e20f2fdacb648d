"""`ga-elm compare`: the model comparison."""

import argparse
from pathlib import Path

from ..evaluation.comparison import compare_models
from ..reporting.tables import as_text
from ..runtime.files import Document
from .flags import Option, add_workers
from .options import add_data, take_datasets
from .output import add_output, default_folder, refuse_results, staged


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table's file, or a bundled set's name")
    parser.add_argument("--repeats", type=int, metavar="N")
    parser.add_argument("--tau", type=float, help="adds a gradient ELM for this expectile")
    add_workers(parser)
    add_output(parser, "the folder for the results, by default a new one; a stored one resumes")
    add_data(parser)


def run(data: str, out: Path | None = None, overwrite: bool = False, **options: Option) -> None:
    if out and overwrite:  # Afresh. The earlier results stay until the new ones are complete.
        stored_fits = list(out.glob("runs/*/*.json"))
        with staged("compare", out, overwrite, replaces=stored_fits) as folder:
            _compare(data, folder, options)
        return
    out = out or default_folder("compare")
    if not (out / "comparison.json").exists():
        refuse_results(out, overwrite)
    _compare(data, out, options)
    print(f"Results are in {out}")


def _compare(data: str, folder: Path, options: Document) -> None:
    (dataset,) = take_datasets([data], options)
    comparison = compare_models(dataset, out=folder, progress=True, **options)
    print(f"\n{as_text(comparison.table(intervals=False))}\n\n{comparison.verdict()}", flush=True)
    comparison.report(folder)
