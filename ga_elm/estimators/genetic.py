"""The GA-ELM: an ELM found by `make_toolbox` and `evolve`."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_regressor

from ..data.scaling import Scaling, Unscaling
from ..network.problem import LEAST_SQUARES, Problem
from ..objectives.losses import LossFunction
from ..objectives.splits import CV
from ..runtime.checks import check_integer, check_name, check_number
from ..runtime.types import Mask, RandomState
from ..search.settings import Algorithm
from ..search.toolbox import Operator
from .base import ActivationName, ELMBase, Penalty, counted_rows
from .classic import fit_classic
from .classification import Classifier, ClassWeight
from .compact import fit_compact
from .default import fit_default
from .regression import Regressor
from .search_losses import read_loss
from .search_plan import make_plan
from .search_splits import read_cv, split_rows
from .settings import Evolved, FrontModel, Settings, Units
from .training import TrainingRows

METHODS: dict[str, Callable[[TrainingRows, Settings, np.random.Generator], Evolved]] = {
    "hybrid": fit_default,
    "classic": fit_classic,
    "compact": fit_compact,
}


@dataclass(repr=False, eq=False)
class _Genetic(ELMBase):
    n_hidden: int | None = None
    _: KW_ONLY
    method: str = "hybrid"
    activation: ActivationName = "p"
    p: float | None = None
    C: Penalty = "auto"
    loss: str | LossFunction | None = None
    cv: CV = None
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn from the rows of X.

        Parameters
        ----------
        X, y, sample_weight : as for `ELMRegressor.fit`
        groups : array of shape (n_rows,), optional
            Labels of rows that `cv` must hold out together.
        """
        self._forget()
        check_name("method", self.method, METHODS)
        if self.method == "hybrid" and self.loss is not None:
            raise ValueError("loss is for method='classic' or 'compact', not for 'hybrid'")
        if groups is not None and self.cv is None:
            raise ValueError("groups say which rows are held out together, so they need a cv")
        return self._fit(X, y, sample_weight, groups)

    def _arrange(self, given: Problem, ordered: bool, groups: ArrayLike | None) -> TrainingRows:
        cv = read_cv(self.cv)
        if groups is not None or (cv is None and self.cv is not None):
            inputs = self._inputs(counted_rows(given).X)
            return split_rows(self.cv, given, groups, inputs, ordered, not is_regressor(self))
        if cv is not None and self.method == "hybrid":
            raise ValueError("method='hybrid' sets its own number of folds; cv must be a splitter")
        if cv == "loo" and self.method == "compact":
            raise ValueError("method='compact' needs a number of folds or a splitter as cv")
        return super()._arrange(given, ordered, groups)

    def _fit_rows(
        self, rows: TrainingRows, scaling: Scaling, rng: np.random.Generator, started: float
    ) -> None:
        method = METHODS[self.method]
        evolved = method(self._scale(rows, scaling), self._settings(rows, started), rng)
        if evolved.front:
            self._adopt_front(evolved.front, rows, scaling, rng)
        else:
            self._adopt(evolved.learnt, rows, scaling, rng)
        if evolved.shares:
            self.shares_ = evolved.shares
        self.history_ = evolved.history
        self.history_.attrs["labels"] = {"best": evolved.search_loss}

    def _settings(self, rows: TrainingRows, started: float) -> Settings:
        if self.n_hidden is not None:
            check_integer("n_hidden", self.n_hidden, 1)
        check_integer("refine_steps", self.refine_steps, 0)
        if self.time_limit is not None:
            check_number("time_limit", self.time_limit, 0, np.inf, "()")
        _, Y, weights, _ = rows.whole
        loss = self.loss
        if loss is not None:
            is_flat = is_regressor(self) and self.target_ndim_ == 1
            loss = read_loss(loss, self.classes_ if rows.classes else None, is_flat)
        return Settings(
            self.n_hidden,
            self.activation,
            self.p,
            self._fixed_C(),
            self.refine_steps,
            self.time_limit,
            make_plan(vars(self)),
            started,
            loss,
            read_cv(self.cv),
            Units(Y, Unscaling.learn(Y, weights)) if is_regressor(self) else None,
        )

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
        self.__dict__.update(vars(table.model[0]))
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
        The neurons of the classic network; the most in a compact one, or in each of a hybrid's.
    method : {"hybrid", "classic", "compact"}, default="hybrid"
        "classic" evolves the input weights of one network. "hybrid" predicts best: it blends
        several kinds of hidden layer. "compact" evolves which inputs and how many neurons.
    loss : {"rmse", "mae", "mape"} or callable, optional
        What the classic or compact search minimises; by default the RMSE. A function is called as
        `loss(y, prediction)`, in the targets' units.
    cv : int, "loo", splitter or iterable of (train, test), optional
        Makes the classic search score held-out rows. A number or "loo" keeps repeated inputs
        together, and in time order holds out runs of rows. A splitter sees the rows as given.
        The other methods make their folds of a splitter's test sets; "compact" takes a number too.
    algorithm : name or callable, optional
        The optimiser, as for `evolve`. By default "ga", or "nsga2" for "compact".
    algorithm_settings : dict, optional
        The optimiser's own settings, such as `{"inertia": 0.6}` for "pso".
    encoding, selection, crossover, mutation : optional
        As for `make_toolbox`.
    crossover_rate, mutation_rate, death_rate, tournament_size : optional
        As for `make_toolbox`. A setting that the optimiser or operator has no use for is refused.
    cxpb, mutpb, elitism, population_size, generations, evaluations : optional
        As for `evolve`.
    refine_steps : int, default=120
        How long gradients refine the hybrid's small networks, which 0 leaves out, and compact ones.
    time_limit : float, optional
        The seconds that `fit` may take. A fit that this cuts short depends on the machine's speed.
    verbose : bool, default=False
        Whether to show a progress bar.
    activation, p, C, ordered, random_state, tau
        As for `ELMRegressor`.

    Attributes
    ----------
    history_ : DataFrame
        The log of the search, which `plot_convergence` draws.
    shares_ : dict
        For "hybrid", each member's part in the blend.
    front_ : DataFrame
        For "compact", the models that no other beats in size and held-out loss: the counts
        `inputs` and `neurons`, the `loss`, and the fitted `model`.
    support_ : array of bool
        For "compact", which columns of X the model uses.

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
    n_hidden, method, activation, p, C, cv, algorithm, algorithm_settings, encoding
        As for `GAELMRegressor`.
    selection, crossover, mutation, crossover_rate, mutation_rate, death_rate, tournament_size
        As for `GAELMRegressor`.
    cxpb, mutpb, elitism, population_size, generations, evaluations
        As for `GAELMRegressor`.
    refine_steps, time_limit, ordered, verbose, random_state
        As for `GAELMRegressor`.
    loss : {"error", "log_loss", "rmse", "mae"} or callable, optional
        By default the RMSE of class codes for "classic", and the log loss for "compact". A function
        is called with the true and the predicted labels.
    class_weight : dict or "balanced", optional
        As for `ELMClassifier`.
    """

    class_weight: ClassWeight = None
