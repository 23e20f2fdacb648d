"""`ga-elm predict`: apply a saved model to a table."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from ..data.encoding import gap_marks
from ..data.reading.source import Options
from ..data.spreadsheet import save_csv, to_csv
from ..data.wording import naming_flags
from ..evaluation.predictions import Predictor, predict_file
from ..storage.bare import load_bare
from .options import add_reading
from .output import add_output, refuse_existing


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model.npz, or its folder")
    parser.add_argument(
        "data", metavar="DATA", help="a table with the model's columns, in any order"
    )
    parser.add_argument(
        "--coverage",
        metavar="SHARE",
        type=float,
        help="add intervals that hold this share of a regressor's targets, such as 0.9",
    )
    add_output(parser, "the CSV file to write; by default standard output")
    add_reading(parser)


def run(
    model: Path,
    data: str,
    coverage: float | None = None,
    out: Path | None = None,
    overwrite: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    na: Sequence[str] = (),
) -> None:
    if out:
        refuse_existing(out, overwrite)
    estimator = _open(model)
    with naming_flags():
        options = Options(sheet, encoding, separator, decimal, header, gap_marks(na))
        table, notes = predict_file(estimator, data, options, coverage)
    for note in notes:
        print(f"ga-elm: note: {note}", file=sys.stderr)
    if out:
        save_csv(table, out)
        return
    text = to_csv(table)
    # Excel needs the byte-order mark only for text beyond ASCII, and other programs prefer none.
    sys.stdout.buffer.write(text.encode("utf-8" if text.isascii() else "utf-8-sig"))
    sys.stdout.flush()


def _open(model: Path) -> Predictor:
    path = model / "model.npz" if model.is_dir() else model
    bare = load_bare(path)
    if bare:
        return bare
    # These bring in scikit-learn, which would double the time that the usual case takes.
    from ..estimators.forecasting import Forecaster
    from ..storage.models import load_model

    loaded = load_model(path)
    if isinstance(loaded, Forecaster):
        raise ValueError(f"{model} is a forecaster: use `ga-elm forecast DATA --load MODEL`")
    return loaded
