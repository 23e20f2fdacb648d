"""What each member and each gene of the default GA-ELM adds, on test rows."""

import argparse
import time
from dataclasses import replace
from functools import partial

import datasets
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split

import ga_elm
from ga_elm.estimators.default.model import MEMBERS, fit_default
from ga_elm.estimators.genetic import METHODS
from ga_elm.objectives.kernel import TUNED_GENES as GENES

CLASS_SETS = (*datasets.SETS["classification"], "marketing_campaign")
SETS = (
    *("yacht", "airfoil", "wine_red", "abalone", "fiat500", "friedman", "wide"),
    *("vehicle", "australian", "marketing_campaign"),
)


def without_member(name):
    """It declines, so that the other members get the same random numbers as in the default."""
    absent = MEMBERS[name]._replace(fit=lambda _: None)
    METHODS[name] = partial(fit_default, kinds=MEMBERS | {name: absent})
    return {"method": name}


def with_genes(*free):
    """The default's GA, with the other genes held where they leave the gradients' settings be."""
    held = np.array([-1.0 if gene == "shape" else 0.0 for gene in GENES])
    is_free = np.isin(GENES, free)
    bounds = np.where(is_free, -1, held), np.where(is_free, 1, held)

    def method(rows, settings, rng):
        return fit_default(rows, replace(settings, search={"bounds": bounds}), rng)

    METHODS[" ".join(free) or "none"] = method
    return {"method": " ".join(free) or "none"}


METHODS["no recall"] = partial(fit_default, recalls=False)
VARIANTS = {
    "default": {},
    **{f"no {name}": without_member(name) for name in MEMBERS},
    "no recall of repeats": {"method": "no recall"},
    "no evolution": with_genes(),
    "random search": {"algorithm": "random"},
    "no crossover": {"crossover": "none"},
    **{
        f"no {gene} gene": with_genes(*(other for other in GENES if other != gene))
        for gene in GENES
    },
}


def load(folder, name, seed):
    if name == "friedman":  # Five of thirty inputs matter.
        X, y = make_friedman1(2500, 30, noise=1, random_state=seed)
        return train_test_split(X, y, train_size=300, random_state=seed)
    if name == "wide":  # Two of a thousand.
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1150, 1000))
        y = 2 * np.sin(X[:, 0]) + X[:, 1] ** 2 + 0.5 * rng.normal(size=len(X))
        return train_test_split(X, y, train_size=150, random_state=seed)
    X, y = datasets.load(folder, name)
    labels = y if name in CLASS_SETS else None
    return train_test_split(X, y, test_size=1 / 3, random_state=seed, stratify=labels)


def measure(settings, classes, split, seed):
    X, X_test, y, y_test = split
    model = (ga_elm.GAELMClassifier if classes else ga_elm.GAELMRegressor)(
        random_state=seed, **settings
    )
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    if classes:
        return log_loss(y_test, model.predict_proba(X_test)), seconds
    return root_mean_squared_error(y_test, model.predict(X_test)), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--sets", nargs="+", default=SETS)
    args = parser.parse_args()
    rows = []
    for name in args.sets:
        classes = name in CLASS_SETS
        for seed in args.seeds:
            split = load(args.folder, name, seed)
            if not rows:
                measure({}, classes, split, seed)  # Compiles.
            rows += [
                (label, name, *measure(v, classes, split, seed)) for label, v in VARIANTS.items()
            ]
    means = pd.DataFrame(rows, columns=["variant", "set", "error", "seconds"])
    means = means.groupby(["variant", "set"], sort=False).mean()
    errors, seconds = (means[column].unstack(sort=False) for column in means)
    errors /= errors.loc["default"]
    seconds /= seconds.loc["default"]
    print("Test RMSE or log loss, and processor time, as ratios to the default's:")
    print(
        errors.assign(all=gmean(errors, axis=1), time=gmean(seconds, axis=1)).round(3).to_string()
    )


if __name__ == "__main__":
    main()
