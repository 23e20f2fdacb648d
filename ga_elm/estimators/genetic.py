"""The GA-ELM: an ELM found by `make_toolbox` and `evolve`."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..network.problem import LEAST_SQUARES
from ..runtime.checks import check_integer, check_name, check_number
from ..runtime.types import RandomState
from ..search.toolbox import Operator
from .base import ActivationName, ELMBase, Penalty
from .classic import fit_classic
from .classification import Classifier, ClassWeight
from .default import fit_default
from .regression import Regressor
from .settings import Evolved, Settings
from .training import Learnt, TrainingRows

METHODS: dict[str, Callable[[TrainingRows, Settings, np.random.Generator], Evolved]] = {
    "hybrid": fit_default,
    "classic": fit_classic,
}
_SEARCH_SETTINGS = ("selection", "crossover", "mutation", "population_size", "generations")


@dataclass(repr=False, eq=False)
class _Genetic(ELMBase):
    n_hidden: int | None = None
    _: KW_ONLY
    method: str = "hybrid"
    activation: ActivationName = "p"
    p: float | None = None
    C: Penalty = "auto"
    selection: Operator | None = None
    crossover: Operator | None = None
    mutation: Operator | None = None
    population_size: int | None = None
    generations: int | None = None
    refine_steps: int = 120
    time_limit: float | None = None
    ordered: bool | None = None
    verbose: bool = False
    random_state: RandomState = None

    def _learn(self, rows: TrainingRows, rng: np.random.Generator) -> Learnt:
        method = check_name("method", self.method, METHODS)
        check_integer("refine_steps", self.refine_steps, 0)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0, np.inf, "()")
        given = {name: getattr(self, name) for name in _SEARCH_SETTINGS}
        search = {name: value for name, value in given.items() if value is not None}
        settings = Settings(
            self.n_hidden,
            self.activation,
            self.p,
            self._fixed_C(),
            self.refine_steps,
            self.time_limit,
            search | {"progress": self.verbose},
        )
        evolved = method(rows, settings, rng)
        self.history_ = evolved.history
        self.history_.attrs["labels"] = {"best": evolved.search_loss}
        return evolved.learnt


@dataclass(repr=False, eq=False, kw_only=True)
class GAELMRegressor(_Genetic, Regressor):
    """An ELM for regression, evolved by a genetic algorithm.

    None stands for the method's default.

    Parameters
    ----------
    n_hidden : int, optional
        The neurons of the classic network, or of the hybrid's wide layer.
    method : {"hybrid", "classic"}, default="hybrid"
        "classic" evolves the bits of W on the training RMSE. "hybrid" predicts better: it blends
        a wide layer, whose recipe evolves, with small refined networks and a linear part.
    selection, crossover, mutation : name or callable, optional
        As for `make_toolbox`.
    population_size, generations : int, optional
        The size of the search.
    refine_steps : int, default=120
        Gradient steps at each penalty for the hybrid's small networks; 0 leaves them out.
    verbose : bool, default=False
        Whether to show a progress bar.
    activation, p, C, ordered, random_state, tau
        As for `ELMRegressor`.

    Attributes
    ----------
    history_ : DataFrame
        The log of the search, which `plot_convergence` draws.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from ga_elm import GAELMRegressor
    >>> X, y = make_friedman1(400, random_state=0)
    >>> model = GAELMRegressor(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.95
    True
    """

    tau: float = LEAST_SQUARES


@dataclass(repr=False, eq=False, kw_only=True)
class GAELMClassifier(_Genetic, Classifier):
    """An ELM for classification, evolved by a genetic algorithm.

    Parameters
    ----------
    n_hidden, method, activation, p, C, selection, crossover, mutation
        As for `GAELMRegressor`.
    population_size, generations, refine_steps, ordered, verbose, random_state
        As for `GAELMRegressor`.
    class_weight : dict or "balanced", optional
        As for `ELMClassifier`.
    """

    class_weight: ClassWeight = None
