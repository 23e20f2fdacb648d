"""Whether the blend should replace the line, which alone follows a trend far beyond the rows."""

import numpy as np

from ..ridge import clearly_better
from .member import Member, Task

# Where a line's RMSE, in standard deviations, is below the first number, the blend's must be below
# the second times the line's.
_NEARLY_LINEAR = (0.15, 0.95)  # An R² of 0.98.
# New rows will lie beyond the training range, and slow noise makes a line's held-out errors vary.
_NEARLY_A_TREND = (0.5, 0.5)  # An R² of 0.75.
_LEAST_CORRELATION = 0.95  # Of an input with time, for it to count as a clock.


def is_worth_bending(task: Task, blended: Member, line: Member) -> bool:
    """Where a line explains nearly all, a small gain is not worth losing its trend for."""
    good_rmse, needed_ratio = _NEARLY_A_TREND if _has_a_clock(task) else _NEARLY_LINEAR
    line_rmse = task.rmse(line)
    if line_rmse < good_rmse and task.rmse(blended) > needed_ratio * line_rmse:
        return False
    return clearly_better(blended.unseen, line.unseen, task.rows)


def _has_a_clock(task: Task) -> bool:
    """Whether the rows are in time order, and some input rises or falls with them."""
    X = task.rows.pooled.X
    if not task.rows.ordered:
        return False
    times = np.arange(len(X)) - (len(X) - 1) / 2
    spreads = np.linalg.norm(times) * np.sqrt(len(X)) * X.std(axis=0)
    return bool((abs(times @ X) > _LEAST_CORRELATION * spreads)[spreads > 0].any())
