import argparse
from pathlib import Path
from typing import Any

from ..evaluation.comparison import compare_models
from ..reporting.page import as_text
from .options import add_data, take_datasets
from .output import add_output, staged


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a CSV, text or Excel file")
    parser.add_argument("--repeats", type=int, metavar="N")
    parser.add_argument("--tau", type=float, help="the expectile gradient ELM's expectile")
    add_output(parser, "the folder for the scores and the report; by default a new one")
    add_data(parser)


def run(data: str, out: Path | None = None, overwrite: bool = False, **options: Any) -> None:
    with staged("compare", out, overwrite) as folder:
        (dataset,) = take_datasets([data], options)
        comparison = compare_models(dataset, progress=True, **options)
        print(f"\n{as_text(comparison.table())}\n\n{comparison.verdict()}", flush=True)
        comparison.report(folder)
