"""The page that presents a study."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...reporting.convergence import plot_convergence
from ...reporting.front import plot_front
from ...reporting.page import Page
from ...reporting.study import plot_critical_difference, plot_losses
from ...reporting.style import (
    COLUMN_WIDTH,
    PAGE_WIDTH,
    PANEL_HEIGHT,
    new_figure,
    new_panels,
    rows_height,
    width_for_labels,
)
from ...reporting.tables import number, with_interval
from ...reporting.text import legend_height, share_legend
from ..running import file_name
from ..statistics import median_interval
from .measure import HYPERVOLUME
from .stored import ROWS, StoredStudy
from .variants import BASELINES, PLAIN_ELM
from .verdict import loss_words, verdict

_FAIRNESS_ON_TABLES = (
    "Within a repeat, all variants share the split, the scaling, the first population and the "
    "budget. The baselines use the first variant's network settings. Whatever a variant minimises, "
    "all are scored on one loss: in the target's units for one target, of standardised targets "
    "for several, and of 0/1 class indicators for classes. Repeats split the same rows, so "
    "intervals and tests speak of this table, not of new data."
)
_FAIRNESS_ON_FUNCTIONS = (
    "Within a repeat, all variants share the first population and the budget. Where a function has "
    "several losses, all fronts are measured from one reference point."
)
_TESTS = (
    "Every pair of variants gets a two-sided Wilcoxon signed-rank test at the 5% level, with "
    "Holm's correction within each data set or function."
)
_TEST_HEADINGS = {
    "better": "Better",
    "worse": "Worse",
    "median_gap": "Median gap",
    "rank_biserial": "Effect size",
    "p_holm": "Holm p",
}
_MEDIAN_HEADINGS = {
    "test_accuracy": "Test accuracy",
    "evaluations": "Evaluations",
    "seconds": "Seconds",
}


def study_page(study: StoredStudy) -> Page:
    page = Page("Study", verdict(study, "test", None))
    on_training_rows = verdict(study, "train", None)
    if on_training_rows != verdict(study, "test", None):
        page.paragraph(on_training_rows)
    if len(study.failures):
        page.heading("Failed runs")
        page.table("failures", study.failures, "These runs are left out of every comparison.")
    datasets = study.datasets
    if len(datasets) > 1:
        _add_ranks(page, study)
    for index, dataset in enumerate(datasets):
        name = file_name(index, dataset)
        page.heading(dataset)
        if len(datasets) > 1:
            page.paragraph(verdict(study, "test", dataset))
        _add_summary(page, study, dataset, name)
        _add_curves(page, study, dataset, name)
        _add_final_losses(page, study, dataset, name)
    _add_method(page, study)
    return page


def convergence_figure(study: StoredStudy, dataset: str) -> Figure:
    """The best so far against the budget: on tables, its training loss beside its test loss."""
    logs = study.logs(dataset)
    logs.pop(PLAIN_ELM, None)  # It is a single point.
    columns = ["best", "test"] if study.on_tables else ["best"]
    if study.loss_name(dataset) == HYPERVOLUME:
        columns = [HYPERVOLUME]
    width = PAGE_WIDTH if len(columns) > 1 else COLUMN_WIDTH
    figure, panels = new_panels(1, len(columns), width, PANEL_HEIGHT + legend_height(logs, width))
    for ax, column in zip(panels, columns, strict=True):
        plot_convergence(logs, _budget_axis(study), column, ax)
    if len(panels) > 1:
        share_legend(panels)
    return figure


def _budget_axis(study: StoredStudy) -> str:
    return "evaluations" if study.design["protocol"]["evaluations"] else "time"


def _kinds_of_rows(study: StoredStudy) -> list[str]:
    return ["train", "test"] if study.on_tables else ["train"]


def _in_print(study: StoredStudy, dataset: str, rows: str) -> pd.DataFrame:
    """The losses, or the hypervolume with its own sign."""
    losses = study.losses(dataset, rows)
    return -losses if study.loss_name(dataset) == HYPERVOLUME else losses


def _add_ranks(page: Page, study: StoredStudy) -> None:
    page.heading("Across data sets" if study.on_tables else "Across functions")
    for rows in reversed(_kinds_of_rows(study)):
        everywhere = set.intersection(*(set(study.losses(name)) for name in study.datasets))
        if len(everywhere) < 2:
            page.paragraph("No two variants have runs on all of them.")
            return
        ranks, p, difference = study.ranking(rows)
        loss = loss_words(study, rows, study.datasets)
        caption = f"Ranks by median {loss}; Friedman p = {number(p)}."
        figure, ax = new_figure(PAGE_WIDTH, rows_height(len(ranks)))
        plot_critical_difference(ranks, difference, ax)
        bars = "Bars join variants that Nemenyi's test cannot separate."
        page.figure(f"critical-difference-{rows}", figure, f"{caption} {bars}")
        table = ranks.sort_values().rename_axis("Variant").reset_index(name="Mean rank")
        page.table(f"ranks-{rows}", table, caption, folded=True)


def _add_summary(page: Page, study: StoredStudy, dataset: str, name: str) -> None:
    compared = study.losses(dataset)
    table = pd.DataFrame(index=compared.columns)
    for rows in _kinds_of_rows(study):
        loss = study.loss_name(dataset)
        heading = f"{ROWS[rows].capitalize()} {loss}" if study.on_tables else loss.capitalize()
        table[heading] = _in_print(study, dataset, rows).apply(_median_with_interval)
    runs = study.runs[(study.runs.dataset == dataset) & study.runs["repeat"].isin(compared.index)]
    medians = runs.groupby("variant").median(numeric_only=True).loc[compared.columns]
    table = table.join(medians.filter(_MEDIAN_HEADINGS).dropna(axis=1))
    table = table.rename(columns=_MEDIAN_HEADINGS).reset_index(names="Variant")
    caption = f"Medians of {len(compared)} repeats, with 95% intervals given six or more."
    page.table(f"{name}-summary", table, caption)


def _median_with_interval(losses: pd.Series) -> str:
    return with_interval(float(losses.median()), *median_interval(losses))


def _add_curves(page: Page, study: StoredStudy, dataset: str, name: str) -> None:
    logs = study.logs(dataset)
    if logs.keys() - {PLAIN_ELM}:
        caption = "The best so far: medians of the repeats, and their quartiles."
        page.figure(f"{name}-convergence", convergence_figure(study, dataset), caption)
    if study.loss_name(dataset) == HYPERVOLUME:
        _add_fronts(page, study, dataset, name)
    evolved = {
        variant: group
        for variant, group in logs.items()
        if variant not in BASELINES and all("diversity" in log for log in group)
    }
    if evolved:
        figure, ax = new_figure(COLUMN_WIDTH, PANEL_HEIGHT + legend_height(evolved, COLUMN_WIDTH))
        plot_convergence(evolved, _budget_axis(study), "diversity", ax)
        caption = "Diversity, which falls to 0 in a population of clones."
        page.figure(f"{name}-diversity", figure, caption)


def _add_fronts(page: Page, study: StoredStudy, dataset: str, name: str) -> None:
    losses = study.losses(dataset)
    typical = {}
    for variant, fronts in study.fronts(dataset).items():
        median_repeat = np.argsort(losses[variant].to_numpy())[len(fronts) // 2]
        typical[variant] = fronts[median_repeat]
    figure, ax = new_figure(COLUMN_WIDTH, PANEL_HEIGHT + legend_height(typical, COLUMN_WIDTH))
    plot_front(typical, ax)
    point = ", ".join(map(number, study.design["scoring"][dataset]["reference_point"]))
    caption = f"The front of each variant's median repeat. The reference point is ({point})."
    page.figure(f"{name}-fronts", figure, caption)


def _add_final_losses(page: Page, study: StoredStudy, dataset: str, name: str) -> None:
    kinds = _kinds_of_rows(study)
    variants = study.losses(dataset).columns
    width = PAGE_WIDTH if len(kinds) > 1 else width_for_labels(variants)
    figure, panels = new_panels(1, len(kinds), width, rows_height(len(variants)))
    for ax, rows in zip(panels, kinds, strict=True):
        plot_losses(_in_print(study, dataset, rows), ax, loss=study.loss_label(dataset, rows))
        ax.tick_params(labelleft=ax is panels[0])
    page.figure(f"{name}-final-losses", figure, "At the end of each run, one dot per repeat.")
    for rows in reversed(kinds):
        tests = study.tests(dataset, rows).rename(columns=_TEST_HEADINGS)
        loss = loss_words(study, rows, [dataset])
        caption = f"Paired tests of the {loss}. The effect size is the rank-biserial correlation."
        page.table(f"{name}-pairs-{rows}", tests, caption, folded=True)


def _add_method(page: Page, study: StoredStudy) -> None:
    design = study.design
    page.heading("Method")
    page.paragraph(f"{_FAIRNESS_ON_TABLES if study.on_tables else _FAIRNESS_ON_FUNCTIONS} {_TESTS}")
    settings = {name: value for name, value in design["protocol"].items() if value is not None}
    for label, variant in design["variants"].items():
        if label not in BASELINES:
            given = [f"{name}={words}" for name, words in variant["settings"].items() if words]
            settings[f"variant {label}"] = ", ".join(given)
    table = pd.DataFrame((settings | design["libraries"]).items(), columns=["Setting", "Value"])
    page.table("settings", table, "Settings and library versions.")
