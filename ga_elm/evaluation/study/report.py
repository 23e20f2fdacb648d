"""The page that presents an operator study."""

from typing import Any

import pandas as pd

from ...reporting.convergence import plot_convergence
from ...reporting.page import Page, number
from ...reporting.study import plot_critical_difference, plot_final_losses
from ...reporting.style import new_figure, new_panels
from ..statistics import median_interval
from .store import file_name
from .variants import BASELINES, PLAIN_ELM

_METHOD = (
    "Within a repeat, all variants share the split, the scaling, the first population and the "
    "budget. The baselines use the first variant's network settings. The loss is the RMSE: in the "
    "target's units for one target, of standardised targets for several, and of 0/1 class "
    "indicators for classes. Every pair of variants gets a two-sided Wilcoxon signed-rank test at "
    "the 5% level, with Holm's correction within each data set. Repeats split the same rows, so "
    "intervals and tests speak of this table, not of new data."
)
_TEST_HEADINGS = {
    "better": "Lower loss",
    "worse": "Higher loss",
    "median_gap": "Median gap",
    "rank_biserial": "Effect size",
    "p_holm": "Holm p",
}


def study_page(study: Any) -> Page:
    page = Page("Operator study", study.verdict())
    if study.verdict("train") != study.verdict():
        page.paragraph(study.verdict("train"))
    if len(study.failures):
        page.heading("Failed runs")
        page.table("failures", study.failures, "These runs are left out of every comparison.")
    if len(study.datasets) > 1:
        page.heading("Across data sets")
        for rows, loss in ("test", "test loss"), ("train", "training loss"):
            ranks, p, difference = study.ranking(rows)
            caption = f"Ranks by median {loss}; Friedman p = {number(p)}."
            figure = plot_critical_difference(ranks, difference)
            bars = "Bars join variants that Nemenyi's test cannot separate."
            page.figure(f"critical-difference-{rows}", figure, f"{caption} {bars}")
            table = ranks.sort_values().rename_axis("Variant").reset_index(name="Mean rank")
            page.table(f"ranks-{rows}", table, caption, folded=True)
    for index, dataset in enumerate(study.datasets):
        _add_dataset(page, study, dataset, file_name(index, dataset))
    page.heading("Method")
    page.paragraph(_METHOD)
    design = study.design
    settings = {name: value for name, value in design["protocol"].items() if value is not None}
    for label, variant in design["variants"].items():
        settings[f"variant {label}"] = ", ".join(f"{k}={v}" for k, v in variant["settings"].items())
    table = pd.DataFrame((settings | design["libraries"]).items(), columns=["Setting", "Value"])
    page.table("settings", table, "Settings and library versions.")
    return page


def _add_dataset(page: Page, study: Any, dataset: str, name: str) -> None:
    train, test = study.losses(dataset, "train"), study.losses(dataset)
    page.heading(dataset)
    if len(study.datasets) > 1:
        page.paragraph(study.verdict(dataset=dataset))
    runs = study.runs[(study.runs.dataset == dataset) & study.runs["repeat"].isin(test.index)]
    medians = runs.groupby("variant").median(numeric_only=True).loc[test.columns]
    table = pd.DataFrame({"Training loss": train.apply(_median), "Test loss": test.apply(_median)})
    extras = {"test_accuracy": "Test accuracy", "evaluations": "Evaluations", "seconds": "Seconds"}
    table = table.join(medians.filter(extras).dropna(axis=1).rename(columns=extras))
    caption = f"Medians of {len(test)} repeats, with 95% intervals given six or more."
    page.table(f"{name}-summary", table.reset_index(names="Variant"), caption)

    logs = study.logs(dataset)
    curves = {variant: group for variant, group in logs.items() if variant != PLAIN_ELM}
    x = "evaluations" if study.design["protocol"]["evaluations"] else "time"
    if curves:
        figure, axes = new_panels(2, 1, 9.5, 6.5)
        plot_convergence(curves, x, "best", axes[0])
        plot_convergence(curves, x, "test", axes[1]).get_legend().remove()
        caption = "The best network so far: medians, with bands from quartile to quartile."
        page.figure(f"{name}-convergence", figure, caption)
    caption = (
        "Final losses, one dot per repeat. A wide gap between test and training is overfitting."
    )
    page.figure(f"{name}-final-losses", plot_final_losses(train, test), caption)
    if evolved := {variant: group for variant, group in logs.items() if variant not in BASELINES}:
        figure, ax = new_figure(9.5, 3.5)
        plot_convergence(evolved, x, "diversity", ax)
        caption = "Diversity: 0.5 is a random population, and 0 a population of clones."
        page.figure(f"{name}-diversity", figure, caption)
    for rows, loss in ("test", "test loss"), ("train", "training loss"):
        tests = study.tests(dataset, rows).rename(columns=_TEST_HEADINGS)
        caption = f"Paired tests of the {loss}. The effect size is the rank-biserial correlation."
        page.table(f"{name}-pairs-{rows}", tests, caption, folded=True)


def _median(losses: pd.Series) -> str:
    low, high = median_interval(losses)
    interval = f" ({number(low)} to {number(high)})" if low <= high else ""
    return number(float(losses.median())) + interval
