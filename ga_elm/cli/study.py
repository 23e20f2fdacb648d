import argparse
from pathlib import Path
from typing import Any

from ..evaluation.study.run import run_study
from ..evaluation.study.variants import grid
from ..network.activations import ACTIVATIONS
from ..search.toolbox import OPERATORS
from .options import add_data, listed, take_datasets
from .report import conclude

_NAMES: dict[str, Any] = {**OPERATORS, "activation": ACTIVATIONS}
_NUMBERS = dict.fromkeys(("n_hidden", "bits", "population_size", "elitism", "tournament_size"), int)
_RATES = ("p", "C", "death_rate", "crossover_rate", "mutation_rate", "cxpb", "mutpb")
_SWEEPS = dict.fromkeys(_NAMES, str) | _NUMBERS | dict.fromkeys(_RATES, float)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", nargs="+", metavar="DATA", help="files, or names of bundled sets")
    parser.add_argument("--out", type=Path, help="the study's folder; a stored study resumes")
    parser.add_argument("--repeats", type=int, metavar="N")
    parser.add_argument("--evaluations", type=int, metavar="N", help="each run's budget")
    parser.add_argument("--seconds", type=float, help="each run's budget, as time")
    parser.add_argument("--jobs", type=int, metavar="N", help="local processes")
    parser.add_argument("--scheduler", dest="client", metavar="ADDRESS", help="a Dask scheduler")
    sweeps = parser.add_argument_group("variants: every combination of these comma-separated lists")
    for name, kind in _SWEEPS.items():
        choices = ", ".join(_NAMES.get(name, ()))
        sweeps.add_argument(
            f"--{name.replace('_', '-')}", type=listed(kind), metavar="A,B", help=choices
        )
    add_data(parser)


def run(data: list[str], out: Path = Path("results/study"), **options: Any) -> None:
    variants = grid(**{name: options.pop(name) for name in _SWEEPS if name in options})
    datasets = take_datasets(data, options)
    conclude(run_study(datasets, variants, out, progress=True, **options))
