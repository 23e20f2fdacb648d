"""Fits the members in turn, and blends them."""

import numpy as np

from ...data.scaling import Ranking
from ...network.activations import Activation
from ..ridge import clearly_better
from ..settings import Evolved, Settings
from ..steps import Neurons
from ..training import Learnt, TrainingRows
from .blend import blend, blend_shares, expectiles
from .linear import fit_linear
from .member import Context, MemberMaker
from .small import MANY_ROWS, fit_small_networks
from .wide import fit_wide

MEMBERS: dict[str, MemberMaker] = {
    "linear": fit_linear,
    "small networks": fit_small_networks,
    "wide layer": fit_wide,
}
_WIDEST_MARGIN = 10


def fit_default(rows: TrainingRows, settings: Settings, rng: np.random.Generator) -> Evolved:
    ranking = Ranking.learn(rows.pooled.X, rows.pooled.weights, np.arange(len(rows.inputs)))
    rows = rows.with_features(ranking.apply(rows.pooled.X), np.tile(rows.inputs, 2))
    folds = rows.folds(6 if len(rows.pooled.X) < MANY_ROWS else 4, rng)
    activation = Activation(settings.activation, 1 if settings.p is None else settings.p)
    context = Context(rows, folds, settings, activation, rng)
    for name, make in MEMBERS.items():
        for number, member in enumerate(make(context)):
            context.members[f"{name} {number}"] = member

    members = list(context.members.values())
    linear = members[0]
    shares = blend_shares(members, rows)
    if not clearly_better(blend(members, shares, rows).unseen, linear.unseen, rows):
        shares = np.eye(len(members))[0]
    has_trend = clearly_better(linear.unseen, expectiles(rows.pooled), rows)
    margin = 1 + (_WIDEST_MARGIN - 1) * float(shares[0]) ** 2 if has_trend else 1.0
    network, unseen = blend(members, shares, rows)
    learnt = Learnt((ranking, Neurons(network)), unseen, margin)
    return Evolved(learnt, context.runs[0].history, "Evidence loss of the wide layer's recipe")
