import argparse
from pathlib import Path

from ..evaluation.study.run import run_study
from ..evaluation.study.variants import PLAIN_ELM
from ..reporting.convergence import plot_convergence
from ..reporting.page import as_text
from ..reporting.style import new_panels, save_figure
from .output import add_output, staged

_VARIANTS = {
    "classic: death list, per gene": {},
    "DEAP: tournament, two-point, bit flip": {
        "selection": "tournament",
        "crossover": "two_point",
        "mutation": "flip_bit",
    },
    "best-neurons crossover": {"crossover": "best_neurons"},
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int)
    add_output(parser, "the folder for the logs and convergence.png; by default a new one")


def run(out: Path | None = None, overwrite: bool = False, **seed: int) -> None:
    with staged("demo", out, overwrite) as folder:
        print("Evolving ELMs on scikit-learn's diabetes data. The first run also compiles.")
        settings: dict = {"n_hidden": 8, "C": 0.01, "repeats": 5, "evaluations": 3000, **seed}
        study = run_study("diabetes", _VARIANTS, folder, progress=True, report=False, **settings)
        if len(study.failures):
            raise ValueError(study.failures.error.iloc[0])
        logs = study.logs("diabetes")
        del logs[PLAIN_ELM]
        figure, (train, test) = new_panels(1, 2, 10, 4)
        plot_convergence(logs, "evaluations", "best", train)
        plot_convergence(logs, "evaluations", "test", test).get_legend().remove()
        test.sharey(train)
        test.autoscale()
        save_figure(figure, folder / "convergence.png")
        names = {"train_loss": "training RMSE", "test_loss": "test RMSE", "seconds": "seconds"}
        medians = study.runs.groupby("variant", sort=False)[list(names)].median().round(3)
        print(f"\n{as_text(medians.rename(columns=names).reset_index())}\n")
        print(f"Medians of {settings['repeats']} splits. `ga-elm study` tests such differences.")
