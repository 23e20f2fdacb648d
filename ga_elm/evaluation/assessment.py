"""One model, trained on a table and judged on held-out rows beside two simple ones."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from ..data.dataset import Dataset
from ..data.encoder import TableEncoder
from ..data.spreadsheet import save_csv
from ..estimators.catalogue import make_model
from ..reporting import models as plots
from ..reporting.convergence import plot_convergence
from ..reporting.page import Page, number
from ..reporting.style import new_figure
from ..runtime.files import write_text
from ..storage.models import save_model
from .predictions import prediction_table
from .scores import METRICS, log_loss, score

_MOST_SHUFFLED_CELLS, _MOST_TARGET_PLOTS = 20_000, 6


class Assessment:
    """Trains at once. `pipeline` takes the table's columns; `scores` is by model and rows."""

    def __init__(
        self,
        dataset: Dataset,
        model: str = "ga-elm",
        test_size: float = 0.2,
        ordered: bool = False,
        seed: int = 0,
        na: Any = (),
        progress: bool = False,
        **settings: Any,
    ) -> None:
        self.dataset, self.name, self._seed = dataset, model, seed
        classes = dataset.is_classification
        self.model = make_model(model, classes, random_state=seed, **settings)
        self.train, self.test = dataset.split(seed, test_size, ordered)
        encoder = TableEncoder(na).fit(self.train.X, self.train.Y)
        X_train, self._X_test = encoder.transform(self.train.X), encoder.transform(self.test.X)
        linear = LogisticRegression(max_iter=1000) if classes else RidgeCV(np.logspace(-6, 4, 11))
        rivals = {"linear model": make_pipeline(StandardScaler(), linear)}
        rivals["plain ELM"] = make_model("elm", classes, random_state=seed)
        shown = {"verbose": progress} if hasattr(self.model, "verbose") else {}
        self.scores = {}
        for name, estimator in ({model: self.model.set_params(**shown)} | rivals).items():
            estimator.fit(X_train, self.train.y)
            self.scores[name] = {
                "train": score(estimator, X_train, self.train.y, classes),
                "test": score(estimator, self._X_test, self.test.y, classes),
            }
        self.model.set_params(**dict.fromkeys(shown, False))
        self.pipeline = Pipeline([("columns", encoder), ("model", self.model)])

    def table(self) -> pd.DataFrame:
        rows = [
            {"Model": name, "Rows": part} | scores[part]
            for part in ("train", "test")
            for name, scores in self.scores.items()
        ]
        return pd.DataFrame(rows).dropna(axis=1, how="all").rename(columns=METRICS)

    def write(self, folder: Path) -> None:
        save_model(self.pipeline, folder / "model.npz")
        scores = {
            name: {
                part: {k: v if math.isfinite(v) else None for k, v in s.items()}
                for part, s in parts.items()
            }
            for name, parts in self.scores.items()
        }
        summary = {"model": self.name, **scores.pop(self.name), "baselines": scores}
        write_text(folder / "metrics.json", json.dumps(summary, indent=1))
        actual = (
            self.test.Y.add_prefix("actual_") if self.test.y.ndim > 1 else {"actual": self.test.y}
        )
        rows = pd.DataFrame(actual, self.test.X.index).join(
            prediction_table(self.pipeline, self.test.X)
        )
        save_csv(rows.set_axis(rows.index + 1).reset_index(names="row"), folder / "predictions.csv")
        self._page().write(folder)

    def _page(self) -> Page:
        classes, test = self.dataset.is_classification, self.test
        metric, label = ("accuracy", "accuracy") if classes else ("rmse", "RMSE")
        ours, linear, plain = (number(scores["test"][metric]) for scores in self.scores.values())
        page = Page(
            f"Predicting {', '.join(test.Y.columns)}",
            f"On {len(test.X):,} held-out rows the {label} of {self.name} is {ours}, "
            f"against {linear} for a linear model and {plain} for a plain ELM.",
        )
        for line in self.dataset.summary().splitlines():
            page.paragraph(line)
        page.table(
            "scores", self.table(), "The test rows took no part in scaling, search or tuning."
        )
        page.heading("Test rows")
        predicted = self.model.predict(self._X_test)
        if classes:
            page.figure(
                "confusion", plots.plot_confusion(test.y, predicted), "The confusion matrix."
            )
            figure = plots.plot_roc(
                test.y, self.model.predict_proba(self._X_test), self.model.classes_
            )
            page.figure("roc", figure, "ROC curves, each of one class against the rest.")
        for i, target in enumerate([] if classes else test.Y.columns[:_MOST_TARGET_PLOTS]):
            figure = plots.plot_errors(
                test.Y[target].to_numpy(), predicted.reshape(test.Y.shape)[:, i], target
            )
            page.figure(
                f"errors-{i + 1}", figure, f"{target}: predicted against actual, and residuals."
            )
        page.heading("What the model relies on")
        figure = plots.plot_importance(self._importances(), "log loss" if classes else "RMSE")
        caption = "Permutation importance on test rows. Correlated columns can mask each other."
        page.figure("importance", figure, caption)
        if hasattr(self.model, "history_"):
            page.heading("Evolution")
            figure, ax = new_figure(7.5, 3.5)
            plot_convergence(self.model.history_, ax=ax)
            page.figure(
                "convergence", figure, "The best loss of the search, on standardised targets."
            )
        return page

    def _importances(self) -> pd.DataFrame:
        """Shuffles encoded columns by group; scikit-learn would encode each shuffle anew."""
        rng, groups = np.random.default_rng(self._seed), self.pipeline[0].groups()
        rows = rng.permutation(len(self._X_test))[: max(100, _MOST_SHUFFLED_CELLS // len(groups))]
        X, y = self._X_test[rows], self.test.y[rows]

        def loss(columns: Any = slice(0)) -> float:
            shuffled = X.copy()
            shuffled[:, columns] = rng.permutation(X[:, columns])
            if self.dataset.is_classification:
                return log_loss(
                    self.model.predict_proba(shuffled), y[:, None] == self.model.classes_
                )
            return float(np.sqrt(np.mean((self.model.predict(shuffled) - y) ** 2)))

        return (
            pd.DataFrame({name: [loss(g) for _ in range(3)] for name, g in groups.items()}) - loss()
        )
