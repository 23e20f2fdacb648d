"""All that a search may ask of an objective.

Any function from an array to a loss is an `Objective`. The other protocols are extras: an
objective has one simply by having its members, and the search then makes use of it. One more,
`runtime.fingerprint.Identified`, lets a checkpoint notice that the data have changed.
"""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeAlias, TypeGuard, runtime_checkable

from numpy.typing import ArrayLike

from ..runtime.types import Floats, Indices

Bounds: TypeAlias = tuple[ArrayLike, ArrayLike]  # Lower and upper.
Losses: TypeAlias = float | Sequence[float] | Floats  # One loss, or several.


class Objective(Protocol):
    """A loss to minimise, or a tuple of them. A loss that is not finite counts as infinite."""

    def __call__(self, array: Floats, /) -> Losses: ...


class BatchObjective(Objective, Protocol):
    """An objective that scores a whole generation at once.

    A class need only define `many`. If it also inherits from this one, its subclasses are
    batched too, except those that change `__call__` without changing `many` to match.
    """

    def many(self, arrays: Floats, /) -> Floats:
        """The losses of a stack of n arrays: shape (n,), or (n, objectives)."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "many" in vars(cls):
            cls._call_that_many_matches = cls.__call__  # type: ignore[attr-defined]


def is_batched(objective: Objective) -> TypeGuard[BatchObjective]:
    """Whether the objective has a `many` that is known to agree with calling it."""
    kind = type(objective)
    return "many" in vars(kind) or kind.__call__ is getattr(kind, "_call_that_many_matches", None)


@runtime_checkable
class Shaped(Protocol):
    """An objective that knows the shape of its arrays."""

    @property
    def shape(self) -> tuple[int, ...]: ...


@runtime_checkable
class Bounded(Protocol):
    """An objective that brings its own bounds, for use if `make_toolbox` is given none."""

    @property
    def bounds(self) -> Bounds: ...


@runtime_checkable
class Validating(Protocol):
    """An objective that can score an array on other rows, for `evolve(validation=(X, y))`."""

    def loss_on(self, X: ArrayLike, y: ArrayLike, /) -> Callable[[Floats], float]: ...


@runtime_checkable
class Pruning(Protocol):
    """An objective that can rank neurons, for the best-neurons crossover."""

    def best_neurons(self, pool: Floats, /) -> Indices:
        """The rows of `pool` to keep: as many as an array has."""


@runtime_checkable
class Refining(Protocol):
    """An objective that can improve an array by gradients, for the refine mutation."""

    def refine(self, array: Floats, steps: int, bounds: tuple[Floats, Floats], /) -> Floats:
        """The array after at most `steps` steps within the bounds."""
