"""Kills an evolution, a study and a model save at random moments, and checks what is left.

`python tests/faults.py 100` does so a hundred times in all. The test suite does a few.
"""

import multiprocessing
import random
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import ga_elm

X = np.random.default_rng(0).normal(size=(200, 3))
y = X[:, 0] * X[:, 1]


def evolution(folder):
    toolbox = ga_elm.make_toolbox(ga_elm.ELMFitness(X, y, 8))
    run = ga_elm.evolve(toolbox, 20, 600, random_state=0, checkpoint=folder / "run.npz")
    return run.history.drop(columns="elapsed").to_csv(), run.best


def study(folder):
    settings = {"repeats": 8, "evaluations": 300, "n_hidden": 8, "report": False}
    return ga_elm.run_study((X, y), [{}], folder, **settings).runs.drop(columns="seconds").to_csv()


def model_save(folder):
    path = folder / "model.npz"
    model = (
        ga_elm.load_model(path) if path.exists() else ga_elm.ELMRegressor(random_state=0).fit(X, y)
    )
    for _ in range(50):
        ga_elm.save_model(model, path)
    return model.predict(X).tolist()


JOBS = [evolution, study, model_save]


def _victim(job, folder, started):
    job(folder / "warm-up")  # So that the kill lands in the work, not in imports.
    started.set()
    job(folder / "work")


def survives_kills(job, kills):
    rng, context = random.Random(0), multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch:
        job(Path(scratch, "warm-up"))
        start = time.perf_counter()
        expected = job(Path(scratch, "unbroken"))
        duration, results = time.perf_counter() - start, []
        for kill in range(kills):
            folder, started = Path(scratch, str(kill)), context.Event()
            victim = context.Process(target=_victim, args=(job, folder, started))
            victim.start()
            assert started.wait(300)
            time.sleep(rng.uniform(0, duration))
            victim.kill()
            victim.join()
            results.append(job(folder / "work") == expected)
        return all(results)


if __name__ == "__main__":
    for job in JOBS:
        kills = -(-int(sys.argv[1]) // len(JOBS))
        print(job.__name__, kills, "survived" if survives_kills(job, kills) else "FAILED")
