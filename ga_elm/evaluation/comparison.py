"""The model comparison: the usual models and the ELMs, on the same splits."""

import math
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from tqdm import tqdm

from ..data.dataset import Dataset, load_dataset
from ..data.encoder import TableEncoder
from ..data.spreadsheet import save_csv
from ..estimators.catalogue import make_model
from ..reporting.models import plot_scores
from ..reporting.page import Page, number
from ..runtime.checks import check_integer
from ..runtime.files import PathLike
from .scores import METRICS, score
from .statistics import mean_margin

OURS = "GA-ELM"


def standard_models(classification: bool = False, tau: float = 0.5) -> dict[str, Any]:
    """The estimators of the comparison, by name. `tau` is the expectile gradient ELM's."""
    kind = "Classifier" if classification else "Regressor"
    if classification:
        elastic = linear_model.SGDClassifier(
            "log_loss", penalty="elasticnet", alpha=0.05, l1_ratio=0.5
        )
        first = {
            "logistic regression": linear_model.LogisticRegression(max_iter=1000),
            "elastic net": elastic,
            "SVM": CalibratedClassifierCV(svm.SVC(), cv=3, ensemble=False),
        }
    else:
        first = {
            "linear regression": linear_model.LinearRegression(),
            "elastic net": linear_model.ElasticNet(alpha=0.05, l1_ratio=0.5),
            "SVR": svm.SVR(),
        }
    small: Any = {"n_hidden": 16, "activation": "sigmoid"}
    models = first | {
        "k nearest neighbours": getattr(neighbors, f"KNeighbors{kind}")(10),
        "decision tree": getattr(tree, f"DecisionTree{kind}")(),
        "random forest": getattr(ensemble, f"RandomForest{kind}")(
            500, max_features=1 / 3, n_jobs=-1
        ),
        "gradient boosting": getattr(ensemble, f"GradientBoosting{kind}")(n_estimators=500),
        "MLP": getattr(neural_network, f"MLP{kind}")(hidden_layer_sizes=(64, 40), max_iter=10_000),
        "ELM": make_model("elm", classification, n_hidden=32, weight_scale=1.0, C=math.inf),
        "gradient ELM": make_model("gradient-elm", classification, **small),
    }
    if not classification:
        models["expectile gradient ELM"] = make_model("gradient-elm", False, tau=tau, **small)
    models["classic GA-ELM"] = make_model("classic-ga-elm", classification)
    return models | {OURS: make_model("ga-elm", classification)}


@dataclass(frozen=True, eq=False)
class Comparison:
    """`scores` has one row per model and repeat, with test metrics and `fit_seconds`."""

    dataset: Dataset
    scores: pd.DataFrame
    protocol: str

    @property
    def means(self) -> pd.DataFrame:
        return self._by_model().mean()

    @property
    def margins(self) -> pd.DataFrame:
        """Half the width of each mean's 95% interval; NaN for a single repeat."""
        return self._by_model().agg(mean_margin)

    def table(self) -> pd.DataFrame:
        cells = self.means.map(number) + self.margins.map(lambda m: f" ± {number(m, 2)}" * (m == m))
        return cells.rename(columns=METRICS | {"fit_seconds": "Fit (s)"}).reset_index(names="Model")

    def plot(self) -> Any:
        """The 2 × 2 bar chart, as a Matplotlib figure."""
        tables = (t.filter(METRICS).rename(columns=METRICS) for t in (self.means, self.margins))
        means, margins = tables
        return plot_scores(means, margins, OURS)

    def verdict(self) -> str:
        classes = self.dataset.is_classification
        means = (
            self.means["accuracy" if classes else "rmse"]
            .dropna()
            .sort_values(ascending=not classes)
        )
        if means.empty:
            return "No model could be fitted."
        best = "highest mean test accuracy" if classes else "lowest mean test RMSE"
        second = (
            f", followed by {means.index[1]} with {number(means.iloc[1])}" if len(means) > 1 else ""
        )
        return f"The {best} is {means.index[0]}'s, {number(means.iloc[0])}{second}."

    def report(self, folder: PathLike) -> Path:
        """Write metrics.csv (the means), scores.csv (each repeat), report.html and the chart."""
        folder = Path(folder)
        save_csv(
            self.means.join(self.margins.add_suffix("_margin")).reset_index(),
            folder / "metrics.csv",
        )
        save_csv(self.scores, folder / "scores.csv")
        page = Page(f"Model comparison: {self.dataset.name}", self.verdict())
        page.paragraph(f"{self.dataset.summary()} {self.protocol}")
        caption = "Test scores: means with 95% intervals. A dash marks a score that is not defined."
        page.table("metrics", self.table(), caption)
        page.figure(
            "comparison", self.plot(), "The same scores. Overlapping intervals decide nothing."
        )
        if len(failed := self.scores.dropna(subset="error")):
            page.table("failures", failed[["model", "repeat", "error"]], "Fits that failed.")
        return page.write(folder)

    def _by_model(self) -> Any:
        return self.scores.drop(columns=["repeat", "error"]).groupby("model", sort=False)


def compare_models(
    data: Any,
    models: Mapping[str, Any] | None = None,
    *,
    repeats: int = 3,
    test_size: float = 0.2,
    ordered: bool = False,
    seed: int = 0,
    tau: float = 0.5,
    progress: bool = False,
) -> Comparison:
    """Fit and score each model on the same splits, scaled on their training rows.

    Parameters
    ----------
    data : anything that `load_dataset` takes
    models : scikit-learn estimators by name; by default `standard_models`
    ordered : whether the last rows are the test rows; repeats then vary the models' seeds alone
    """
    check_integer("repeats", repeats, 1)
    check_integer("seed", seed, 0)
    dataset = load_dataset(data)
    classes = dataset.is_classification
    models = standard_models(classes, tau) if models is None else models
    rows = []
    with tqdm(total=repeats * len(models), disable=not progress, unit="fit") as bar:
        for repeat in range(repeats):
            train, test = dataset.split(seed + repeat, test_size, ordered)
            prepare = make_pipeline(TableEncoder(), StandardScaler()).fit(train.X)
            X_train, X_test = prepare.transform(train.X), prepare.transform(test.X)
            for name, given in models.items():
                model, row = (
                    _prepared(given, train, seed + repeat),
                    {"model": name, "repeat": repeat},
                )
                try:
                    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                        start = time.perf_counter()
                        model.fit(X_train, train.y)
                    seconds = time.perf_counter() - start
                    row |= score(model, X_test, test.y, classes) | {"fit_seconds": seconds}
                except ValueError as error:  # Such as too few rows for ten neighbours.
                    row["error"] = " ".join(str(error).split())
                rows.append(row)
                bar.update()
    metrics = list(METRICS)[4:] if classes else list(METRICS)[:4]
    scores = pd.DataFrame(rows).reindex(
        columns=["model", "repeat", *metrics, "fit_seconds", "error"]
    )
    held = f"the last {test_size:.0%}" if ordered else f"a random {test_size:.0%}"
    return Comparison(dataset, scores, f"Each of {repeats} repeats holds out {held} of the rows.")


def _prepared(given: Any, train: Dataset, seed: int) -> Any:
    """A seeded copy that sees standardised targets, so that their units favour no model."""
    model = clone(given)
    unset = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    model.set_params(**dict.fromkeys(unset, seed))
    if train.is_classification:
        return model
    if train.Y.shape[1] > 1 and not get_tags(model).target_tags.multi_output:
        model = MultiOutputRegressor(model)
    return TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
