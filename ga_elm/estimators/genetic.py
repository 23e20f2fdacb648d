"""The GA-ELM: an ELM found by `make_toolbox` and `evolve`."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from ..data.scaling import Scaling, Unscaling
from ..network.problem import LEAST_SQUARES
from ..runtime.checks import check_integer, check_name, check_number
from ..runtime.types import Mask, RandomState
from ..search.settings import Algorithm, algorithm_settings
from ..search.toolbox import Operator
from .base import ActivationName, ELMBase, Penalty
from .classic import fit_classic
from .classification import Classifier, ClassWeight
from .compact import fit_compact
from .default import fit_default
from .regression import Regressor
from .search_plan import SearchPlan
from .settings import Evolved, FrontModel, Settings, Units
from .training import TrainingRows

METHODS: dict[str, Callable[[TrainingRows, Settings, np.random.Generator], Evolved]] = {
    "hybrid": fit_default,
    "classic": fit_classic,
    "compact": fit_compact,
}
# These go to `make_toolbox` and `evolve` as they are.
_SEARCH_SETTINGS = (
    *("algorithm", "encoding", "selection", "crossover", "mutation"),
    *("crossover_rate", "mutation_rate", "death_rate", "tournament_size"),
    *("cxpb", "mutpb", "elitism", "population_size", "generations", "evaluations"),
)


@dataclass(repr=False, eq=False)
class _Genetic(ELMBase):
    n_hidden: int | None = None
    _: KW_ONLY
    method: str = "hybrid"
    activation: ActivationName = "p"
    p: float | None = None
    C: Penalty = "auto"
    algorithm: Algorithm | None = None
    algorithm_settings: Mapping[str, object] | None = None
    encoding: str | None = None
    selection: Operator | None = None
    crossover: Operator | None = None
    mutation: Operator | None = None
    crossover_rate: float | None = None
    mutation_rate: float | None = None
    death_rate: float | None = None
    tournament_size: int | None = None
    cxpb: float | None = None
    mutpb: float | None = None
    elitism: int | None = None
    population_size: int | None = None
    generations: int | None = None
    evaluations: int | None = None
    refine_steps: int = 120
    time_limit: float | None = None
    ordered: bool | None = None
    verbose: bool = False
    random_state: RandomState = None

    def _fit_rows(
        self, rows: TrainingRows, scaling: Scaling, rng: np.random.Generator, started: float
    ) -> None:
        method = check_name("method", self.method, METHODS)
        evolved = method(self._scale(rows, scaling), self._settings(rows, started), rng)
        if evolved.front:
            self._adopt_front(evolved.front, rows, scaling, rng)
        else:
            self._adopt(evolved.learnt, rows, scaling, rng)
        self.history_ = evolved.history
        self.history_.attrs["labels"] = {"best": evolved.search_loss}

    def _settings(self, rows: TrainingRows, started: float) -> Settings:
        check_integer("refine_steps", self.refine_steps, 0)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0, np.inf, "()")
        _, Y, weights, _ = rows.whole
        return Settings(
            self.n_hidden,
            self.activation,
            self.p,
            self._fixed_C(),
            self.refine_steps,
            self.time_limit,
            self._search_plan(),
            started,
            units=Units(Y, Unscaling.learn(Y, weights)) if is_regressor(self) else None,
        )

    def _search_plan(self) -> SearchPlan:
        given = {name: getattr(self, name) for name in _SEARCH_SETTINGS}
        plan = {name: value for name, value in given.items() if value is not None}
        if not isinstance(self.algorithm_settings, Mapping | None):
            raise ValueError(f"algorithm_settings must be a dict, got {self.algorithm_settings!r}")
        known = algorithm_settings(self.algorithm or "ga")
        for name, value in (self.algorithm_settings or {}).items():
            if name not in known:
                choices = ", ".join(known) or "none"
                raise ValueError(f"the algorithm has no setting {name!r}; it has {choices}")
            if name in plan:
                raise ValueError(f"{name} is given twice: by itself, and in algorithm_settings")
            plan[name] = value
        return plan | {"progress": self.verbose}

    def _adopt_front(
        self,
        front: tuple[FrontModel, ...],
        rows: TrainingRows,
        scaling: Scaling,
        rng: np.random.Generator,
    ) -> None:
        """Make an estimator of each member, and become the first."""
        records = []
        for member in front:
            model = copy.copy(self)
            model._adopt(member.learnt, rows, scaling, rng, member.used)
            model.support_ = self._given_columns(member.used)
            inputs = len(np.unique(rows.inputs[member.used]))
            records.append((inputs, member.neurons, member.loss, model))
        table = pd.DataFrame(records, columns=["inputs", "neurons", "loss", "model"])
        vars(self).update(vars(table.model[0]))
        self.front_ = table.sort_values(["inputs", "neurons"], ignore_index=True)

    def _given_columns(self, used: Mask) -> Mask:
        """From a mask of the encoded columns to one of the columns given to `fit`."""
        if self.columns_ is None:
            return used
        return np.isin(np.arange(self.n_features_in_), self.columns_.inputs[used])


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
