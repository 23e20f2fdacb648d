"""The linear member: ridge regression, by neurons that are kept to their linear part."""

import numpy as np

from ...network.layer import Layer
from ..ridge import fit_ridge
from .member import Context, Member

_GAIN = 0.001  # So small that a smooth activation is linear to a millionth.


def fit_linear(context: Context) -> list[Member]:
    columns = context.rows.whole.X.shape[1]
    W = _GAIN * np.eye(columns // 2, columns + 1)
    if context.activation.given == "relu":
        W[:, -1] = 1  # Away from the bend.
    C = context.settings.C
    ridge = None if C is None else _GAIN**2 / C
    fit = fit_ridge(Layer(W, context.activation, intercept=True), context.rows, ridge)
    return [Member(fit.network, fit.unseen)]
