"""How do encodings and optimisers fare on a plain function, such as Rastrigin's?"""

import argparse
from pathlib import Path

import numpy as np

import ga_elm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--function", default="rastrigin", help="a name that ShiftedFunction knows")
parser.add_argument("--dimension", type=int, default=10)
parser.add_argument("--repeats", type=int, default=10)
parser.add_argument("--evaluations", type=int, default=10_000)
parser.add_argument("--out", type=Path, default=Path("results/minimise_function"))
args = parser.parse_args()

# Each label's settings for `make_toolbox`, and its algorithm.
variants = {
    "classic GA": ({}, "ga"),
    "classic GA, Gray": ({"gray": True}, "ga"),
    "real GA": ({"encoding": "real"}, "ga"),
    "DE": ({}, "de"),
    "PSO": ({}, "pso"),
    "CMA-ES": ({}, "cma_es"),
}
runs = {label: [] for label in variants}
for label, (settings, algorithm) in variants.items():
    for seed in range(args.repeats):  # Each repeat has its optimum in another place.
        function = ga_elm.ShiftedFunction(args.function, args.dimension, seed=seed)
        toolbox = ga_elm.make_toolbox(function, **settings)
        run = ga_elm.evolve(
            toolbox, algorithm=algorithm, evaluations=args.evaluations, random_state=seed
        )
        runs[label].append(run)
    print(f"{label}: median minimum {np.median([run.loss for run in runs[label]]):.3g}")

ax = ga_elm.plot_convergence(runs, "evaluations")
ax.set_ylabel("Least value so far")
args.out.mkdir(parents=True, exist_ok=True)
ax.figure.savefig(args.out / "convergence.png")
