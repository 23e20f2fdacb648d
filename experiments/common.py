"""The command line that the experiments share."""

import argparse
import sys
from pathlib import Path

import ga_elm


def arguments(description, repeats=20):
    """Data sets as `ga-elm` reads them, the results folder, and the budget."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="*", default=["diabetes"], help="files or bundled sets")
    parser.add_argument("--target", nargs="+", default=-1)
    parser.add_argument("--drop", nargs="+", default=())
    parser.add_argument("--ordered", action="store_true", help="hold out the last rows")
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--evaluations", type=int, default=5000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=Path("results", Path(sys.argv[0]).stem))
    args = parser.parse_args()
    args.data = [ga_elm.load_dataset(name, args.target, drop=args.drop) for name in args.data]
    return args


def study(question, variants):
    args = arguments(question)
    options = {name: getattr(args, name) for name in ("repeats", "evaluations", "jobs", "ordered")}
    result = ga_elm.run_study(args.data, variants, args.out, progress=True, **options)
    print(result.verdict("train"), result.verdict("test"), args.out / "report.html", sep="\n")
    return result
