import argparse
import sys
from pathlib import Path
from typing import Any

from ..data.spreadsheet import save_csv, to_csv
from ..evaluation.predictions import prediction_table, read_features
from ..storage.models import load_model
from .options import add_reading
from .output import add_output, refuse_existing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.npz, or its folder")
    parser.add_argument(
        "data", metavar="DATA", help="a table with the model's columns, in any order"
    )
    add_output(parser, "the CSV file to write; by default standard output")
    add_reading(parser)


def run(
    model: Path, data: str, out: Path | None = None, overwrite: bool = False, **reading: Any
) -> None:
    if out:
        refuse_existing(out, overwrite)
    estimator = load_model(model / "model.npz" if model.is_dir() else model)
    table = prediction_table(estimator, read_features(estimator, data, **reading))
    if out:
        save_csv(table, out)
    else:  # Excel needs the mark only for text beyond ASCII, and other programs prefer none.
        text = to_csv(table)
        sys.stdout.buffer.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
        sys.stdout.flush()
