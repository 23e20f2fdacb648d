"""What every optimiser promises, outside ones included."""

import contextlib
import pickle
import random

import numpy as np
import pytest
from deap import tools
from scipy.optimize import differential_evolution, minimize

import ga_elm
from ga_elm import evolve, make_toolbox
from ga_elm.objectives.functions import ShiftedFunction
from ga_elm.search.optimisers.base import Optimiser
from ga_elm.search.settings import ALGORITHMS, algorithm_settings

LOWER = np.array([-5.0, 0.0, 10.0, 2.0])
UPPER = np.array([5.0, 1.0, 30.0, 2.0])
OPTIMUM = np.array([3.0, 0.2, 35.0, 2.0])  # Beyond one bound.


def scipy_de(problem, popsize=3):
    bounds = list(zip(problem.lower, problem.upper, strict=True))
    differential_evolution(problem, bounds, popsize=popsize, tol=0, rng=problem.seed)


def in_batches(problem):
    while True:
        problem.many(np.random.uniform(problem.lower - 1, problem.upper, (7, problem.dimension)))


class HillClimb(Optimiser):
    def __init__(self, search, *, sigma=0.1):
        super().__init__(search)
        self.state = {"sigma": np.array(sigma)}

    def ask(self, run, rng):
        steps = rng.normal(size=run.members.genes.shape) * self.search.codec.ranges
        return run.members.genes + self.state["sigma"] * steps

    def tell(self, run, scored, rng):
        self.state["sigma"] = 0.9 * self.state["sigma"]
        return run.members.improved_by(scored)


everything = pytest.mark.parametrize("algorithm", [*ALGORITHMS, scipy_de, in_batches, HillClimb])


def distance(x):
    return np.sum((x - OPTIMUM) ** 2)


def boxed(objective=distance, **settings):
    return make_toolbox(objective, shape=4, bounds=(LOWER, UPPER), **settings)


def trace(run):
    return run.history.drop(columns="elapsed").to_dict("list"), run.best, run.population


@everything
def test_the_budget_the_bounds_and_the_best_are_exact(algorithm):
    seen = []

    def objective(x):
        seen.append(x.copy())
        return distance(x)

    toolbox = boxed(objective)
    run = evolve(toolbox, 10, algorithm=algorithm, evaluations=237, random_state=0)
    assert run.evaluations == run.history.nevals.sum() == len(seen) == 237
    assert run.stop_reason == "evaluations"
    assert np.array_equal(seen, np.clip(seen, LOWER, UPPER))
    assert run.loss == min(map(distance, seen)) == distance(run.weights) < run.logbook[0]["best"]
    for individual in run.best, *run.population:
        assert individual.fitness.values == toolbox.evaluate(individual)


@everything
def test_each_limit_stops_the_run(algorithm):
    def stopped(**limit):
        run = evolve(boxed(), 8, algorithm=algorithm, random_state=0, **limit)
        assert run.stop_reason == next(iter(limit))
        return run

    assert stopped(generations=5).logbook.select("gen") == list(range(6))
    assert stopped(target=40).loss <= 40
    assert stopped(stagnation=2).history.best.tail(3).nunique() == 1
    assert stopped(seconds=0).generation == 0
    assert stopped(callbacks=lambda run: run.generation == 3).generation == 3


@everything
@pytest.mark.parametrize("encoding", ["binary", "real"])
def test_an_interrupted_run_resumes_exactly(algorithm, encoding, tmp_path):
    calls = []

    def objective(x):
        calls.append(1)
        if len(calls) == 105:
            raise KeyboardInterrupt
        return distance(x)

    def run(**options):
        fame = tools.HallOfFame(3)
        toolbox = boxed(objective, encoding=encoding)
        options |= {"algorithm": algorithm, "halloffame": fame, "random_state": 4}
        return trace(evolve(toolbox, 10, 16, **options)), list(fame)

    with pytest.raises(ga_elm.Interrupted):
        run(checkpoint=tmp_path / "run.npz")
    resumed = run(checkpoint=tmp_path / "run.npz")
    assert len(calls) < resumed[0][0]["evaluations"][-1] + 20
    assert resumed == run()


