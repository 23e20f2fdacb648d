"""The command line that the experiments share."""

import argparse
import sys
from pathlib import Path

import ga_elm


def arguments(description, repeats=20):
    """Data sets as `ga-elm` reads them, the results folder, and the budget."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", nargs="*", default=["diabetes"], help="files or bundled sets")
    parser.add_argument("--target", nargs="+", default=-1, help="by default the last column")
    parser.add_argument("--drop", nargs="+", default=(), help="columns to leave out")
    parser.add_argument(
        "--ordered",
        action=argparse.BooleanOptionalAction,
        help="hold out the last rows; by default if a date column is in order",
    )
    parser.add_argument("--repeats", type=int, default=repeats)
    parser.add_argument("--evaluations", type=int, default=5000, help="each search's budget")
    parser.add_argument("--jobs", type=int, default=1, help="local processes")
    parser.add_argument("--scheduler", help="a Dask scheduler's address")
    parser.add_argument("--out", type=Path, default=Path("results", Path(sys.argv[0]).stem))
    args = parser.parse_args()
    args.data = [ga_elm.load_dataset(name, args.target, drop=args.drop) for name in args.data]
    return args


def study(question, variants):
    """Run the variants as the command line says, and print the verdicts."""
    args = arguments(question)
    result = ga_elm.run_study(
        args.data,
        variants,
        args.out,
        repeats=args.repeats,
        evaluations=args.evaluations,
        ordered=args.ordered,
        jobs=args.jobs,
        client=args.scheduler,
        progress=True,
    )
    print(result.verdict("train"))
    print(result.verdict("test"))
    print(f"The report is {args.out / 'report.html'}")
    return result
