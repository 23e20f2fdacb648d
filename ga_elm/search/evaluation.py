"""`toolbox.evaluate`, and a `toolbox.map` that hands it whole generations."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
from deap.base import Toolbox

from ..kernels.population import Genes
from ..runtime.types import Floats
from .budget import Budget, MeteredObjective
from .encodings.base import Encoding, Individual
from .objective import Losses, Objective, is_batched

_GENES_AT_ONCE = 2**26  # Bounds the memory of the decoded arrays.
_LEAST_BATCH = 64  # Enough to keep every thread busy.


class Evaluator:
    """Scores individuals with an objective, all at once if the objective can do that."""

    # DEAP's `register` would copy a `__dict__`.
    __slots__ = ("_batch_size", "_budgets", "_score", "codec", "objective")

    def __init__(self, objective: Objective, codec: Encoding) -> None:
        self.objective = objective
        self.codec = codec
        self._score = objective.many if is_batched(objective) else partial(_score_each, objective)
        self._batch_size = max(_LEAST_BATCH, _GENES_AT_ONCE // codec.length)
        self._budgets: dict[int, Budget] = {}  # By thread, as runs may share a toolbox.

    @property
    def budget(self) -> Budget:
        """The budget of the run whose operator is asking. At other times there is no limit."""
        return self._budgets.get(threading.get_ident()) or Budget()

    @contextmanager
    def charging(self, budget: Budget, toolbox: Toolbox) -> Iterator[None]:
        """Charge to `budget` whatever this thread scores through the toolbox.

        Enter `seeding.seeded` first: its lock lets one run at a time replace `toolbox.objective`.
        """
        objective = toolbox.objective
        outer_budgets = self._budgets
        self._budgets = {threading.get_ident(): budget}
        toolbox.objective = MeteredObjective(self.objective, lambda cost: self.budget.spend(cost))
        try:
            yield
        finally:
            toolbox.objective = objective
            self._budgets = outer_budgets

    def __call__(self, individual: Individual) -> tuple[float, ...]:
        return self.many([individual])[0]

    def many(self, individuals: Sequence[Individual]) -> list[tuple[float, ...]]:
        """A DEAP fitness for each individual."""
        self.budget.spend(len(individuals))
        fitnesses: list[tuple[float, ...]] = []
        for batch in self._batches(len(individuals)):
            losses = self._losses(self.codec.decode_many(individuals[batch]))
            fitnesses.extend(map(tuple, losses.tolist()))
        return fitnesses

    def score_rows(self, genes: Genes, codec: Encoding) -> Floats:
        """A row of losses for each row of genes. The caller pays for them."""
        if len(genes) <= self._batch_size:
            return self._losses(codec.decode_rows(genes))
        batches = self._batches(len(genes))
        return np.concatenate([self.score_rows(genes[batch], codec) for batch in batches])

    def __reduce__(self) -> tuple[type, tuple[Objective, Encoding]]:
        return Evaluator, (self.objective, self.codec)  # A budget stays in its own process.

    def _losses(self, arrays: Floats) -> Floats:
        return loss_matrix(self._score(arrays), len(arrays))

    def _batches(self, count: int) -> list[slice]:
        size = self._batch_size
        return [slice(start, start + size) for start in range(0, count, size)]


def loss_matrix(values: Floats | Sequence[Losses], count: int) -> Floats:
    """A row of losses for each of `count` results. NaN would beat any loss, so it becomes inf."""
    if len(values) != count:
        raise ValueError(f"the objective gave {len(values)} results for {count} arrays")
    if not isinstance(values, np.ndarray) and set(map(type, values)) <= {float, np.float64}:
        values = np.array(values)
    elif not isinstance(values, np.ndarray):
        rows = [_as_row(value) for value in values]
        lengths = set(map(len, rows))
        if len(lengths) > 1:
            raise ValueError(f"the objective must always return as many losses, got {lengths}")
        values = np.array(rows)
    losses = values.astype(np.float64, copy=False).reshape(count, -1)
    return np.where(np.isfinite(losses), losses, np.inf)


def batch_map(function: Callable[..., object], *iterables: Iterable[Individual]) -> list[object]:
    """Python's `map`, except that `toolbox.evaluate` gets all individuals at once."""
    evaluator = registered_evaluator(function)
    if evaluator and len(iterables) == 1:
        return list(evaluator.many(list(iterables[0])))
    return list(map(function, *iterables))


def registered_evaluator(function: Callable[..., object]) -> Evaluator | None:
    """The evaluator behind `toolbox.evaluate`, unless that was decorated or replaced."""
    if isinstance(function, partial) and not function.args and not function.keywords:
        function = function.func
    return function if isinstance(function, Evaluator) else None


def _score_each(objective: Objective, arrays: Floats) -> list[Losses]:
    return [objective(array) for array in arrays]


def _as_row(value: Losses) -> list[float]:
    try:
        entries = value if isinstance(value, tuple) else np.ravel(value).tolist()
        row = [float(entry) for entry in entries]
    except (TypeError, ValueError):
        row = []
    if not row:
        raise ValueError(f"the objective must return one number, or a tuple of them, got {value!r}")
    return row
