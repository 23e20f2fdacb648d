"""Fits the members in turn, and blends them."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ...data.scaling import Ranking
from ...network.features import Features
from ...network.problem import LEAST_SQUARES
from ...network.steps import Linear, Step, Sum
from ...runtime.types import Floats, Indices
from ..kernel_search import SEARCH_LOSS
from ..ridge import clearly_better
from ..settings import Evolved, Settings
from ..training import Learnt, TrainingRows, balancing_step, group_expectiles
from .blend import blend
from .kernel import fit_kernel_member
from .linear import fit_linear
from .links import with_link
from .member import Member, MemberKind, Task
from .repeats import recall_repeats
from .small import fit_small_networks
from .thresholds import fit_thresholds
from .trend import is_worth_bending

# In the order of work. The first stands alone unless the blend is clearly better. The shares of
# a time limit follow what each gains for its time; what one does not use passes to the next.
MEMBERS: dict[str, MemberKind] = {
    "linear": MemberKind(fit_linear, time_share=0.05),
    "thresholds": MemberKind(fit_thresholds, time_share=0.4),
    "kernel": MemberKind(with_link(fit_kernel_member), time_share=0.35),
    "small networks": MemberKind(with_link(fit_small_networks), time_share=0.2),
}
# From so many rows on: the folds, and how many of them are held out. Each of those costs a fit.
_FOLDS = {0: (6, 6), 3000: (8, 4), 20_000: (10, 2)}
_MEMBERS_TIME = 0.85  # Of a time limit. The rest is for the blend, calibration and intervals.
_MOST_ROUNDS = 8
_ROUND_MARGIN = 1.5  # A further round needs so many times what the last one took.
_WIDEST_MARGIN = 10.0  # In training ranges: how far a model that proved linear follows its trend.
# Class outputs are held within ±3. In these units that allows any probability worth giving.
_LOGITS_PER_OUTPUT = 4.0


def fit_default(
    rows: TrainingRows,
    settings: Settings,
    rng: np.random.Generator,
    kinds: Mapping[str, MemberKind] = MEMBERS,
    recalls: bool = True,
) -> Evolved:
    """An ablation passes other `kinds` of member, or turns off the recall of repeated inputs."""
    features = Features.of(rows.pooled.X, rows.inputs)
    ranking = Ranking.learn(rows.pooled.X, rows.pooled.weights, features.numbers)
    features = features.with_ranks()
    rows = rows.with_features(ranking.apply(rows.pooled.X), features.inputs)
    class_count = rows.whole.Y.shape[1]
    if rows.classes and class_count == 2:
        rows = replace(rows, whole=rows.whole._replace(Y=rows.whole.Y[:, 1:]))

    task = Task(rows, features, _folds(rows, rng), settings, rng, math.inf)
    members = _fit_members(task, kinds)
    blended, shares = blend(list(members.values()), rows.pooled, rows.classes)
    simplest = next(iter(members.values()))
    margin = 1.0
    if not rows.classes and not is_worth_bending(task, blended, simplest):
        blended = simplest
        shares = np.eye(len(members))[0]
        margin = _WIDEST_MARGIN if clearly_better(blended.unseen, _constant(rows), rows) else 1.0

    steps: tuple[Step, ...] = blended.steps
    recall = recall_repeats(rows, blended, np.flatnonzero(~features.is_rank)) if recalls else None
    if recall:
        steps = (Sum.of(steps, recall),)
    unseen = blended.unseen
    if rows.classes:
        to_outputs = (
            np.array([[-0.5, 0.5]]) if class_count == 2 else np.eye(class_count) - 1 / class_count
        )
        scaled = Linear(to_outputs / _LOGITS_PER_OUTPUT, np.zeros(class_count))
        steps = (*steps, scaled)
        unseen = scaled.apply(unseen)
    elif rows.whole.tau != LEAST_SQUARES:
        steps = (*steps, balancing_step(steps, rows.whole))
    runs = [member.run for member in members.values() if member.run]
    history = runs[0].history if runs else pd.DataFrame()
    learnt = Learnt((ranking, *steps), unseen, margin)
    named_shares = dict(zip(members, shares.tolist(), strict=True))
    return Evolved(learnt, history, SEARCH_LOSS, shares=named_shares)


def _fit_members(task: Task, kinds: Mapping[str, MemberKind]) -> dict[str, Member]:
    """One round of members or, while a time limit allows, several with new folds, averaged."""
    deadline = task.settings.deadline(_MEMBERS_TIME)
    found: dict[str, list[Member]] = {name: [] for name in kinds}
    for number in range(1 if deadline == math.inf else _MOST_ROUNDS):
        started = time.perf_counter()
        shares_left = sum(kind.time_share for kind in kinds.values())
        earlier: tuple[Member, ...] = ()
        for name, kind in kinds.items():
            now = time.perf_counter()
            own_deadline = now + (deadline - now) * min(1, kind.time_share / shares_left)
            shares_left -= kind.time_share
            if number:  # There is time for the whole round, and a hurried member would do harm.
                own_deadline = deadline
            (rng,) = task.rng.spawn(1)
            member = kind.fit(replace(task, rng=rng, deadline=own_deadline, earlier=earlier))
            if member and np.isfinite(member.unseen).any():  # Else nothing can vouch for it.
                found[name].append(member)
                earlier += (member,)
        now = time.perf_counter()
        if now + _ROUND_MARGIN * (now - started) > deadline:
            break
        task = replace(task, folds=_folds(task.rows, task.rng))
    return {name: _average(rounds) for name, rounds in found.items() if rounds}


def _average(rounds: list[Member]) -> Member:
    if len(rounds) == 1:
        return rounds[0]
    unseen = np.ma.masked_invalid([member.unseen for member in rounds]).mean(axis=0).filled(np.nan)
    total = Sum.of(*[member.steps for member in rounds], share=1 / len(rounds))
    return Member((total,), unseen, rounds[0].run)


def _folds(rows: TrainingRows, rng: np.random.Generator) -> Indices:
    count, held = _FOLDS[max(least for least in _FOLDS if least <= len(rows.pooled.X))]
    folds = rows.folds(count, rng)
    if rows.ordered:
        # New rows will lie beyond the training rows, as only the first and the last run do.
        return np.select([folds == 0, folds == folds.max()], [0, 1], -1)
    return np.where(folds < held, folds, -1)


def _constant(rows: TrainingRows) -> Floats:
    _, Y, weights, tau = rows.pooled
    return group_expectiles(Y, weights, np.zeros(len(Y), np.intp), tau)
