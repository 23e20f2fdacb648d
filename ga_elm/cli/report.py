"""`ga-elm report`: a study's report, from its stored runs."""

import argparse

from ..evaluation.study.results import Study


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the folder of a study")


def run(folder: str) -> None:
    study = Study(folder)
    study.report()
    conclude(study)


def conclude(study: Study) -> None:
    """Print the verdict, and fail if any run did."""
    print(study.verdict())
    print(f"The report is {study.folder / 'report.html'}")
    failures = study.failures
    if len(failures):
        first = failures.iloc[0]
        raise ValueError(
            f"{len(failures)} runs failed, first {first.variant} on {first.dataset}: {first.error}"
        )
