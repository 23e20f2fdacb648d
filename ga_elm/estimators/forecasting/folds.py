"""Time-ordered hold-outs: learn from the rows up to a cut, and forecast those after it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...runtime.types import Indices
from .history import History, thinned

_MOST_ORIGINS = 5000
# Up to so many rows: where the first cut lies, and the number of cuts. A short series needs
# many of its rows as hold-outs, and on a long one each further fit takes time.
_PLANS = ((400, 0.5, 4), (4000, 0.5, 3), (np.inf, 0.67, 1))


@dataclass(frozen=True, eq=False)
class Fold:
    training: History
    origins: Indices  # From the last training row on.


def make_folds(history: History, most: int | None = None) -> list[Fold]:
    """Cuts go by the values that there are, so that no part lies wholly in a gap."""
    present = np.flatnonzero(~np.isnan(history.y))
    share, count = next(plan[1:] for plan in _PLANS if len(present) <= plan[0])
    if most is not None and count > most:
        share = _PLANS[-1][1]
        count = most
    # The last step needs an outcome too.
    first = min(int(share * len(present)), len(present) - history.horizon - 2)
    cuts = np.unique(np.linspace(first, len(present), count + 1).astype(int))
    return [
        Fold(
            history.rows(0, present[cut - 1] + 1),
            thinned(present[cut - 1 : stop - 1], _MOST_ORIGINS // count),
        )
        for cut, stop in pairwise(cuts)
    ]