@everything
def test_a_run_with_a_raised_budget_equals_an_unbroken_one(algorithm, tmp_path):
    options = {"algorithm": algorithm, "random_state": 1}
    evolve(boxed(), 10, evaluations=95, checkpoint=tmp_path / "run.npz", **options)
    restarts = algorithm in ("gwo", "woa", "ssa")
    with pytest.warns(match="starts again") if restarts else contextlib.nullcontext():
        resumed = evolve(boxed(), 10, evaluations=205, checkpoint=tmp_path / "run.npz", **options)
    assert trace(resumed) == trace(evolve(boxed(), 10, evaluations=205, **options))


@everything
def test_an_unseeded_run_follows_pythons_generator(algorithm):
    def run(seed):
        random.seed(seed)
        return trace(evolve(boxed(), 6, 3, algorithm=algorithm))

    assert run(0) == run(0) != run(1)


@everything
def test_a_given_start_is_never_lost(algorithm):
    start = np.clip(OPTIMUM, LOWER, UPPER)
    run = evolve(boxed(), 6, 2, algorithm=algorithm, initial=[start], random_state=0)
    assert run.logbook[0]["best"] == pytest.approx(25)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_failures_and_plateaus_do_no_harm(algorithm):
    for objective in (lambda x: distance(x) if x[0] < 1 else np.nan), (lambda x: 1.0):
        run = evolve(boxed(objective), 12, 30, algorithm=algorithm, random_state=0)
        assert run.loss == objective(run.weights)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_smallest_search_runs(algorithm):
    size = ALGORITHMS[algorithm].least_population
    run = evolve(make_toolbox(sum, shape=1), size, 20, algorithm=algorithm, random_state=0)
    assert len(run.population) == size
    with pytest.raises(ValueError, match="population_size"):
        evolve(boxed(), size - 1, algorithm=algorithm)


def test_all_start_from_the_same_weights_and_score_them_at_once():
    class Batched:
        def __call__(self, x):
            raise AssertionError

        def many(self, points):
            batches.append(points)
            return points.sum(axis=1)

    batches = []
    for algorithm in ALGORITHMS:
        for encoding in "binary", "real":
            evolve(boxed(Batched(), encoding=encoding), 8, 0, algorithm=algorithm, random_state=5)
    assert len(batches) == 2 * len(ALGORITHMS)
    assert np.ptp(batches, axis=0).max() < 20 / 2**15


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_each_setting_matters_and_is_checked(algorithm):
    def run(**settings):
        toolbox = make_toolbox(ShiftedFunction("rosenbrock", 5))
        return trace(evolve(toolbox, 40, 12, algorithm=algorithm, random_state=0, **settings))

    for name, default in algorithm_settings(algorithm).items():
        other = {"diagonal": True, "elitism": 0, "leaders": 0.3}.get(name, (default or 0) / 4)
        assert run(**{name: other}) != run()
        with pytest.raises(ValueError, match=name):
            run(**{name: -1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"algorithm": "pos"}, "unknown algorithm 'pos'; choose from ga, de, pso"),
        ({"algorithm": "pso", "cxpb": 0.5}, "cxpb is not used .* its settings are inertia"),
        ({"inertia": 0.5}, "inertia is not used by the algorithm 'ga'"),
        ({"algorithm": scipy_de, "pop_size": 3}, "its settings are popsize"),
        ({"mutation_rate": 0.5}, "a setting of make_toolbox"),
        ({"algorithm": lambda problem: None}, "without calling"),
        ({"algorithm": lambda problem: problem([1, 2])}, "rows of 4 numbers"),
        ({"initial": [np.zeros(3)]}, r"initial\[0\] must have shape"),
        ({"initial": [LOWER, OPTIMUM]}, r"initial\[1\] holds 35, which is outside the bounds"),
        ({"initial": [LOWER] * 5, "population_size": 4}, "initial has 5"),
        ({"reference_point": (1, 1)}, "reference_point"),
    ],
)
def test_bad_choices_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        evolve(boxed(), **options)


