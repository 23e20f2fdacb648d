"""`toolbox.evaluate`, and a `toolbox.map` that hands it whole generations."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..runtime.meter import meter
from .encodings.binary import Codec


class Evaluator:
    """Scores individuals with an objective, all at once if the objective has a `many` method."""

    def __init__(self, objective: Callable[..., Any], codec: Codec) -> None:
        self.objective, self.codec = objective, codec
        # A subclass that overrides `__call__` alone must not be bypassed by an inherited `many`.
        owners = (vars(kind) for kind in type(objective).__mro__)
        self.batched = next(
            ("many" in own for own in owners if {"many", "__call__"} & {*own}), False
        )

    def __call__(self, individual: Any) -> tuple[float]:
        return self.many([individual])[0]

    def many(self, individuals: Sequence[Any]) -> list[tuple[float]]:
        before, losses = meter.evaluations, []
        size = max(64, 2**26 // self.codec.length)  # Bounds the memory of the decoded arrays.
        for start in range(0, len(individuals), size):
            arrays = self.codec.decode_many(individuals[start : start + size])
            if self.batched:
                losses += self.objective.many(arrays).tolist()  # type: ignore[attr-defined]
            else:
                losses += [as_loss(self.objective(array)) for array in arrays]
        meter.evaluations = before + len(individuals)
        return [(loss if math.isfinite(loss) else math.inf,) for loss in losses]


def as_loss(value: Any) -> float:
    """A number, or DEAP's tuple of one, as a float. NaN would beat every loss, so it is inf."""
    try:
        (loss,) = value if not isinstance(value, float) and np.ndim(value) > 0 else (value,)
        loss = float(loss)
    except (TypeError, ValueError):
        raise ValueError(f"the objective must return one number, got {value!r}") from None
    return loss if math.isfinite(loss) else math.inf


def registered_evaluator(function: Any) -> Evaluator | None:
    """The evaluator behind `toolbox.evaluate`, unless that was decorated or replaced."""
    if isinstance(function, partial) and not function.args and not function.keywords:
        function = function.func
    return function if isinstance(function, Evaluator) else None


def batch_map(function: Callable[..., Any], *iterables: Iterable[Any]) -> list[Any]:
    if len(iterables) == 1 and (evaluator := registered_evaluator(function)):
        return evaluator.many(list(iterables[0]))
    return list(map(function, *iterables))
