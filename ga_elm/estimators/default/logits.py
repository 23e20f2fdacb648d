"""The log loss of logits. A single column is the second class's logit against the first's zero."""

import numpy as np

from ...runtime.types import Floats


def log_loss(logits: Floats, shares: Floats, weights: Floats) -> tuple[float, Floats]:
    """The weighted sum of the losses for the true shares, and its gradient in the logits."""
    largest = logits.max(axis=1, keepdims=True, initial=0 if logits.shape[1] == 1 else -np.inf)
    odds = np.exp(logits - largest)
    totals = odds + np.exp(-largest) if logits.shape[1] == 1 else odds.sum(axis=1, keepdims=True)
    losses = (largest + np.log(totals))[:, 0] - np.einsum("nk,nk->n", shares, logits)
    return float(weights @ losses), weights[:, None] * (odds / totals - shares)
