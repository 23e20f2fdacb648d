"""A comparison's scores, and what they support."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...data.dataset import Dataset
from ...data.spreadsheet import to_csv
from ...reporting.bars import plot_scores
from ...reporting.page import Page
from ...reporting.style import PAGE_WIDTH, new_panels, rows_height
from ...reporting.tables import number, with_interval
from ...runtime.checks import check_name
from ...runtime.files import PathLike
from ...runtime.types import Floats
from ..fitting import held_out_words, in_target_units
from ..scores import LABELS, METRICS
from ..statistics import ALPHA, holm, mean_gap_p, mean_margin
from .fit import PERIODS
from .models import OURS


@dataclass(frozen=True, eq=False)
class Comparison:
    """The result of `compare_models`.

    Attributes
    ----------
    scores : pandas.DataFrame
        A row for each model and repeat, with the test metrics, `fit_seconds`, an ELM's
        `neurons`, and the `error` of a fit that failed.
    """

    dataset: Dataset
    scores: pd.DataFrame
    test_size: float
    ordered: bool
    _period_losses: pd.Series = field(repr=False)

    @property
    def means(self) -> pd.DataFrame:
        """A row for each model."""
        return self._numbers().groupby("model", sort=False).mean()

    @property
    def margins(self) -> pd.DataFrame:
        """Half the width of Student's 95% interval for each mean; NaN for a single repeat."""
        return self._numbers().groupby("model", sort=False).agg(mean_margin)

    def intervals(self, metric: str) -> pd.DataFrame:
        """The `low` and `high` ends of each model's 95% interval, cut to the possible values.

        Parameters
        ----------
        metric : str
            A column of `scores`, such as "rmse".
        """
        _, least, most = check_name("metric", metric, {m: METRICS[m] for m in self._metrics})
        means = self.means[metric]
        margins = self.margins[metric]
        return pd.DataFrame({"low": means - margins, "high": means + margins}).clip(least, most)

    def tests(self) -> pd.DataFrame:
        """Each other model against the best: its `gap` in RMSE or accuracy, `p` and `p_holm`."""
        ranked = self._ranked()
        others = ranked.index[1:]
        p = pd.Series([self._p(ranked.index[0], other) for other in others], others, dtype=float)
        tested = p.dropna()
        p_holm = pd.Series(holm(tested.to_numpy()), tested.index)
        gaps = ranked[others] - ranked.iloc[0] if len(others) else p
        return pd.DataFrame({"gap": gaps, "p": p, "p_holm": p_holm}, others)

    def table(self, intervals: bool = True) -> pd.DataFrame:
        """The means as text, with each ELM's size, the time of a fit, and the tests' findings.

        Parameters
        ----------
        intervals : bool
            Whether each mean is followed by its 95% interval.
        """
        means = self.means
        table = pd.DataFrame(index=means.index)
        for metric in self._metrics:
            ends = self.intervals(metric)
            cells = map(with_interval, means[metric], ends.low, ends.high)
            table[LABELS[metric]] = list(cells) if intervals else means[metric].map(number)
        if means.neurons.notna().any():
            table["Neurons"] = means.neurons.round().map(number)
        # The median, as a process's first fit also loads the kernels.
        times = self.scores.groupby("model").fit_seconds.median()
        table["Fit (s)"] = times.map(lambda seconds: number(seconds, digits=3))
        table["Against the best"] = [*map(self._standings().get, means.index)]
        return table.reset_index(names="Model")

    def plot(self) -> Figure:
        """Four metrics as a 2 × 2 bar chart."""
        means = self.means
        figure, panels = new_panels(2, 2, PAGE_WIDTH, 2 * rows_height(len(means)))
        for index, (ax, metric) in enumerate(zip(panels, self._metrics, strict=False)):
            label = LABELS[metric]
            if metric in ("mae", "rmse"):
                label = in_target_units(label, self.dataset)
            plot_scores(means[metric].rename(label), self.intervals(metric), ax, highlight=OURS)
            ax.tick_params(labelleft=index % 2 == 0)
        return figure

    def verdict(self) -> str:
        """The best model, and those that cannot be told from it."""
        ranked = self._ranked()
        if ranked.empty:
            return "No model could be fitted."
        best = "lowest mean test RMSE"
        if self.dataset.is_classification:
            best = "highest mean test accuracy"
        opening = f"The {best} is {ranked.index[0]}'s, {number(ranked.iloc[0])}"
        failed = self.scores.dropna(subset="error").model.unique()
        if len(failed):
            opening = f"Fits of {', '.join(failed)} failed. {opening}"
        p = self.tests().p_holm
        level = p.index[~(p < ALPHA)]
        if p.empty:
            return f"{opening}."
        if p.isna().all():
            return f"{opening}; a single repeat cannot show whether that is significant."
        if level.empty:
            return f"{opening}, significantly better than all others."
        if len(level) == len(p):
            return f"{opening}, but no difference from it is significant; more repeats may tell."
        return f"{opening}, significantly better than all but {', '.join(level)}."

    def report(self, folder: PathLike) -> Path:
        """Write metrics.csv (the means), scores.csv (each repeat), report.html and the chart.

        Parameters
        ----------
        folder : path

        Returns
        -------
        pathlib.Path
            That of report.html.
        """
        page = Page(f"Model comparison: {self.dataset.name}", self.verdict())
        for line in self.dataset.summary().splitlines():
            page.paragraph(line)
        caption = "Mean test scores. A dash marks one that is not defined."
        page.table("metrics", self.table(intervals=False), caption)
        page.figure("comparison", self.plot(), "The same scores, with 95% intervals.")
        intervals = self.table()[["Model", *map(LABELS.get, self._metrics)]]
        page.table("intervals", intervals, "Those intervals as a table.", folded=True)
        failures = self.scores.dropna(subset="error")[["model", "repeat", "error"]]
        if len(failures):
            page.table("failures", failures, "Fits that failed.")
        page.heading("Method")
        page.paragraph(self._method())

        summary = self.means
        for metric in self._metrics:
            summary = summary.join(self.intervals(metric).add_prefix(f"{metric}_"))
        summary = summary.join(self.margins.add_suffix("_margin")).join(self.tests().p_holm)
        page.attach("metrics.csv", to_csv(summary.reset_index()).encode("utf-8-sig"))
        page.attach("scores.csv", to_csv(self.scores).encode("utf-8-sig"))
        return page.write(Path(folder))

    @property
    def _metrics(self) -> list[str]:
        return [name for name in self.scores if name in METRICS]

    @property
    def _ranked_on(self) -> str:
        return "accuracy" if self.dataset.is_classification else "rmse"

    def _numbers(self) -> pd.DataFrame:
        return self.scores.drop(columns=["repeat", "error"])

    def _ranked(self) -> pd.Series:
        """Best first. A model that failed on some split would be spared it, so it is left out."""
        failed = self.scores.dropna(subset="error").model.unique()
        means = self.means[self._ranked_on].drop(failed).dropna()
        return means.sort_values(ascending=not self.dataset.is_classification, kind="stable")

    def _p(self, best: str, other: str) -> float:
        gaps = self._samples(other) - self._samples(best)
        overlap = 0 if self.ordered else self.test_size / (1 - self.test_size)
        return mean_gap_p(gaps, overlap)

    def _samples(self, model: str) -> Floats:
        """What is paired: the score on each split, or the loss in each period of the last rows."""
        rows = self.scores.model == model
        if self.ordered:
            return np.asarray(np.mean(self._period_losses[rows].tolist(), axis=0))
        return np.asarray(self.scores[self._ranked_on][rows])

    def _standings(self) -> dict[str, str]:
        standings = dict.fromkeys(self.means.index, "failed")
        standings |= dict.fromkeys(self._ranked().index[:1], "best")
        for model, p in self.tests().p_holm.items():
            finding = "worse" if p < ALPHA else "not significant"
            standings[model] = "not tested" if math.isnan(p) else f"{finding}, p = {number(p, 2)}"
        return standings

    def _method(self) -> str:
        repeats = self.scores["repeat"].nunique()
        test = "Nadeau and Bengio's t-test, which allows for the rows that the splits share"
        if self.ordered:
            test = (
                f"a paired t-test of their losses in {PERIODS} consecutive periods of those rows. "
                "The intervals show only how scores vary with a model's seed"
            )
        return (
            f"Each repeat, of {repeats}, holds out {held_out_words(self.test_size, self.ordered)}. "
            f"Each model is compared with the best by {test}. The p-values have Holm's "
            "correction, and the level is 5%."
        )
