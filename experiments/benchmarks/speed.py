"""Evaluations per second over whole GA runs, beside expert NumPy, pymoo, DEAP and IntelELM."""

import argparse
import json
import subprocess
import timeit
import tracemalloc
from functools import partial
from typing import NamedTuple

import numpy as np
import peers
from deap import algorithms
from expert import BLOCK_VALUES, run_numpy
from joblib import cpu_count
from threadpoolctl import threadpool_limits

import ga_elm

GENERATIONS = 100  # Ours speed up as relatives come to share neurons, so these runs are whole.
DEAP_LOOP_TARGET = 0.7  # Of evolve's rate, on all shapes but the smallest.


class Case(NamedTuple):
    """A peer's rate is constant, so it runs fewer generations. With 0 it scores one population."""

    shape: tuple[int, int, int]  # Rows, features, neurons.
    repeats: int
    numpy_generations: int
    other_generations: int
    numpy_target: int
    pymoo_target: int


CASES = (
    Case((300, 6, 16), 3, 100, 30, numpy_target=8, pymoo_target=25),
    Case((1_000, 8, 32), 3, 50, 10, numpy_target=8, pymoo_target=25),
    Case((8_000, 16, 64), 2, 4, 1, numpy_target=8, pymoo_target=25),
    Case((50_000, 32, 128), 1, 1, 0, numpy_target=10, pymoo_target=40),
)
COUNTS = sorted({1, min(2, cpu_count()), cpu_count()})


def run_evolve(X, y, neurons, generations, **activation):
    toolbox = ga_elm.make_toolbox(ga_elm.ELMFitness(X, y, neurons, **activation))
    return ga_elm.evolve(toolbox, peers.POPULATION, generations, random_state=0).evaluations


def run_ea_simple(X, y, neurons, generations):
    toolbox = ga_elm.make_toolbox(ga_elm.ELMFitness(X, y, neurons))
    population = toolbox.population(n=peers.POPULATION)
    _, log = algorithms.eaSimple(population, toolbox, 0.9, 1.0, generations, verbose=False)
    return sum(log.select("nevals"))


def matrix_product_rate():
    A = np.random.default_rng(0).random((3072, 3072), dtype=np.float32)
    seconds = []
    for count in COUNTS:
        with threadpool_limits(count):
            seconds += timeit.repeat(lambda: A @ A, number=1, repeat=3)
    return 2 * len(A) ** 3 / min(seconds)


def working_memory(rows, neurons, population):
    """Peak MB while scoring a population, beyond the data, the weights and the cache."""
    fitness = ga_elm.ELMFitness(*peers.make_data(rows, 8), neurons)
    Ws = np.random.default_rng(0).uniform(-1, 1, (population, *fitness.shape))
    tracemalloc.start()
    fitness.many(Ws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def our_rate(run, shape, generations=GENERATIONS, repeats=1):
    """With the default count of threads."""
    return peers.best_rate(run, shape, generations, repeats, ga_elm.threads, COUNTS[-1:])


def compare(case, peak, intelelm):
    job = {"shape": case.shape, "repeats": case.repeats, "counts": COUNTS}
    experts = [partial(run_numpy, block_values=values) for values in BLOCK_VALUES]
    job["generations"] = case.numpy_generations
    rates = {"NumPy": max(peers.best_rate(expert, **job) for expert in experts)}
    job["generations"] = case.other_generations
    rates["pymoo"] = peers.best_rate(peers.run_pymoo, **job)
    rates["DEAP"] = peers.best_rate(peers.run_deap, **job)
    if intelelm:
        job["generations"] = max(1, case.other_generations)
        output = subprocess.check_output([intelelm, peers.__file__, json.dumps(job)])
        rates["IntelELM"] = float(output.split()[-1])
    evolve = our_rate(run_evolve, case.shape, repeats=case.repeats)
    ea_simple = our_rate(run_ea_simple, case.shape, repeats=case.repeats)

    n, d, h = case.shape
    share = evolve * (2 * n * (d + 1) * h + n * h**2) / peak
    print(f"\n{n:,} × {d} × {h}")
    print(f"  evolve   {evolve:10,.1f} per second, worth {share:.0%} of the matrix-product rate")
    target = "" if case is CASES[0] else f" (target {DEAP_LOOP_TARGET:.0%})"
    print(f"  eaSimple {ea_simple:10,.1f} per second, {ea_simple / evolve:.0%} of evolve{target}")
    targets = {"NumPy": case.numpy_target, "pymoo": case.pymoo_target}
    for name, rate in rates.items():
        target = f" (target {targets[name]})" if name in targets else ""
        print(f"  {name:9}{rate:10,.1f} per second; evolve is {evolve / rate:.1f}×{target}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intelelm", metavar="PYTHON", help="a Python that has IntelELM installed")
    intelelm = parser.parse_args().intelelm
    peak = matrix_product_rate()
    print(f"float32 matrix products: {peak / 1e9:.0f} GFLOP/s")
    for case in CASES:
        compare(case, peak, intelelm)

    print("\nActivations at 8,000 × 16 × 64, over 10 generations")
    others = [{"activation": name} for name in ("sigmoid", "tanh", "relu")]
    for activation in [{"p": 5}, {"p": 2}, {"p": 2.3}, *others]:
        rate = our_rate(partial(run_evolve, **activation), (8_000, 16, 64), generations=10)
        print(f"  {activation}: {rate:,.0f} per second")
    print("\nWorking memory, beside the cache")
    for case in (10_000, 64, 10), (1_000_000, 64, 10), (10_000, 64, 1_000):
        print("  {:,} rows, {} neurons, population {:,}:".format(*case), end=" ")
        print(f"{working_memory(*case):.1f} MB")


if __name__ == "__main__":
    main()
