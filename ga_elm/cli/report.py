import argparse

from ..evaluation.study.results import Study


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="the folder of a study")


def run(folder: str) -> None:
    study = Study(folder)
    study.report()
    conclude(study)


def conclude(study: Study) -> None:
    print(f"{study.verdict()}\nThe report is {study.folder / 'report.html'}")
    if count := len(study.failures):
        first = study.failures.iloc[0]
        raise ValueError(
            f"{count} runs failed, first {first.variant} on {first.dataset}: {first.error}"
        )
