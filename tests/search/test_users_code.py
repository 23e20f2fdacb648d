"""Users' own individuals, operators and statistics, under `evolve` and under DEAP's loops."""

import array
import random

import numpy as np
import pytest
from deap import algorithms, base, cma, creator, tools

import ga_elm
from ga_elm import evolve, make_toolbox

creator.create("Least", base.Fitness, weights=(-1.0,))
creator.create("Most", base.Fitness, weights=(1.0,))
creator.create("Listed", list, fitness=creator.Least)
creator.create("Maximiser", list, fitness=creator.Most)
creator.create("Arrayed", array.array, typecode="d", fitness=creator.Least)
creator.create("NumPyed", np.ndarray, fitness=creator.Least)

ENCODINGS = pytest.mark.parametrize("encoding", ["binary", "real"])


def sphere(x):
    return np.sum((x - 0.3) ** 2)


def use_class(toolbox, kind):
    toolbox.register("individual", lambda: kind(list(toolbox.codec.random_individual())))


def assert_true_losses(toolbox, individuals):
    assert [one.fitness.values for one in individuals] == list(map(toolbox.evaluate, individuals))


@ENCODINGS
@pytest.mark.parametrize("kind", [creator.Listed, creator.Arrayed, creator.NumPyed])
@pytest.mark.parametrize(
    "operators",
    [{}, {"crossover": "neuron", "mutation": "neuron"}, {"crossover": "best_neurons"}],
)
def test_creators_individuals_work(fitness, encoding, kind, operators):
    toolbox = make_toolbox(fitness, encoding=encoding, **operators)
    use_class(toolbox, kind)
    run = evolve(toolbox, 6, 4, random_state=0)
    by_deap, _ = algorithms.eaSimple(toolbox.population(n=6), toolbox, 0.9, 1, 2, verbose=False)
    assert {type(one) for one in [run.best, *run.population, *by_deap]} == {kind}
    assert_true_losses(toolbox, [run.best, *run.population, *by_deap])
    assert run.loss < run.logbook[0]["best"]


def test_a_fitness_to_maximise_is_refused(toolbox):
    use_class(toolbox, creator.Maximiser)
    with pytest.raises(ValueError, match="must be negative"):
        evolve(toolbox)


@ENCODINGS
def test_operators_may_return_slices_or_individuals_that_live_elsewhere(encoding):
    def halves(one, other):
        cut = random.randrange(len(one))
        return one[:cut] + other[cut:], other[:cut] + one[cut:]

    def toward_best(one, other, run):
        return run.best, run.best

    for crossover in halves, toward_best:
        toolbox = make_toolbox(sphere, shape=4, encoding=encoding, crossover=crossover)
        run = evolve(toolbox, 10, 10, random_state=0)
        assert_true_losses(toolbox, [run.best, *run.population])
        assert run.loss < run.logbook[0]["best"]


def test_an_operator_never_sees_a_stale_fitness():
    verdicts = []

    def look(*individuals):
        for one in individuals:
            is_true = one.fitness.values == (sphere(toolbox.decode(one)),)
            verdicts.append("invalid" if not one.fitness.valid else is_true)

    def mate(one, other):
        look(one, other)
        return ga_elm.cxPerGene(one, other)

    def mutate(one):
        look(one)
        return ga_elm.mutPerGene(one)

    toolbox = make_toolbox(sphere, shape=4, crossover=mate, mutation=mutate)
    evolve(toolbox, 10, 10, cxpb=0.5, random_state=0)
    assert set(verdicts) == {"invalid", True}


