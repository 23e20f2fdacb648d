"""`ga-elm demo`: a small study on bundled data, and its convergence figure."""

import argparse
from pathlib import Path

from ..evaluation.study.report import convergence_figure
from ..evaluation.study.run import run_study
from ..reporting.style import save_figure
from ..reporting.tables import as_text
from ..runtime.files import Document
from .output import add_output, staged

# Evolution pays where a network is small for its task, so that random neurons are wasted ones.
# With 1,797 rows, the search cannot overfit ten neurons, and the test rows show it on any split.
_DATASET = "digits"
_REPEATS = 3
_SETTINGS: Document = {"n_hidden": 10, "evaluations": 2000}
_VARIANTS: dict[str, Document] = {
    "classic GA": {},
    "GA with DEAP's operators": {
        "selection": "tournament",
        "crossover": "two_point",
        "mutation": "flip_bit",
    },
    "GA with best-neurons crossover": {"crossover": "best_neurons"},
    "particle swarm": {"algorithm": "pso"},
}
_HEADINGS = {
    "train_loss": "training RMSE",
    "test_loss": "test RMSE",
    "test_accuracy": "test accuracy",
    "seconds": "seconds",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int)
    add_output(parser, "the folder for the logs and convergence.png; by default a new one")


def run(out: Path | None = None, overwrite: bool = False, seed: int = 0) -> None:
    with staged("demo", out, overwrite) as folder:
        print(f"Evolving ELMs of {_SETTINGS['n_hidden']} neurons to read handwritten digits.")
        print("The first run also compiles.")
        study = run_study(
            _DATASET,
            _VARIANTS,
            folder,
            repeats=_REPEATS,
            seed=seed,
            progress=True,
            report=False,
            **_SETTINGS,
        )
        if len(study.failures):
            raise ValueError(study.failures.error.iloc[0])
        save_figure(convergence_figure(study, _DATASET), folder / "convergence.png")
        medians = study.runs.groupby("variant", sort=False)[list(_HEADINGS)].median()
        print(f"\n{as_text(medians.rename(columns=_HEADINGS).reset_index())}\n")
        print(f"Medians of {_REPEATS} splits. `ga-elm study` tests such differences.")
