"""Operator studies: variants × data sets × repeats."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import joblib
from filelock import FileLock, Timeout
from tqdm import tqdm

from ...data.dataset import Dataset, load_dataset
from ...runtime.checks import check_integer
from ...runtime.files import PathLike
from ...runtime.fingerprint import fingerprint
from ..runner import run_trials
from .results import Study
from .store import Store
from .trial import Protocol, Trial
from .variants import Settings, describe, label_variants


def run_study(
    datasets: Any,
    variants: Mapping[str, Settings] | Iterable[Settings],
    out: PathLike,
    *,
    repeats: int = 20,
    evaluations: int | None = None,
    seconds: float | None = None,
    test_size: float = 0.2,
    ordered: bool = False,
    seed: int = 0,
    jobs: int = 1,
    client: Any = None,
    progress: bool = False,
    report: bool = True,
    **shared: Any,
) -> Study:
    """Run each variant on each data set, beside random search and a plain ELM, and report.

    Runs are stored in the folder `out` as they finish, and a second call does what is missing.

    Parameters
    ----------
    datasets : anything that `load_dataset` takes, a list of such, or a dict of them by name
    variants : dicts of settings, in a list (see `grid`) or in a dict by label
        Settings are those of `ELMFitness` and `make_toolbox`, and `population_size`, `cxpb`,
        `mutpb` and `elitism`. Keyword arguments give settings that all variants share.
    evaluations, seconds : each run's budget; by default 5,000 evaluations
    test_size, ordered : the share of rows held out, and whether they are the last ones
    jobs : local processes, or -1 for one per core
    client : a Dask client, or a scheduler's address
    report : whether to write runs.csv and report.html, as `Study.report` does
    """
    check_integer("repeats", repeats, 1)
    check_integer("seed", seed, 0)
    check_integer("jobs", jobs := joblib.cpu_count() if jobs == -1 else jobs, 1)
    if evaluations is None and seconds is None:
        evaluations = 5000
    protocol = Protocol(evaluations, seconds, test_size, ordered, seed)
    sets, variants = _load_all(datasets), label_variants(variants, shared)
    trials = [
        Trial(dataset, label, settings, repeat, protocol)
        for repeat in range(repeats)
        for dataset in sets
        for label, settings in variants.items()
    ]
    for trial in trials[: len(variants)]:
        trial.check()
    varied = dict.fromkeys(name for settings in variants.values() for name in settings)
    columns = {
        label: {name: describe(s, name) for name in ("selection", "crossover", "mutation", *varied)}
        for label, s in variants.items()
    }
    design = {
        "protocol": asdict(protocol),
        "datasets": {data.name: fingerprint(data) for data in sets},
        "variants": {
            label: {"settings": columns[label], "fingerprint": fingerprint(settings)}
            for label, settings in variants.items()
        },
    }

    store = Store(Path(out))
    store.folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(store.folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"another study is running in {out}; wait, or choose another folder"
        ) from None
    with lock:
        store.start(design)
        done = store.finished()
        missing = [t for t in trials if (t.dataset.name, t.variant, t.repeat) not in done]
        results = run_trials(missing, jobs, client)
        counts = {"total": len(trials), "initial": len(trials) - len(missing), "unit": "run"}
        for trial, outcome in tqdm(results, disable=not progress, **counts):
            scores, log = ({"error": outcome}, None) if isinstance(outcome, str) else outcome
            key = {"dataset": trial.dataset.name, "variant": trial.variant, "repeat": trial.repeat}
            store.add(key | columns[trial.variant] | scores, log)
        study = Study(out)
        if report:
            study.report()
    return study


def _load_all(datasets: Any) -> list[Dataset]:
    if isinstance(datasets, Mapping):
        sets = [load_dataset(source, name=str(name)) for name, source in datasets.items()]
    else:
        sets = [*map(load_dataset, datasets if isinstance(datasets, list) else [datasets])]
    names = [data.name for data in sets]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"a study needs data sets with different names, got {names}")
    return sets