@pytest.mark.parametrize(
    ("alias", "operator", "settings", "message"),
    [
        ("mutate", tools.mutUniformInt, {"low": 0, "up": 5, "indpb": 0.5}, "must be 0 or 1"),
        ("mutate", lambda one: (one[1:],), {}, "must have 64 bits, got 63"),
        ("mutate", lambda one: one, {}, "a tuple of one individual"),
        ("mate", lambda one, other: None, {}, "both individuals"),
        ("select", lambda people, k: people[: k // 2], {}, "asked for 50 individuals, got 25"),
        ("select", lambda people, k: people * 2, {}, "got 100"),
        ("population", lambda n: [], {}, "asked for 50 individuals, got 0"),
        ("mutate", tools.mutGaussian, {"mu": 0, "sigma": 1, "indpb": 1}, "encoding='real'"),
        ("mutate", lambda one: tools.mutGaussian(one, 0, 1, 1), {}, "encoding='real'"),
    ],
)
def test_a_faulty_operator_is_named(alias, operator, settings, message):
    toolbox = make_toolbox(sphere, shape=4)
    toolbox.register(alias, operator, **settings)
    with pytest.raises((TypeError, ValueError), match=message):
        evolve(toolbox)


def test_the_wrong_encoding_is_named_under_deaps_loops_too():
    toolbox = make_toolbox(sphere, shape=4, encoding="real")
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    with pytest.raises(ValueError, match="encoding='binary'"):
        toolbox.population(n=4)


def test_deaps_real_operators_work_and_keep_to_the_bounds():
    toolbox = make_toolbox(lambda x: -x.sum(), shape=5, encoding="real")
    toolbox.register("mate", tools.cxBlend, alpha=2)
    toolbox.register("mutate", tools.mutPolynomialBounded, eta=20.5, low=-1, up=1, indpb=0.5)
    run = evolve(toolbox, 20, 30, random_state=0)
    assert np.abs(run.population).max() <= 1
    assert run.loss == pytest.approx(-5, abs=0.01)
    assert toolbox.decode([9, -9, 0, 0, 0]).tolist() == [1, -1, 0, 0, 0]


@pytest.mark.parametrize("kind", [None, creator.Listed])
def test_deaps_cma_strategy_runs_on_the_toolbox(kind):
    np.random.seed(0)
    toolbox = make_toolbox(sphere, shape=(2, 2), encoding="real")
    strategy = cma.Strategy([0.0] * 4, sigma=0.5)
    toolbox.register("generate", strategy.generate, kind or toolbox.individual)
    toolbox.register("update", strategy.update)
    population, _ = algorithms.eaGenerateUpdate(toolbox, 60, verbose=False)
    np.testing.assert_allclose(toolbox.decode(population[0]), 0.3, atol=1e-3)


def test_what_is_attached_to_an_individual_is_inherited_and_resumed(tmp_path):
    def self_adaptive(one):
        one.sigmas = getattr(one, "sigmas", np.ones(4)) * np.exp(np.random.randn(4))
        one[:] = one + one.sigmas * np.random.randn(4)
        return (one,)

    toolbox = make_toolbox(sphere, shape=4, encoding="real", mutation=self_adaptive)
    evolve(toolbox, 8, 5, random_state=0, checkpoint=tmp_path / "run.npz")
    resumed = evolve(toolbox, 8, 10, checkpoint=tmp_path / "run.npz")
    assert resumed.population == evolve(toolbox, 8, 10, random_state=0).population


def test_an_operator_sees_the_run_so_far():
    seen = set()

    def watch(one, run):
        seen.add((run.generation, run.loss))
        return ga_elm.mutPerGene(one)

    toolbox = make_toolbox(sphere, shape=4)
    toolbox.register("mutate", watch)
    run = evolve(toolbox, 6, 4)
    assert sorted(seen) == list(enumerate(run.history.best[:-1]))


def test_whatever_an_operator_scores_is_counted_and_nothing_else(fitness):
    def curious(one, toolbox):
        W = toolbox.decode(one)
        toolbox.objective(W)
        toolbox.objective.many(np.stack([W, W]))
        toolbox.objective.refine(W, 2, (-1, 1))
        toolbox.map(toolbox.evaluate, [one] * 3)
        return (one,)

    toolbox = make_toolbox(fitness, crossover="none", mutation=curious)
    run = evolve(toolbox, 4, 2, callbacks=lambda run: toolbox.evaluate(run.best) and None)
    assert run.logbook.select("nevals") == [4] + [4 * (1 + 2 + 8 + 3)] * 2
    assert toolbox.objective is fitness


def test_a_search_inside_an_operator_is_counted():
    calls = []

    def polish(one, toolbox):
        inner = make_toolbox(toolbox.objective, shape=4)
        for searched in toolbox, inner:
            run = evolve(searched, 4, 1, algorithm="pso", initial=[one])
        return (toolbox.encode(run.weights),)

    toolbox = make_toolbox(lambda x: calls.append(1) or sphere(x), shape=4, mutation=polish)
    assert evolve(toolbox, 4, 2, random_state=0).evaluations == len(calls) > 2 * 4 * 16


def test_a_selection_that_returns_copies_costs_no_evaluations():
    def copies(people, k, toolbox):
        return [toolbox.clone(one) for one in random.choices(people, k=k)]

    toolbox = make_toolbox(sphere, shape=4, selection=copies, crossover="none", mutation="none")
    run = evolve(toolbox, 6, 3)
    assert run.evaluations == 6
    assert_true_losses(toolbox, run.population)


def test_one_run_can_start_from_anothers_population(toolbox):
    swarm = evolve(toolbox, 8, 5, algorithm="pso", random_state=0)
    first = evolve(toolbox, 8, 0, initial=swarm.population, random_state=0)
    assert first.loss == pytest.approx(swarm.logbook[-1]["min"], rel=1e-3)
    assert evolve(toolbox, 8, 0, initial=first.population).population == first.population


@pytest.mark.parametrize("algorithm", ["ga", "de"])
def test_statistics_and_a_hall_of_fame_are_kept(toolbox, algorithm, tmp_path):
    losses = tools.Statistics(lambda one: one.fitness.values)
    stats = tools.MultiStatistics(loss=losses, size=tools.Statistics(len))
    stats.register("min", np.min, axis=0)
    fame = tools.HallOfFame(4)
    options = {"algorithm": algorithm, "stats": stats, "checkpoint": tmp_path / "run.npz"}
    evolve(toolbox, 6, 2, **options)
    run = evolve(toolbox, 6, 5, halloffame=fame, **options)
    assert run.history["loss.min"].equals(run.history["min"])
    assert run.logbook.chapters["size"].select("min") == [len(run.best)] * 6
    assert "size" in str(run.logbook)
    assert (len(fame), fame[0]) == (4, run.best)
    assert_true_losses(toolbox, fame)
