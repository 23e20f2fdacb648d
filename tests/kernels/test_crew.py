import copy
import pickle
import time
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest

import ga_elm
from ga_elm.kernels.activations import compile_activation
from ga_elm.kernels.crew import LARGEST_SIZE, Crew, work_through
from ga_elm.kernels.rows import Rows
from ga_elm.kernels.scoring import TrainingJob


def small_fitness(rng, cv=None):
    X = rng.normal(size=(300, 6))
    return ga_elm.ELMFitness(X, X[:, 0] ** 2, 16, cv=cv)


@pytest.mark.parametrize("workers", [1, 2, 5])
@pytest.mark.parametrize("neurons", [3, LARGEST_SIZE - 1])
def test_a_crew_gives_the_digits_of_one_thread_stack_after_stack(workers, neurons):
    rng = np.random.default_rng(workers)
    rows = Rows.pack(rng.normal(size=(100, 4)), rng.normal(size=(100, 1))).single_precision()
    settings = compile_activation("p", 5.0, np.float32), 1, 0.5
    Ws = rng.uniform(-1, 1, (500, neurons, 5))
    expected = work_through(TrainingJob(rows, Ws, *settings), workers=1)
    crew = Crew(TrainingJob(rows, np.zeros((128, neurons, 5)), *settings))
    for number in range(100):
        picks = rng.integers(len(Ws), size=rng.integers(1, 129))
        np.testing.assert_array_equal(crew.run(Ws[picks], workers), expected[:, picks])
        if number % 20 == 0:
            time.sleep(0.005)  # The helpers fall asleep.
    assert not wait(crew._helpers, timeout=60).not_done


@pytest.mark.parametrize("cv", [None, "loo", 5])
def test_a_fitness_with_a_crew_can_be_shared_and_copied(cv):
    rng = np.random.default_rng(0)
    fitness = small_fitness(rng, cv)
    stacks = rng.uniform(-1, 1, (12, 150, *fitness.shape))
    alone = [[fitness(W) for W in Ws] for Ws in stacks]
    with ThreadPoolExecutor(3) as pool:
        assert [losses.tolist() for losses in pool.map(fitness.many, stacks)] == alone
    for other in pickle.loads(pickle.dumps(fitness)), copy.deepcopy(fitness):
        assert other.many(stacks[0]).tolist() == alone[0]


def test_work_that_an_interrupted_call_left_never_reaches_the_next(monkeypatch):
    rng = np.random.default_rng(0)
    fitness = small_fitness(rng)
    first, second = rng.uniform(-1, 1, (2, 100, *fitness.shape))
    expected = fitness.many(second)
    (crew,) = fitness._score._crews._idle.values()

    def interrupted(*_):
        crew._counters[:] = len(first), 0
        raise KeyboardInterrupt

    wait(crew._helpers)
    monkeypatch.setattr(crew, "_own_worker", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fitness.many(first)
    assert (fitness.many(second) == expected).all()


def test_a_limit_of_one_thread_holds_while_helpers_are_still_awake():
    fitness = small_fitness(np.random.default_rng(0))
    Ws = np.random.default_rng(1).uniform(-1, 1, (100, *fitness.shape))
    for count in 2, 1:
        with ga_elm.threads(count):
            fitness.many(Ws)
    assert [len(crew._helpers) for crew in fitness._score._crews._idle.values()] == [1, 0]
