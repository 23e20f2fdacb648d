import itertools
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from deap import tools
from scipy.spatial.distance import pdist

import ga_elm
from ga_elm import OPERATORS, evolve, make_toolbox
from ga_elm.search.operators.catalogue import operator_names

NAMES = [
    (encoding, kind, name)
    for encoding in ("binary", "real")
    for kind in OPERATORS
    for name in operator_names(kind, encoding)
]


def trace(run):
    return run.history.drop(columns="elapsed").to_dict("list"), run.best


@pytest.mark.parametrize(("encoding", "kind", "name"), NAMES)
def test_every_operator_improves_an_odd_population_within_budget(fitness, encoding, kind, name):
    toolbox = make_toolbox(fitness, encoding=encoding, **{kind: name})
    run = evolve(toolbox, 11, evaluations=300, random_state=0)
    assert run.history.nevals.sum() == run.evaluations <= 300
    assert run.history["min"].is_monotonic_decreasing
    assert fitness(run.weights) == run.loss < run.logbook[0]["min"]
    assert len(run.population) == 11


@pytest.mark.parametrize("encoding", ["binary", "real"])
@pytest.mark.parametrize("kind", OPERATORS)
def test_different_operators_give_different_runs(fitness, encoding, kind):
    names = operator_names(kind, encoding)
    toolboxes = [make_toolbox(fitness, encoding=encoding, **{kind: name}) for name in names]
    runs = [evolve(toolbox, 10, 5, random_state=0) for toolbox in toolboxes]
    assert len({tuple(run.logbook.select("avg")) for run in runs}) == len(runs)


def test_the_best_ever_seen_comes_back_without_elitism(fitness):
    toolbox = make_toolbox(fitness, mutation="flip_bit", mutation_rate=0.5)
    run = evolve(toolbox, 10, 30, elitism=0, random_state=0)
    assert fitness(run.weights) == run.loss == run.history["min"].min() < run.logbook[-1]["min"]


def test_nevals_counts_real_evaluations_including_an_operators_own():
    calls = []

    def choosy(individual, toolbox):
        return (min([individual, toolbox.individual()], key=toolbox.evaluate),)

    for mutation in "per_gene", choosy:
        calls.clear()
        toolbox = make_toolbox(lambda x: calls.append(1) or x @ x, shape=4, mutation=mutation)
        assert 195 <= evolve(toolbox, 10, evaluations=205).evaluations == len(calls) <= 206


def test_each_limit_stops_the_run(toolbox):
    def stopped(**limit):
        run = evolve(toolbox, 10, random_state=0, **limit)
        assert run.stop_reason == next(iter(limit))
        return run

    full = stopped(generations=20)
    assert full.logbook.select("gen") == list(range(21))
    assert stopped(evaluations=137).evaluations == 137
    assert stopped(seconds=0.05).logbook[-2]["elapsed"] < 0.05
    assert stopped(target=full.loss).loss == full.loss
    assert stopped(stagnation=3).history.best.tail(4).nunique() == 1
    assert stopped(callbacks=[lambda run: run.generation == 4]).generation == 4


def test_a_run_that_can_make_nothing_new_ends(fitness):
    toolbox = make_toolbox(fitness, crossover="none", mutation="none")
    assert evolve(toolbox, 4, evaluations=100).stop_reason == "converged"


def test_the_log_describes_the_population(toolbox, capsys):
    run = evolve(toolbox, 9, 3, random_state=0, progress=True)
    losses = [one.fitness.values[0] for one in run.population]
    found = [run.logbook[-1][name] for name in ("min", "avg", "std", "diversity")]
    diversity = pdist(np.array(run.population), "hamming").mean()
    assert found == pytest.approx([min(losses), np.mean(losses), np.std(losses), diversity])
    assert "3/3" in capsys.readouterr().err


def test_validation_rows_are_logged_and_steer_nothing(toolbox, fitness, data):
    X, y = data[0][:30] + 0.1, data[1][:30]
    run = evolve(toolbox, 10, 10, validation=(X, y), random_state=0)
    expected = np.sqrt(np.mean((fitness.network(run.weights).predict(X) - y) ** 2))
    assert run.logbook[-1]["validation"] == pytest.approx(expected)
    assert run.best == evolve(toolbox, 10, 10, validation=(X, -y), random_state=0).best


def test_nan_never_wins():
    values = itertools.cycle([np.nan, 0.5, 0.1, -np.inf])
    assert evolve(make_toolbox(lambda x: next(values), shape=2), 4, 3).loss == 0.1
    with pytest.raises(ValueError, match="NaN"):
        evolve(make_toolbox(lambda x: np.nan, shape=2))


def test_a_seed_fixes_the_run_and_leaves_the_callers_generators_alone():
    def noisy(x):
        return x @ x + random.random() + np.random.random()

    def mutate(individual):
        individual[np.random.randint(len(individual))] ^= 1
        return (individual,)

    toolbox = make_toolbox(noisy, shape=3, crossover=tools.cxTwoPoint, mutation=mutate)
    traces = []
    for outer in 1, 2:
        random.seed(outer)
        np.random.seed(outer)
        expected = np.random.RandomState(outer)
        np.testing.assert_equal(np.random.randn(outer), expected.randn(outer))
        traces.append(trace(evolve(toolbox, 10, 5, random_state=0)))
        assert random.random() == random.Random(outer).random()
        assert np.random.randn() == expected.randn()
    assert traces[0] == traces[1] != trace(evolve(toolbox, 10, 5, random_state=1))


def test_concurrent_runs_equal_serial_ones(fitness):
    toolbox = make_toolbox(fitness, crossover="best_neurons", selection="tournament")

    def run(seed):
        return trace(evolve(toolbox, 10, evaluations=1000, random_state=seed))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(8))) == list(map(run, range(8)))


def test_deaps_roulette_is_refused_even_when_decorated(toolbox):
    toolbox.register("select", tools.selRoulette)
    toolbox.decorate("select", lambda select: lambda *arguments: select(*arguments))
    with pytest.raises(ValueError, match="selInverseRoulette"):
        evolve(toolbox)


@pytest.mark.parametrize(
    "bad",
    [{"population_size": 1}, {"elitism": 50}, {"cxpb": 2}, {"evaluations": 5}, {"seconds": -1}],
)
def test_bad_settings_are_named(toolbox, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        evolve(toolbox, **bad)


def test_logs_load_as_saved(toolbox, tmp_path):
    run, path = evolve(toolbox, 6, 4), tmp_path / "log.csv"
    ga_elm.save_log(run, path)
    assert ga_elm.load_log(path) == run.logbook
    path.write_text(path.read_text()[:-9])
    with pytest.raises(ValueError, match="cut short"):
        ga_elm.load_log(path)
