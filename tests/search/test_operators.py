import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ga_elm
from ga_elm import OPERATORS, Codec, make_toolbox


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
