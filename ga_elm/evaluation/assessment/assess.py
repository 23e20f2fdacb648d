"""Trains a model and two simple ones on the same rows, and scores them on the others."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ...data.dataset import Dataset
from ...data.encoder import TableEncoder
from ...data.outliers import odd_targets
from ...data.preparation import Preparation
from ...data.splitting import neighbours_are_alike
from ...estimators.catalogue import make_model
from ...estimators.regression import OddTargetWarning
from ...runtime.files import Document
from ...runtime.types import Floats, Indices
from ..fitting import is_ordered, seeded_copy
from ..scores import LABELS, class_scores, score

# By model, then by rows ("train" or "test"), then by metric.
Scores: TypeAlias = dict[str, dict[str, dict[str, float]]]

LINEAR_MODEL = "linear model"
PLAIN_ELM = "plain ELM"
_RIDGES = np.logspace(-6, 4, 11)


@dataclass(frozen=True, eq=False)
class Assessment:
    """A fitted model with its split and its scores.

    Attributes
    ----------
    pipeline : the table's encoder, and then the model
    scores : the model's under its `name`, and then the baselines'
    in_order : the same assessment on the last rows, if a random split may flatter the model
    refitted : a pipeline that was trained on all rows after the scoring, if that was asked for
    """

    name: str
    dataset: Dataset
    train: Dataset
    test: Dataset
    ordered: bool
    seed: int
    pipeline: Pipeline
    scores: Scores
    in_order: "Assessment | None" = None
    refitted: Pipeline | None = None

    @property
    def saved_pipeline(self) -> Pipeline:
        return self.refitted or self.pipeline

    @property
    def model(self) -> BaseEstimator:
        return self.pipeline[-1]

    @cached_property
    def X_test(self) -> Floats:
        """The test rows, encoded."""
        return np.asarray(self.pipeline[0].transform(self.test.X))

    @cached_property
    def predicted(self) -> np.ndarray:
        """For the test rows."""
        return np.asarray(self.model.predict(self.X_test))

    @cached_property
    def by_class(self) -> pd.DataFrame:
        return class_scores(self.test.y, self.predicted)

    @cached_property
    def odd_rows(self) -> tuple[Indices, Indices]:
        """The rows whose target looks mistyped: those left out of training, and test rows."""
        positions = np.asarray(getattr(self.model, "odd_rows_", ()), int)
        left_out = self.train.X.index[positions].to_numpy() + 1
        if self.dataset.is_classification:
            return left_out, np.empty(0, int)
        X = Preparation.learn(self.train.X).apply(self.dataset.X)
        is_odd = odd_targets(X, self.dataset.Y.to_numpy(float), np.ones(len(X)))
        in_test = self.dataset.X.index[is_odd].intersection(self.test.X.index)
        return np.sort(left_out), np.sort(in_test.to_numpy() + 1)

    @property
    def baselines(self) -> list[str]:
        """Those worth showing. The model itself may be the plain ELM."""
        is_same = str(self.scores[PLAIN_ELM]) == str(self.scores[self.name])  # NaN != NaN.
        return [LINEAR_MODEL] if is_same else [LINEAR_MODEL, PLAIN_ELM]

    def table(self) -> pd.DataFrame:
        parts = {"train": (self, "train"), "test": (self, "test")}
        if self.in_order:
            parts["test, last rows"] = (self.in_order, "test")
        rows = [
            {"Model": name, "Rows": label} | source.scores[name][part]
            for label, (source, part) in parts.items()
            for name in (self.name, *self.baselines)
        ]
        return pd.DataFrame(rows).dropna(axis=1, how="all").rename(columns=LABELS)


def assess(
    dataset: Dataset,
    model: str = "ga-elm",
    settings: Document | None = None,
    *,
    test_size: float = 0.2,
    ordered: bool | None = None,
    seed: int = 0,
    refit: bool = False,
    progress: bool = False,
) -> Assessment:
    """Train and score the `model` of that name, with the estimator's own `settings`."""
    estimator = make_model(model, dataset.is_classification, **settings or {})

    def on_split(last_rows: bool) -> Assessment:
        train, test = dataset.split(seed, test_size, last_rows)
        pipeline = fit_pipeline(seeded_copy(estimator, seed, last_rows), train, progress)
        scores = _scores({model: pipeline} | _baselines(train, seed, last_rows), train, test)
        return Assessment(model, dataset, train, test, last_rows, seed, pipeline, scores)

    assessment = on_split(is_ordered(dataset, ordered))
    # Without dates, rows that resemble their neighbours may be a series, or merely sorted.
    if ordered is None and not assessment.ordered and neighbours_are_alike(dataset.X, dataset.Y):
        assessment = replace(assessment, in_order=on_split(last_rows=True))
    if refit:
        fresh = seeded_copy(estimator, seed, assessment.ordered)
        assessment = replace(assessment, refitted=fit_pipeline(fresh, dataset, progress))
    return assessment


def fit_pipeline(model: BaseEstimator, rows: Dataset, progress: bool = False) -> Pipeline:
    """Fit the model on these rows, behind an encoder that lets it take the table's columns."""
    encoder = TableEncoder().fit(rows.X, rows.Y)
    has_bar = "verbose" in model.get_params()
    if has_bar:
        model.set_params(verbose=progress)
    with warnings.catch_warnings():
        # The warning counts training rows. `Assessment.odd_rows` has those of the file.
        warnings.filterwarnings("ignore", category=OddTargetWarning)
        model.fit(encoder.transform(rows.X), rows.y)
    if has_bar:
        model.set_params(verbose=False)  # The setting is saved with the model.
    return Pipeline([("columns", encoder), ("model", model)])


def _baselines(train: Dataset, seed: int, ordered: bool) -> dict[str, Pipeline]:
    classification = train.is_classification
    preparation = Preparation.learn(train.X)
    linear = LogisticRegression(max_iter=1000) if classification else RidgeCV(_RIDGES)
    linear.fit(preparation.apply(train.X), train.y)
    plain = seeded_copy(make_model("elm", classification), seed, ordered)
    return {
        LINEAR_MODEL: make_pipeline(FunctionTransformer(preparation.apply), linear),
        PLAIN_ELM: fit_pipeline(plain, train),
    }


def _scores(pipelines: dict[str, Pipeline], train: Dataset, test: Dataset) -> Scores:
    scores: Scores = {}
    for name, pipeline in pipelines.items():
        scores[name] = {}
        for part, rows in ("train", train), ("test", test):
            X = pipeline[0].transform(rows.X)
            scores[name][part] = score(pipeline[-1], X, rows.y, rows.is_classification)
    return scores
