"""What every form of the readout offers."""

from typing import Protocol

from ...runtime.checks import check_memory
from ...runtime.types import Floats

_GRAM_ENTRY_BYTES = 8
_CELL_BYTES = 12  # The rows are kept in float64 and in float32.


class Readout(Protocol):
    """The output weights of one layer on one problem, as a function of the ridge.

    A form is built as `Form(layer, problem)`. With residuals r = Y − Hβ − intercept, it minimises

        Σ weights × expectile_weights(r, τ) × r²  +  ridge |β|²,

    which for τ = 0.5 is the regularised ELM of Huang, Zhou, Ding and Zhang (2012).
    """

    def coefficients(self, ridge: float) -> Floats:
        """The intercept, if the layer has one, above β: shape (layer.size, outputs)."""


class LeaveOneOutReadout(Readout, Protocol):
    """A form that knows, without refitting, how it would predict a row that it had not seen."""

    def left_out(self, ridge: float) -> Floats:
        """Each row's outputs from the fit to the other rows: shape (rows, outputs).

        They are exact for τ = 0.5, and close for other expectiles.
        """


def ridge_penalty(C: float) -> float:
    """The ridge that a user's C stands for. An infinite C is no ridge."""
    return 1 / float(C)


def check_size(neurons: int, cells: int, copies: int) -> None:
    """Refuse a readout that needs more `copies` of its Gram matrix than memory holds."""
    size = _GRAM_ENTRY_BYTES * copies * neurons**2 + _CELL_BYTES * cells
    check_memory(f"{neurons:,} neurons on {cells:,} values", size)
