"""The kernel ELM as an estimator. The method is in `network.kernel` and `kernel_search`."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..data.scaling import Ranking
from ..network.features import Features
from ..network.problem import LEAST_SQUARES
from ..network.steps import Step
from ..runtime.checks import check_integer
from ..runtime.types import RandomState
from ..search.settings import Algorithm
from .base import ELMBase, Penalty
from .classification import Classifier, ClassWeight
from .kernel_search import SEARCH_LOSS, KernelRequest, find_kernel
from .regression import Regressor
from .ridge import clearly_better, fit_line
from .training import Learnt, TrainingRows, balancing_step

_SEARCH_SETTINGS = ("algorithm", "population_size", "generations")
# Fewer rows may show no more than a trend. "auto" then takes the linear kernel if it will do.
_FEW_ROWS = 30


@dataclass(repr=False, eq=False)
class _Kernel(ELMBase):
    n_hidden: int | None = None
    _: KW_ONLY
    kernel: str = "auto"
    C: Penalty = "auto"
    algorithm: Algorithm | None = None
    population_size: int | None = None
    generations: int | None = None
    ordered: bool | None = None
    random_state: RandomState = None

    def _learn(self, rows: TrainingRows, rng: np.random.Generator) -> Learnt:
        if self.n_hidden is not None:
            check_integer("n_hidden", self.n_hidden, 1)
        features = Features.of(rows.pooled.X, rows.inputs)
        ranking = Ranking.learn(rows.pooled.X, rows.pooled.weights, features.numbers)
        features = features.with_ranks()
        rows = rows.with_features(ranking.apply(rows.pooled.X), features.inputs)
        given = {name: getattr(self, name) for name in _SEARCH_SETTINGS}
        search = {name: value for name, value in given.items() if value is not None}
        request = KernelRequest(self.kernel, self._fixed_C(), self.n_hidden, search)
        found = find_kernel(rows, features, request, rng)

        self.history_ = found.run.history
        self.history_.attrs["labels"] = {"best": SEARCH_LOSS}
        steps: tuple[Step, ...] = (found.step,)
        unseen = found.unseen
        if len(unseen) < _FEW_ROWS and self.kernel == "auto" and request.C is None:
            stretch = features.unit_indicators(rows.pooled.X, np.flatnonzero(~features.is_rank))
            line, line_unseen = fit_line(rows, stretch, None)
            if np.isfinite(line_unseen).all() and not clearly_better(unseen, line_unseen, rows):
                steps = (stretch, line)
                unseen = line_unseen
        if rows.whole.tau != LEAST_SQUARES:
            steps = (*steps, balancing_step(steps, rows.whole))
        return Learnt((ranking, *steps), unseen)


@dataclass(repr=False, eq=False, kw_only=True)
class KernelELMRegressor(_Kernel, Regressor):
    """A kernel ELM for regression, with a relevance for each input.

    It is exact up to 3,200 rows. Beyond, it is reduced, and learns from at most 120,000 rows. Its
    neurons are centred on training rows, so the model holds their scaled inputs.

    Parameters
    ----------
    n_hidden : int, optional
        The most centres. With more rows than that, the network is a reduced one of this size.
    kernel : {"auto", "rbf", "matern", "laplace"}, default="auto"
        exp(−r²), (1 + 2r) exp(−2r) or exp(−r) of the distance r. "auto" lets the search choose,
        and below 30 rows takes the linear kernel unless another is clearly better.
    C : positive float, inf or "auto", default="auto"
        A larger C regularises less.
    algorithm, population_size, generations : optional
        The search that tunes the kernel on held-out rows, as for `evolve`: by default a GA of 10
        individuals and 3 generations.
    ordered, random_state, tau
        As for `ELMRegressor`.

    Attributes
    ----------
    history_ : DataFrame
        The log of the search, which `plot_convergence` draws.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from ga_elm import KernelELMRegressor
    >>> X, y = make_friedman1(400, random_state=0)
    >>> model = KernelELMRegressor(random_state=0).fit(X[:200], y[:200])
    >>> model.score(X[200:], y[200:]) > 0.98
    True
    """

    tau: float = LEAST_SQUARES


@dataclass(repr=False, eq=False, kw_only=True)
class KernelELMClassifier(_Kernel, Classifier):
    """A kernel ELM for classification, with calibrated probabilities.

    Parameters
    ----------
    n_hidden, kernel, C, algorithm, population_size, generations, ordered, random_state
        As for `KernelELMRegressor`.
    class_weight : dict or "balanced", optional
        As for `ELMClassifier`.
    """

    class_weight: ClassWeight = None
