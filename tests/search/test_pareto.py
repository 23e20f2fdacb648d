import itertools

import numpy as np
import pytest
from deap import algorithms, benchmarks, tools
from hypothesis import given
from hypothesis import strategies as st

from ga_elm import evolve, make_toolbox
from ga_elm.search.pareto import front_rows, hypervolume

POINTS = st.lists(st.tuples(*[st.integers(0, 5)] * 3), min_size=1, max_size=12)


def dominates(one, other):
    return one != other and all(a <= b for a, b in zip(one, other, strict=True))


def zdt(function=benchmarks.zdt1, shape=8, **settings):
    return make_toolbox(function, shape=shape, bounds=(0, 1), **{"encoding": "real"} | settings)


def losses(individuals):
    return [one.fitness.values for one in individuals]


@given(POINTS)
def test_front_and_hypervolume_agree_with_brute_force(points):
    expected = {p for p in points if not any(dominates(q, p) for q in points)}
    matrix = np.array(points, float)
    assert sorted(points[row] for row in front_rows(matrix)) == sorted(expected)
    cells = itertools.product(range(4), repeat=3)
    covered = sum((matrix <= cell).all(axis=1).any() for cell in cells)
    assert hypervolume(matrix, np.full(3, 4.0)) == pytest.approx(covered)


def test_nsga2_finds_the_front_of_zdt1():
    toolbox = zdt(crossover="sbx", mutation="polynomial")
    run = evolve(toolbox, 50, 80, algorithm="nsga2", reference_point=(1, 1), random_state=0)
    front = losses(run.front)
    assert front == sorted(front) == [toolbox.evaluate(one) for one in run.front]
    assert not any(dominates(*pair) for pair in itertools.permutations(front, 2))
    assert 0.64 < run.logbook[-1]["hypervolume"] < 2 / 3  # The true front's.
    assert run.logbook[-1]["hypervolume"] == hypervolume(np.array(front), np.ones(2))


@pytest.mark.parametrize(
    "settings",
    [{"encoding": "binary"}, {"selection": "tournament"}, {"selection": tools.selNSGA2}],
)
def test_nsga2_uses_the_toolbox(settings):
    options = {"algorithm": "nsga2", "reference_point": (1, 7), "random_state": 0}
    volumes = evolve(zdt(**settings), 11, 25, **options).history.hypervolume
    assert volumes.iloc[-1] > 1.1 * volumes.iloc[0]
    assert not volumes.equals(evolve(zdt(), 11, 25, **options).history.hypervolume)


def uniformly(problem):
    while True:
        assert len(problem(np.random.rand(problem.dimension))) == 2


@pytest.mark.parametrize("algorithm", ["nsga2", "random", uniformly])
def test_a_front_resumes_exactly(algorithm, tmp_path):
    def run(evaluations, **options):
        options |= {"algorithm": algorithm, "evaluations": evaluations, "random_state": 0}
        done = evolve(zdt(), 10, **options)
        assert done.evaluations == evaluations
        return done.history.drop(columns="elapsed").to_dict(), done.front, losses(done.front)

    run(55, checkpoint=tmp_path / "run.npz")
    assert run(123, checkpoint=tmp_path / "run.npz") == run(123)


def test_a_failure_in_one_loss_keeps_an_individual_off_the_front():
    toolbox = zdt(lambda x: (x[0], np.nan if x[0] < 0.5 else 1 - x[0]))
    run = evolve(toolbox, 12, 10, algorithm="nsga2", random_state=0)
    assert min(losses(run.front))[0] == run.loss >= 0.5


def test_other_optimisers_refuse_several_losses():
    with pytest.raises(ValueError, match="algorithm='nsga2'"):
        evolve(zdt())


def test_deaps_own_loop_takes_several_losses():
    toolbox = zdt(selection=tools.selNSGA2)
    fame = tools.ParetoFront()
    population = toolbox.population(n=8)
    algorithms.eaMuPlusLambda(population, toolbox, 8, 8, 0.5, 0.5, 3, None, fame, False)
    assert losses(fame) == [pytest.approx(benchmarks.zdt1(one)) for one in fame]
