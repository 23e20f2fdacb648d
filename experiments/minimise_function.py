"""How do the operators and the coding fare on a plain function, Rastrigin's in ten dimensions?"""

import argparse
from pathlib import Path

import numpy as np

import ga_elm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--repeats", type=int, default=10)
parser.add_argument("--evaluations", type=int, default=10_000)
parser.add_argument("--out", type=Path, default=Path("results/minimise_function"))
args = parser.parse_args()


def rastrigin(x):
    return np.sum(x**2 + 10 * (1 - np.cos(2 * np.pi * x)))


stock = {"selection": "tournament", "crossover": "two_point", "mutation": "flip_bit"}
variants = {"classic": {}, "classic, Gray": {"gray": True}, "DEAP's operators": stock}
runs = {}
for label, settings in variants.items():
    toolbox = ga_elm.make_toolbox(rastrigin, shape=(10,), bounds=(-5.12, 5.12), **settings)
    runs[label] = [
        ga_elm.evolve(toolbox, evaluations=args.evaluations, random_state=seed)
        for seed in range(args.repeats)
    ]
    print(f"{label}: median minimum {np.median([run.loss for run in runs[label]]):.3g}")
args.out.mkdir(parents=True, exist_ok=True)
ga_elm.plot_convergence(runs, "evaluations").figure.savefig(args.out / "convergence.png")
