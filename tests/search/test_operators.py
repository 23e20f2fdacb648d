import random
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from deap import tools
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp, kstest

import ga_elm
from ga_elm import OPERATORS, Codec, make_toolbox
from ga_elm.search.operators.catalogue import ARRAY_SELECTIONS, ARRAY_VARIATIONS


@pytest.fixture(autouse=True)
def seed():
    random.seed(0)


def scored(*losses):
    population = [Codec(1).encode([0]) for _ in losses]
    for index, (individual, loss) in enumerate(zip(population, losses, strict=True)):
        individual.fitness.values, individual.number = (loss,), index
    return population


def shares(name, *losses):
    select, population = make_toolbox(sum, shape=1, selection=name).select, scored(*losses)
    counts = Counter(select(population, 1)[0].number for _ in range(10_000))
    return [counts[index] / 10_000 for index in range(len(losses))]


@pytest.mark.parametrize("name", sorted(set(OPERATORS["selection"]) - {"random"}))
@pytest.mark.parametrize("losses", [(0.1, 0.9), (-0.9, -0.1), (0, 1), (0.1, np.inf)])
def test_selection_favours_the_lower_loss(name, losses):
    assert shares(name, *losses)[0] > 0.6


@pytest.mark.parametrize("name", OPERATORS["selection"])
@pytest.mark.parametrize("loss", [0.5, 0, np.inf])
def test_ties_are_picked_uniformly(name, loss):
    assert shares(name, *[loss] * 4) == pytest.approx([0.25] * 4, abs=0.02)
    assert len(make_toolbox(sum, shape=1, selection=name).select(scored(*[loss] * 4), 3)) == 3


@pytest.mark.parametrize("name", ["roulette", "sus"])
def test_the_wheel_is_proportional_to_the_inverse_loss(name):
    assert shares(name, 1, 1, 0.99) == pytest.approx([1 / 3] * 3, abs=0.02)
    assert shares(name, 1, 3, np.nan) == pytest.approx([0.75, 0.25, 0], abs=0.02)


@given(st.integers(1, 100), st.integers(0, 99), st.integers(0, 150))
def test_death_list(n, percent, k):
    population = random.sample(scored(*range(n)), n)
    survivors = n - percent * n // 100
    chosen = [one.number for one in ga_elm.selDeathList(population, k, percent / 100)]
    assert len(chosen) == k
    assert set(chosen) == set(range(min(k, survivors)))
    if k != n:
        assert chosen[:survivors] == list(range(min(k, survivors)))


@pytest.mark.parametrize(
    "name", sorted(set(OPERATORS["crossover"]) - {"best_neurons", "sbx", "blend"})
)
def test_blind_crossover_loses_no_gene(name):
    toolbox = make_toolbox(sum, shape=(20, 3), bits=7, crossover=name)
    first, second = toolbox.mate(*(toolbox.encode(np.full((20, 3), end)) for end in (-1, 1)))
    assert (np.add(first, second) == 1).all()
    assert any(first) == (name != "none")


@given(st.integers(2, 32), st.integers(1, 40))
def test_per_gene_crossover_cuts_once_inside_each_gene(bits, genes):
    child, _ = ga_elm.cxPerGene([0] * bits * genes, [1] * bits * genes, 1, bits)
    child = np.reshape(child, (genes, bits))
    assert (np.diff(child) >= 0).all()
    assert (child[:, -1] - child[:, 0] == 1).all()


def test_per_gene_operators_keep_their_rates_and_spread_evenly():
    codec = Codec(40_000, bits=5)
    zeros, ones = (codec.encode(np.full(40_000, end)) for end in (-1, 1))
    tails = np.reshape(ga_elm.cxPerGene(zeros, ones, 0.4)[0], (-1, 5)).sum(axis=1)
    assert np.bincount(tails.astype(int)) / 40_000 == pytest.approx([0.6] + [0.1] * 4, abs=0.01)
    for rate in 0, 0.25, 1:
        flips = np.reshape(ga_elm.mutPerGene(codec.encode(-np.ones(40_000)), rate)[0], (-1, 5))
        assert flips.sum(axis=1).max() == (rate > 0)
        assert flips.mean(axis=0) == pytest.approx([rate / 5] * 5, abs=0.01)


def test_neuron_operators_act_on_whole_neurons():
    codec = Codec((30, 4))
    child, _ = ga_elm.cxNeuron(codec.encode(-np.ones((30, 4))), codec.encode(np.ones((30, 4))))
    assert {tuple(row) for row in codec.decode(child)} == {(-1,) * 4, (1,) * 4}
    for redraw in 0, 1:
        (mutant,) = ga_elm.mutNeuron(codec.encode(np.zeros((30, 4))), redraw)
        assert (abs(codec.decode(mutant)) > 1e-4).any(axis=1).sum() == 1


