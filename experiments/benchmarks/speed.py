"""Evaluations per second over whole GA runs, beside pymoo, DEAP and IntelELM."""

import argparse
import json
import subprocess
import timeit
import tracemalloc
from functools import partial

import numpy as np
import peers
from deap import algorithms
from joblib import cpu_count
from threadpoolctl import threadpool_limits

import ga_elm

# (rows, features, neurons): our generations, the peers' generations, repeats
SHAPES = {
    (300, 6, 16): (100, 100, 3),
    (1_000, 8, 32): (100, 50, 3),
    (8_000, 16, 64): (20, 4, 2),
    (50_000, 32, 128): (5, 1, 1),
}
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
            seconds += timeit.repeat(lambda: A @ A, number=1, repeat=4)
    return 2 * len(A) ** 3 / min(seconds)


def working_memory(rows, neurons, population):
    """Peak MB while scoring a population, beyond the data and the weights."""
    fitness = ga_elm.ELMFitness(*peers.make_data(rows, 8), neurons)
    Ws = np.random.default_rng(0).uniform(-1, 1, (population, *fitness.shape))
    tracemalloc.start()
    fitness.many(Ws)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--intelelm", metavar="PYTHON", help="a Python that has IntelELM installed")
    intelelm = parser.parse_args().intelelm
    ours = partial(peers.best_rate, limit=ga_elm.threads, counts=COUNTS)
    peak = matrix_product_rate()
    print(f"float32 matrix products: {peak / 1e9:.0f} GFLOP/s")
    for shape, (generations, theirs, repeats) in SHAPES.items():
        job = {"shape": shape, "generations": theirs, "repeats": repeats, "counts": COUNTS}
        rates = {
            "pymoo": peers.best_rate(peers.run_pymoo, **job),
            "DEAP": peers.best_rate(peers.run_deap, **job),
        }
        if intelelm:
            output = subprocess.check_output([intelelm, peers.__file__, json.dumps(job)])
            rates["IntelELM"] = float(output.split()[-1])
        fastest = max(rates.values())
        rates["evolve"] = ours(run_evolve, shape, generations, repeats)
        rates["eaSimple"] = ours(run_ea_simple, shape, generations, repeats)
        n, d, h = shape
        share = rates["evolve"] * (2 * n * (d + 1) * h + n * h**2) / peak
        print(f"\n{n:,} × {d} × {h}: {share:.0%} of the matrix-product rate")
        for name, rate in rates.items():
            print(f"  {name:9}{rate:10,.1f} per second {rate / fastest:6.1f}× the fastest peer")

    print("\nActivations at 8,000 × 16 × 64")
    others = [{"activation": name} for name in ("sigmoid", "tanh", "relu")]
    for activation in [{"p": 5}, {"p": 2}, {"p": 2.3}, *others]:
        rate = ours(partial(run_evolve, **activation), (8_000, 16, 64), 10, 1)
        print(f"  {activation}: {rate:,.0f} per second")
    print("\nWorking memory")
    for case in (10_000, 64, 10), (1_000_000, 64, 10), (10_000, 64, 1_000):
        print("  {:,} rows, {} neurons, population {:,}:".format(*case), end=" ")
        print(f"{working_memory(*case):.1f} MB")


if __name__ == "__main__":
    main()
