"""The GA-ELM: an ELM found by `make_toolbox` and `evolve`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..data.scaling import Ranking
from ..network.network import Member, Network
from ..network.problem import Problem
from ..objectives.weights import ELMFitness
from ..runtime.checks import check_integer, check_name
from ..search.evolve import evolve
from ..search.run import Run
from ..search.toolbox import Operator, make_toolbox
from .base import Classifier, ELMBase, Regressor
from .hybrid import fit_hybrid

_CALIBRATION_ROWS = 1000


class _Genetic(ELMBase):
    method: str
    refine_steps: int
    verbose: bool

    def _learn(self, problem: Problem) -> Member:
        learn = check_name(
            "method", self.method, {"hybrid": self._hybrid, "classic": self._classic}
        )
        member, run = learn(problem, self._generator())
        self.history_ = run.history
        return member

    def _given(self, *names: str) -> dict[str, Any]:
        """The named parameters that are set. The others take the defaults of what receives them."""
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def _search(self, rng: np.random.Generator) -> dict[str, Any]:
        given = self._given("population_size", "generations")
        return given | {"random_state": rng, "progress": self.verbose}

    def _classic(self, problem: Problem, rng: np.random.Generator) -> tuple[Member, Run]:
        network, run = self._evolve_weights(problem, rng)
        unseen = np.full_like(problem.Y, np.nan)
        if isinstance(self, Classifier) and len(unseen) > 1:
            # W has seen every row, so calibration needs searches that each leave some out.
            folds = rng.permutation(len(unseen)) % 3
            for held in (folds == fold for fold in np.unique(folds)):
                if np.isfinite(unseen[:, 0]).sum() < _CALIBRATION_ROWS:
                    pilot, _ = self._evolve_weights(problem.take(~held), rng)
                    unseen[held] = pilot.predict(problem.X[held])
        return Member(network, unseen), run

    def _evolve_weights(self, problem: Problem, rng: np.random.Generator) -> tuple[Network, Run]:
        settings = self._given("n_hidden", "activation", "p")
        settings |= {"C": C} if (C := self._fixed_C()) else {}
        settings |= {"sample_weight": problem.weights} if (problem.weights != 1).any() else {}
        fitness = ELMFitness(problem.X, problem.Y, intercept=True, tau=problem.tau, **settings)
        toolbox = make_toolbox(fitness, **self._given("selection", "crossover", "mutation"))
        run = evolve(toolbox, **self._search(rng))
        return fitness.network(run.weights), run

    def _hybrid(self, problem: Problem, rng: np.random.Generator) -> tuple[Member, Run]:
        check_integer("refine_steps", self.refine_steps, 0)
        self.ranking_ = Ranking.learn(problem.X, problem.weights)
        member, run, linear_share = fit_hybrid(
            problem,
            self.ranking_.apply(problem.X),
            self._given("n_hidden", "activation", "p") | {"C": self._fixed_C()},
            self._given("selection", "crossover", "mutation"),
            self._search(rng),
            self.refine_steps,
        )
        # The more linear the data proved, the further the model may follow their trend.
        for name in {"scaling_", "target_scaling_"} & vars(self).keys():
            setattr(self, name, getattr(self, name)._replace(margin=1 + 9 * linear_share**2))
        return member, run


class GAELMRegressor(_Genetic, Regressor):
    """An ELM for regression, evolved by a genetic algorithm.

    Parameters
    ----------
    method : {"hybrid", "classic"}
        "classic" evolves the bits of W on the training RMSE. "hybrid" predicts better: it evolves
        the recipe of a wide layer, and small refined networks, and blends them with a linear part.
    n_hidden : the neurons of the classic network, or of the wide layer
    selection, crossover, mutation : names or functions, as for `make_toolbox`
    population_size, generations : the size of the search
    refine_steps : gradient steps in each mutation of the small networks; 0 leaves them out
    verbose : whether to show a progress bar

    None stands for the method's default. The other parameters are `ELMRegressor`'s.

    Attributes
    ----------
    history_ : the log of the search, which `plot_convergence` draws
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        method: str = "hybrid",
        activation: str | Callable[..., Any] = "p",
        p: float | None = None,
        C: float | str = "auto",
        tau: float = 0.5,
        selection: Operator | None = None,
        crossover: Operator | None = None,
        mutation: Operator | None = None,
        population_size: int | None = None,
        generations: int | None = None,
        refine_steps: int = 120,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


class GAELMClassifier(_Genetic, Classifier):
    """An ELM for classification, evolved by a genetic algorithm.

    The parameters are `GAELMRegressor`'s, with `class_weight` for `tau`.
    """

    def __init__(
        self,
        n_hidden: int | None = None,
        *,
        method: str = "hybrid",
        activation: str | Callable[..., Any] = "p",
        p: float | None = None,
        C: float | str = "auto",
        class_weight: Any = None,
        selection: Operator | None = None,
        crossover: Operator | None = None,
        mutation: Operator | None = None,
        population_size: int | None = None,
        generations: int | None = None,
        refine_steps: int = 120,
        verbose: bool = False,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())
