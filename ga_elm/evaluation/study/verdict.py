"""What a study's runs support, in words. A winner must beat every other variant."""

from collections import Counter

import pandas as pd

from ..statistics import ALPHA, repeats_needed
from .measure import HYPERVOLUME
from .stored import ROWS, StoredStudy


def verdict(study: StoredStudy, rows: str, dataset: str | None) -> str:
    """Anything that is missing from the comparison comes first, and then its result."""
    asked = [dataset] if dataset else list(study.design["datasets"])
    compared = [name for name in asked if study.losses(name, rows).size]
    caveats = [_failures(study, asked), _incomparable(study, asked), _not_run(study, asked)]
    caveat = " ".join(filter(None, caveats))
    result = _result(study, rows, compared)
    if caveat and compared:
        return f"{caveat} Among the rest: {result}"
    return f"{caveat} {result}".strip()


def _failures(study: StoredStudy, datasets: list[str]) -> str:
    runs = study.runs[study.runs.dataset.isin(datasets)]
    sentences = []
    for variant, own in runs.groupby("variant", sort=False):
        causes = own.error.dropna()
        if len(causes) == len(own):
            sentences.append(f"Every run of {variant} failed ({causes.iloc[0]}).")
        elif len(causes):
            count = f"{len(causes)} of {len(own)} runs"
            sentences.append(f"{count} of {variant} failed ({causes.iloc[0]}).")
    return " ".join(sentences)


def _incomparable(study: StoredStudy, datasets: list[str]) -> str:
    runs = study.incomparable
    variants = runs.variant[runs.dataset.isin(datasets)].unique()
    if len(variants) == 0:
        return ""
    return (
        f"The stored runs of {'; '.join(variants)} were scored on a loss of their own, and cannot "
        "be ranked; run the study again to score all on one."
    )


def _not_run(study: StoredStudy, datasets: list[str]) -> str:
    started = set(zip(study.runs.dataset, study.runs.variant, strict=True))
    missing = [
        f"{variant} on {dataset}"
        for dataset in datasets
        for variant in study.design["variants"]
        if (dataset, variant) not in started
    ]
    if not missing or not started:
        return ""
    return f"The study is unfinished: there is no run yet of {missing[0]}."


def _result(study: StoredStudy, rows: str, datasets: list[str]) -> str:
    if not datasets:
        return "No run finished, so there is no verdict."
    tables = [study.losses(name, rows) for name in datasets]
    if min(table.shape[1] for table in tables) < 2:
        return "One variant alone has runs to compare, so there is no verdict."
    repeats = min(len(table) for table in tables)
    needed = repeats_needed(max(table.shape[1] for table in tables))
    if repeats < needed:
        return (
            f"There are too few repeats to tell the variants apart: {repeats} finished, "
            f"and the tests need at least {needed}."
        )
    if len(datasets) == 1:
        return _on_one(study, rows, datasets[0])
    return _across(study, rows, datasets)


def _on_one(study: StoredStudy, rows: str, dataset: str) -> str:
    leader, level = _lead(study, rows, dataset)
    loss = loss_words(study, rows, [dataset])
    is_gain = loss == HYPERVOLUME
    if not level:
        side = "above" if is_gain else "below"
        return f"{leader} wins on {dataset}: its {loss} is significantly {side} all others'."
    return (
        f"No clear winner on {dataset}: {leader} has the {'highest' if is_gain else 'lowest'} "
        f"median {loss}, but is not significantly better than {'; '.join(level)}."
    )


def _across(study: StoredStudy, rows: str, datasets: list[str]) -> str:
    loss = loss_words(study, rows, datasets)
    problems = f"{len(datasets)} {'data sets' if study.on_tables else 'functions'}"
    leads = [_lead(study, rows, name) for name in datasets]
    wins = Counter(leader for leader, level in leads if not level)
    if len(wins) == 1 and wins.total() == len(datasets):
        return f"{next(iter(wins))} wins on {loss} on each of {problems}."
    ranking = study.ranking(rows)
    ranks: pd.Series = ranking.mean_ranks.sort_values()
    if len(ranks) < 2:
        return f"No two variants have runs on all of {problems}, so there is no verdict."
    if ranking.p < ALPHA and ranks.iloc[1] - ranks.iloc[0] >= ranking.critical_difference:
        return f"{ranks.index[0]} wins on {loss}: it ranks significantly above all others."
    tally = ", ".join(f"{leader} wins on {count}" for leader, count in wins.most_common())
    return (
        f"No overall winner on {loss} across {problems}: {ranks.index[0]} has the "
        f"best mean rank, by too little to be sure, and {tally or 'none wins any'} of them."
    )


def loss_words(study: StoredStudy, rows: str, datasets: list[str]) -> str:
    """Such as "test loss"."""
    if study.on_tables:
        return f"{ROWS[rows]} loss"
    names = {study.loss_name(name) for name in datasets}
    return HYPERVOLUME if names == {HYPERVOLUME} else "loss"


def _lead(study: StoredStudy, rows: str, dataset: str) -> tuple[str, list[str]]:
    """The variant with the lowest median, and those that it does not significantly beat."""
    losses = study.losses(dataset, rows)
    tests = study.tests(dataset, rows)
    leader = losses.median().idxmin()
    beaten = set(tests.worse[(tests.better == leader) & (tests.p_holm < ALPHA)])
    return leader, [name for name in losses if name != leader and name not in beaten]
