"""What each ingredient of the default GA-ELM adds, on test rows."""

import argparse
from contextlib import nullcontext
from unittest.mock import patch

import accuracy
import datasets
import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from ga_elm.data.scaling import Ranking
from ga_elm.estimators import hybrid
from ga_elm.objectives import recipe

BLEND_SHARES = hybrid.blend_shares


def without_member(index):
    def shares(members, problem):
        return np.insert(BLEND_SHARES(members[:index] + members[index + 1 :], problem), index, 0)

    return patch.object(hybrid, "blend_shares", shares)


def redraw(individual, toolbox):
    return (toolbox.individual(),)


# Settings and a patch. Where a search remains, it scores as many recipes as the default's.
VARIANTS = {
    "default": ({}, None),
    "no selection": ({"selection": "random"}, None),
    "no crossover": ({"crossover": "none"}, None),
    "random search": ({"crossover": "none", "mutation": redraw}, None),
    "no small networks, longer search": ({"refine_steps": 0, "generations": 20}, None),
    "no wide layer, longer refinement": (
        {"generations": 0, "refine_steps": 240},
        without_member(0),
    ),
    "no linear part": ({}, without_member(1)),
    "no ranks": ({}, patch.object(Ranking, "apply", lambda self, X: X)),
    "no lone merits": ({}, patch.object(recipe, "_lone_merits", lambda problem, features: 0)),
}


def load(folder, name, seed):
    if name != "friedman":
        return datasets.random_split(folder, name, seed)
    X, y = make_friedman1(2500, 30, noise=1, random_state=seed)  # Five of thirty inputs matter.
    return X[:500], X[500:], y[:500], y[500:]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(100, 105))
    parser.add_argument("--sets", nargs="+", default=[*datasets.SETS["regression"][:6], "friedman"])
    args = parser.parse_args()
    rows = []
    for name in args.sets:
        for seed in args.seeds:
            split = load(args.folder, name, seed)
            for label, (settings, change) in VARIANTS.items():
                model = accuracy.make_model("GA-ELM", "regression", seed).set_params(**settings)
                with change or nullcontext():
                    rows.append((label, name, *accuracy.measure(model, "regression", split)))
    means = pd.DataFrame(rows, columns=["variant", "set", "rmse", "seconds"])
    means = means.groupby(["variant", "set"], sort=False).mean()
    ratios = (means / means.loc["default"]).unstack()
    overall = {kind: np.exp(np.log(ratios[kind]).mean(axis=1)) for kind in ("rmse", "seconds")}
    print("As ratios to the default's, with geometric means:")
    print(ratios.rmse.assign(**overall).round(3).to_string())


if __name__ == "__main__":
    main()