@pytest.mark.parametrize(
    ("algorithm", "share"),
    [("de", 1e-4), ("pso", 1e-4), ("cma_es", 1e-9), ("gwo", 0.1), ("woa", 0.8), ("ssa", 0.8)],
)
def test_a_shifted_sphere_is_solved_better_than_by_chance(algorithm, share):
    def median(algorithm):
        toolboxes = [make_toolbox(ShiftedFunction("sphere", seed=seed)) for seed in range(5)]
        options = {"algorithm": algorithm, "evaluations": 4000, "random_state": 0}
        return np.median([evolve(toolbox, **options).loss for toolbox in toolboxes])

    assert median(algorithm) < share * median("random")


@pytest.mark.parametrize(
    ("name", "diagonal"), [("rosenbrock", False), ("schwefel_1_2", False), ("ellipsoid", True)]
)
def test_cma_es_learns_the_shape_of_a_valley(name, diagonal):
    """pycma needs about 6,500 evaluations for Rosenbrock's, if it misses the local minimum."""
    toolboxes = [make_toolbox(ShiftedFunction(name, 10, seed=seed)) for seed in range(3)]
    options = {"algorithm": "cma_es", "diagonal": diagonal, "target": 1e-8, "random_state": 0}
    runs = [evolve(toolbox, evaluations=6500, **options) for toolbox in toolboxes]
    assert np.median([run.loss for run in runs]) <= 1e-8


def test_a_decorated_evaluate_reaches_every_optimiser():
    toolbox = boxed()
    toolbox.decorate("evaluate", lambda evaluate: lambda one: (evaluate(one)[0] + 1000,))
    for algorithm in "ga", "pso", scipy_de:
        run = evolve(toolbox, 6, 2, algorithm=algorithm)
        assert run.loss == distance(run.weights) + 1000


class TestOutside:
    def test_one_that_converges_ends_the_run_with_all_counted(self):
        results = []

        def simplex(problem):
            results.append(minimize(problem, problem.initial[0], method="Nelder-Mead"))

        run = evolve(boxed(), algorithm=simplex, evaluations=10_000, random_state=0)
        assert (run.stop_reason, run.evaluations) == ("converged", results[0].nfev)
        assert run.loss == results[0].fun

    def test_one_that_swallows_errors_is_still_stopped(self):
        def stubborn(problem):
            for _ in range(500):
                with contextlib.suppress(BaseException):
                    problem(problem.lower)

        assert evolve(boxed(), algorithm=stubborn, evaluations=60).evaluations == 60

    def test_one_that_cannot_repeat_itself_is_not_resumed(self, tmp_path):
        def unseeded(problem):
            while True:
                problem(np.random.default_rng().random(4))

        evolve(boxed(), 5, 2, algorithm=unseeded, checkpoint=tmp_path / "run.npz")
        with pytest.raises(ValueError, match="did not repeat"):
            evolve(boxed(), 5, 4, algorithm=unseeded, checkpoint=tmp_path / "run.npz")

    def test_the_problem_stays_in_its_process(self):
        with pytest.raises(TypeError, match=r"problem\.many"):
            evolve(boxed(), algorithm=pickle.dumps)

    def test_pymoo(self, fitness):
        pytest.importorskip("pymoo")
        from pymoo.algorithms.soo.nonconvex.de import DE
        from pymoo.core.problem import Problem
        from pymoo.optimize import minimize

        def pymoo_de(problem):
            class Wrapped(Problem):
                def _evaluate(self, X, out):
                    out["F"] = problem.many(X)

            wrapped = Wrapped(problem.dimension, xl=problem.lower, xu=problem.upper)
            minimize(wrapped, DE(20), seed=problem.seed)

        run = evolve(make_toolbox(fitness), 20, algorithm=pymoo_de, evaluations=210)
        assert run.history.nevals.tolist() == [20] * 10 + [10]
        assert run.loss == fitness(run.weights) < run.logbook[0]["best"]
