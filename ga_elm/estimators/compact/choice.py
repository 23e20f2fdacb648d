"""The held-out loss, the front of the structures scored, and the member to predict with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...objectives.structure import Candidate
from ...runtime.types import Floats, Indices, Mask
from ..search_losses import RowsLoss

_BLOCKS = 20
_TIME_BLOCKS = 8  # Neighbours gain or lose together, so only long runs are independent.
# Two runs of gradients on one structure differ by about half this share of the loss, and the best
# candidate is the luckiest of many.
_NEGLIGIBLE = 0.02
# Where a few rows make most of the loss, the standard error would excuse any gap. With enough
# rows for the losses to mean something, a gap of this share is always too much.
_TOO_MUCH = 0.04
_ENOUGH_GROUPS = 100


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores the held-out outputs of groups of rows.

    Attributes
    ----------
    positions : the held-out rows, as `loss` numbers them
    places : for each of them, the place of its group among the outputs
    """

    loss: RowsLoss
    positions: Indices
    places: Indices
    ordered: bool

    def __call__(self, outputs: Floats) -> float:
        return self.loss(self.positions, outputs[self.places])

    def is_clearly_worse(self, candidate: Candidate, best: Candidate) -> bool:
        """By more than the standard error of the difference, which a jackknife over blocks gives.

        A jackknife serves any loss, also one that is no mean over rows.
        """
        gap = candidate.loss - best.loss
        if gap <= _NEGLIGIBLE * abs(best.loss):
            return False
        group_count = len(best.outputs)
        if gap > _TOO_MUCH * abs(best.loss) and group_count >= _ENOUGH_GROUPS:
            return True
        count = min(_TIME_BLOCKS if self.ordered else _BLOCKS, group_count)
        if count < 2:
            return False
        blocks = self.places * count // group_count if self.ordered else self.places % count
        gaps = [self._gap(candidate, best, blocks != block) for block in range(count)]
        return bool(gap > np.sqrt((count - 1) * np.var(gaps)))

    def _gap(self, candidate: Candidate, best: Candidate, kept: Mask) -> float:
        positions = self.positions[kept]
        places = self.places[kept]
        ours = self.loss(positions, candidate.outputs[places])
        return ours - self.loss(positions, best.outputs[places])


def size_of(candidate: Candidate) -> tuple[int, int]:
    """Inputs come first: each costs a sensor or a measurement, and a neuron only arithmetic."""
    return len(candidate.structure.inputs), candidate.structure.neurons


def fits_within(candidate: Candidate, other: Candidate) -> bool:
    return bool(np.less_equal(size_of(candidate), size_of(other)).all())


def front_of(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Those with a lower loss than all others that are no larger, the smallest first."""
    front: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: (size_of(each), each.loss)):
        if not any(fits_within(each, candidate) and each.loss <= candidate.loss for each in front):
            front.append(candidate)
    return front


def choose(front: list[Candidate], judge: Judge) -> Candidate:
    """The smallest member that is not clearly worse than the best."""
    best = min(front, key=lambda member: member.loss)
    return next(member for member in front if not judge.is_clearly_worse(member, best))