def test_best_neurons_keeps_parents_neurons_and_beats_them(fitness):
    toolbox = make_toolbox(fitness, crossover="best_neurons", crossover_rate=0)
    gains = []
    for _ in range(20):
        parents = toolbox.population(n=2)
        child, _ = toolbox.mate(*map(toolbox.clone, parents))
        pool = {tuple(row) for parent in parents for row in toolbox.decode(parent)}
        assert {tuple(row) for row in toolbox.decode(child)} <= pool
        gains.append(min(map(toolbox.evaluate, parents))[0] - toolbox.evaluate(child)[0])
    assert np.median(gains) > 0


def real_children(name, count=20_000, **settings):
    """The genes of the children of −0.1 and 0.1, far from the bounds."""
    toolbox = make_toolbox(sum, shape=count, encoding="real", bounds=(-9, 9), crossover=name)
    parents = (toolbox.encode(np.full(count, value)) for value in (-0.1, 0.1))
    return np.array(toolbox.mate(*parents, **settings))


def real_steps(name, count=20_000, **settings):
    """The steps of mutated genes, as shares of their range."""
    toolbox = make_toolbox(sum, shape=count, encoding="real", mutation=name, mutation_rate=1)
    return np.array(toolbox.mutate(toolbox.encode(np.zeros(count)), **settings)[0]) / 2


@pytest.mark.parametrize("name", sorted(set(OPERATORS["crossover"]) - {"best_neurons"}))
def test_real_crossover_keeps_the_parents_mean(name):
    np.testing.assert_allclose(real_children(name, 50).sum(axis=0), 0, atol=1e-15)


def test_sbx_and_polynomial_mutation_draw_as_deaps_do():
    theirs = tools.cxSimulatedBinary([-0.1] * 20_000, [0.1] * 20_000, eta=3)
    ours = real_children("sbx", indpb=1, eta=3)
    assert ks_2samp(np.abs(ours[0]), np.abs(theirs[0])).pvalue > 0.01
    (theirs,) = tools.mutPolynomialBounded([0.0] * 20_000, 20, -1, 1, indpb=1)
    assert ks_2samp(real_steps("polynomial"), np.array(theirs) / 2).pvalue > 0.01


def test_the_other_real_operators_draw_as_they_say():
    assert kstest(real_children("blend")[0], "uniform", (-0.2, 0.4)).pvalue > 0.01
    assert kstest(real_steps("gaussian", sigma=0.05), "norm", (0, 0.05)).pvalue > 0.01
    assert kstest(-np.log2(np.abs(real_steps("per_gene"))), "uniform", (1, 16)).pvalue > 0.01
    for rate in 0, 0.02, 0.4:
        crossed = real_children("per_gene", indpb=rate)[0] != -0.1
        assert crossed.mean() == pytest.approx(rate, abs=0.01)


@pytest.mark.parametrize("function", [tools.cxOnePoint, tools.cxTwoPoint])
def test_the_array_form_of_a_point_crossover_cuts_as_deap_does(function):
    first, second = np.zeros((10_000, 5), np.uint8), np.ones((10_000, 5), np.uint8)
    ARRAY_VARIATIONS[function](first, second, Codec(5, bits=1), 0)
    ours = Counter(map(tuple, first.tolist()))
    theirs = Counter(tuple(function([0] * 5, [1] * 5)[0]) for _ in range(10_000))
    assert ours == pytest.approx(theirs, abs=200)


def test_the_array_form_of_a_tournament_picks_as_deap_does():
    ours = np.bincount(ARRAY_SELECTIONS[tools.selTournament](np.arange(4.0), 10_000, 0, 3))
    theirs = np.bincount([one.number for one in tools.selTournament(scored(0, 1, 2, 3), 10_000, 3)])
    assert ours == pytest.approx(theirs, abs=200)


def test_the_adaptive_mutation_changes_more_genes_when_the_run_is_stuck():
    def changed(generation):
        run = SimpleNamespace(generation=generation, last_improved=10)
        mutants = [ga_elm.mutAdaptive(Codec(100).encode(-np.ones(100)), run)[0] for _ in range(500)]
        return np.sum(mutants) / 500

    assert [changed(10), changed(30), changed(9999)] == pytest.approx([1, 5, 50], rel=0.15)
