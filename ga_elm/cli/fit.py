import argparse
from pathlib import Path
from typing import Any

from ..estimators.catalogue import MODELS
from ..evaluation.assessment import Assessment
from ..network.activations import ACTIVATIONS
from ..reporting.page import as_text
from ..search.toolbox import OPERATORS
from .options import add_data, take_datasets
from .output import add_output, staged


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a CSV, text or Excel file")
    parser.add_argument("--model", choices=MODELS, help="by default ga-elm")
    add_output(parser, "the folder for the model and its report; by default a new one")
    add_data(parser)
    group = parser.add_argument_group("the model's settings")
    for flag in "--n-hidden", "--population-size", "--generations", "--refine-steps":
        group.add_argument(flag, type=int, metavar="N")
    group.add_argument("--C", type=float, help="a larger C regularises less")
    group.add_argument("--tau", type=float, help="the expectile to predict")
    for kind, names in ({"activation": ACTIVATIONS} | OPERATORS).items():
        group.add_argument(f"--{kind}", choices=names)


def run(data: str, out: Path | None = None, overwrite: bool = False, **options: Any) -> None:
    with staged("fit", out, overwrite) as folder:
        na = options.get("na", [])
        (dataset,) = take_datasets([data], options)
        assessment = Assessment(dataset, na=na, progress=True, **options)
        print(f"\n{as_text(assessment.table())}\n", flush=True)
        assessment.write(folder)
