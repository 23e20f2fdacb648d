import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ga_elm
from ga_elm.kernels import relatives
from ga_elm.kernels.activations import compile_activation
from ga_elm.kernels.design import gram_matrix
from ga_elm.kernels.rows import Rows


def generations(rng, count, population, shape):
    """Children take each neuron from one of two parents, and a few of their weights change."""
    Ws = rng.uniform(-1, 1, (population, *shape)).astype(np.float32)
    for _ in range(count):
        yield Ws
        mothers, fathers = Ws[rng.integers(population // 2, size=(2, population))]
        Ws = np.where(rng.random((population, shape[0], 1)) < 0.2, fathers, mothers)
        Ws[rng.random(Ws.shape) < 0.02] *= -1


@pytest.mark.parametrize("seed", range(8))
def test_sharing_changes_no_digit_of_a_gram_matrix(seed):
    rng = np.random.default_rng(seed)
    n, d, neurons, outputs, workers = map(int, rng.integers(1, [1500, 6, 90, 4, 5]))
    first_neuron = seed % 2
    weights = rng.random(n) if seed % 4 > 1 else None
    rows = Rows.pack(rng.normal(size=(n, d)), rng.normal(size=(n, outputs)), weights)
    rows = rows.single_precision()
    activation = compile_activation("p" if seed < 4 else "sigmoid", 5.0, np.float32)
    cache = relatives.GramCache(rows, neurons, first_neuron)
    size = first_neuron + neurons + outputs
    for Ws in generations(rng, 7, 13, (neurons, d + 1)):  # More than the cache holds.
        for W, found in zip(Ws, cache.grams(Ws, activation, workers, 2), strict=True):
            expected = gram_matrix(rows, W, activation, first_neuron)
            np.testing.assert_array_equal(found[:size, :size], np.tril(expected[:size, :size]))


def test_a_fitness_does_not_depend_on_what_was_scored_before_or_beside_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 5))
    fitness = ga_elm.ELMFitness(X, X[:, 0] ** 2, 48)
    stacks = list(generations(rng, 4, 70, fitness.shape))
    alone = [[fitness(W) for W in Ws] for Ws in stacks]
    for count in 1, 3:
        with ga_elm.threads(count):
            assert [fitness.many(Ws).tolist() for Ws in stacks] == alone
    assert fitness._score._cache._stored == 2 * 3 * 70  # All but the unrelated first generation.
    with ThreadPoolExecutor(3) as pool:
        assert [losses.tolist() for losses in pool.map(fitness.many, stacks)] == alone
    assert pickle.loads(pickle.dumps(fitness)).many(stacks[0]).tolist() == alone[0]


def test_an_interrupted_call_leaves_nothing_wrong_behind(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 5))
    fitness = ga_elm.ELMFitness(X, X[:, 0] ** 2, 48)
    *_, parents, children = generations(rng, 4, 20, fitness.shape)
    expected = fitness.many(parents)

    def interrupted(cache, digests, grams):
        cache._grams[:] = 0
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(relatives.GramCache, "_store", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fitness.many(children)
    assert fitness._score._cache._stored == 0
    assert (fitness.many(parents) == expected).all()


@pytest.mark.parametrize("neurons", [1, 128, 400, 3000])
def test_the_cache_keeps_to_its_memory(neurons):
    cache = relatives.GramCache(Rows.pack(np.ones((2, 1)), np.ones((2, 1))), neurons, 0)
    assert cache._grams.nbytes <= relatives.CACHE_BYTES
