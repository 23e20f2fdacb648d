"""`ga-elm export`: write a saved model as ONNX or C."""

import argparse
from pathlib import Path

from ..storage.export.files import DTYPES, export_model
from ..storage.models import load_model
from .output import refuse_existing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.npz, or its folder")
    parser.add_argument(
        "--out", metavar="FILE", type=Path, required=True, help="NAME.onnx, or NAME.c for C99"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the file if it exists")
    parser.add_argument(
        "--dtype", choices=DTYPES, help="the type of ONNX's inputs and outputs; float64 by default"
    )


def run(model: Path, out: Path, overwrite: bool = False, **settings: str) -> None:
    refuse_existing(out, overwrite)
    export_model(load_model(model / "model.npz" if model.is_dir() else model), out, **settings)
    print(f"The model is in {out}")
