"""A user's `loss`, on its way to the searches, whose rows are scaled, sorted and merged."""

import inspect
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..objectives.losses import LOSSES, LossFunction, make_loss
from ..runtime.checks import check_name
from ..runtime.types import Floats, Indices
from .base import Targets
from .settings import Settings
from .training import TrainingRows

# From some of the training rows, by position, and their outputs, to a loss.
RowsLoss: TypeAlias = Callable[[Indices, Floats], float]

# Standardising a target only divides these by its deviation. Any other loss needs its own units.
_PROPORTIONAL = ("rmse", "mae")


def read_loss(
    loss: str | LossFunction, classes: Targets | None, is_flat: bool
) -> str | LossFunction:
    """A checked name, or a function of matrices that shows the user's the targets as given.

    `classes` are a classifier's labels. `is_flat` says that a regressor's y was a vector.
    """
    if not callable(loss):
        is_for_classes = check_name("loss", loss, LOSSES).classes
        if is_for_classes and classes is None:
            raise ValueError(f"the loss {loss!r} is for classes; use a classifier")
        if classes is not None and not is_for_classes and loss not in _PROPORTIONAL:
            raise ValueError(f"the loss {loss!r} is for regression; use 'error' or 'log_loss'")
        return loss
    function = loss
    takes_weights = "sample_weight" in inspect.signature(function).parameters

    def as_given(Y: Floats) -> Targets:
        if classes is not None:
            labels: Targets = classes[Y.argmax(axis=1)]
            return labels
        return Y[:, 0] if is_flat else Y

    def of_matrices(Y: Floats, outputs: Floats, sample_weight: Floats | None = None) -> float:
        if sample_weight is None:
            return function(as_given(Y), as_given(outputs))
        if takes_weights:
            return function(as_given(Y), as_given(outputs), sample_weight=sample_weight)
        # Copies of a row have been merged into one with a weight, so undo that.
        counts = np.rint(sample_weight).astype(int)
        if not np.allclose(counts, sample_weight):
            raise ValueError(
                "the rows have weights, so the loss function must take a parameter sample_weight"
            )
        return function(as_given(Y.repeat(counts, 0)), as_given(outputs.repeat(counts, 0)))

    of_matrices.__name__ = getattr(function, "__name__", "loss")
    return of_matrices


def needs_units(settings: Settings) -> bool:
    """Whether the loss must see a regression's targets in their own units."""
    return settings.units is not None and settings.loss not in (None, *_PROPORTIONAL)


def held_out_loss(rows: TrainingRows, settings: Settings) -> tuple[RowsLoss, str]:
    """The loss by which to judge outputs for held-out rows, and its name.

    It is in the target's own units, unless there are several targets to weigh alike.
    """
    _, Y, weights, tau = rows.whole
    loss = make_loss(settings.loss or ("log_loss" if rows.classes else "rmse"), tau, flat=False)
    units = settings.units
    factor = 1.0
    label = f"Held-out {loss.label}"
    if units and needs_units(settings):
        Y = units.targets
    elif units and Y.shape[1] == 1:
        factor = float(units.unscaling.scale[0])
    elif units:
        label += " of standardised targets"
    loss.check(Y, weights)

    def of_rows(positions: Indices, outputs: Floats) -> float:
        if units and needs_units(settings):
            outputs = units.unscaling.apply(outputs)
        return factor * float(loss(Y[positions], outputs, weights[positions]))

    return of_rows, label
