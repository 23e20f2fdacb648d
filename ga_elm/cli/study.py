"""`ga-elm study`: every combination of the settings given, on tables or functions."""

import argparse
import os
from pathlib import Path

from ..evaluation.study.run import run_study
from ..evaluation.study.settings import known_names
from ..evaluation.study.variants import grid
from ..objectives.functions import FUNCTIONS
from .flags import FLAGS, OPTIMISER_FLAGS, Option, add_settings, add_workers, name_or_function
from .options import add_data, take_datasets
from .report import conclude

_SWEEPS = [name for name in FLAGS | OPTIMISER_FLAGS if name in known_names([])]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="+",
        metavar="DATA",
        help=f"files or bundled sets; or functions: {', '.join(FUNCTIONS)}, or FILE.py:FUNCTION",
    )
    parser.add_argument("--out", type=Path, help="the study's folder; a stored study resumes")
    parser.add_argument("--repeats", type=int, metavar="N")
    parser.add_argument("--evaluations", type=int, metavar="N", help="each run's budget")
    parser.add_argument("--seconds", type=float, help="each run's budget, as time")
    parser.add_argument("--dimension", dest="shape", type=int, metavar="N", help="of a function")
    parser.add_argument("--bounds", type=float, nargs=2, metavar=("LOW", "HIGH"))
    parser.add_argument(
        "--reference-point", type=float, nargs="+", metavar="LOSS", help="of the hypervolume"
    )
    add_workers(parser)
    add_data(parser)
    title = "variants: every combination of these comma-separated lists"
    add_settings(parser, title, _SWEEPS, sweep=True)


def run(data: list[str], out: Path = Path("results/study"), **options: Option) -> None:
    choices = {name: options.pop(name) for name in _SWEEPS if name in options}
    if "gene_encodings" in options:
        choices["encoding"] = options.pop("gene_encodings")
    functions = [name_or_function(source) for source in data if _is_function(source)]
    tables = [source for source in data if not _is_function(source)]
    datasets = take_datasets(tables, options) if tables else []
    conclude(run_study([*datasets, *functions], grid(**choices), out, progress=True, **options))


def _is_function(source: str) -> bool:
    return not os.path.exists(source) and (source in FUNCTIONS or ".py:" in source)
