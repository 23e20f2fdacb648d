"""Runs the model comparison: models × repeats."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

import pandas as pd
from sklearn.base import BaseEstimator

from ...data.dataset import Source, load_dataset
from ...runtime.checks import check_integer, check_number
from ...runtime.files import PathLike
from ..fitting import is_ordered
from ..running import Store, Task, check_jobs, file_name, run_tasks
from ..running.cluster import ClientOrAddress
from ..scores import CLASSIFICATION_METRICS, REGRESSION_METRICS
from .fit import Split, fit_and_score
from .models import standard_models
from .results import Comparison

_VERSION = 1


def compare_models(
    data: Source,
    models: Mapping[str, BaseEstimator] | None = None,
    *,
    repeats: int = 5,
    test_size: float = 0.2,
    ordered: bool | None = None,
    seed: int = 0,
    tau: float = 0.5,
    out: PathLike | None = None,
    jobs: int = 1,
    client: "ClientOrAddress | None" = None,
    progress: bool = False,
) -> Comparison:
    """Fit and score each model on the same splits, scaled on their training rows.

    Parameters
    ----------
    data : anything that `load_dataset` takes
    models : dict of scikit-learn estimators by name, optional
        By default, `standard_models`.
    repeats : int
        The number of splits.
    test_size : float
        The share of rows held out.
    ordered : bool, optional
        Whether those are the last rows, so that repeats vary the models' seeds alone.
        By default they are if a date column is in order.
    seed : int
    tau : float
        Passed to `standard_models`.
    out : path, optional
        A folder that stores each fit as it ends. A second call then does only what is missing.
    jobs : int
        Local processes, or -1 for one per core.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import ga_elm
    >>> from sklearn.dummy import DummyRegressor
    >>> models = {"mean": DummyRegressor(), "ELM": ga_elm.ELMRegressor()}
    >>> ga_elm.compare_models("diabetes", models).means.rmse.idxmin()
    'ELM'
    """
    check_integer("repeats", repeats, 1)
    check_integer("seed", seed, 0)
    check_number("test_size", test_size, 0, 1, "()")
    check_number("tau", tau, 0, 1, "()")
    check_jobs(jobs)
    dataset = load_dataset(data)
    ordered = is_ordered(dataset, ordered)
    if tau != 0.5 and (models is not None or dataset.is_classification):
        raise ValueError("tau is used only by the standard models for regression")
    if models is None:
        models = standard_models(dataset.is_classification, tau)
    if not models:
        raise ValueError("a comparison needs at least one model")

    tasks = []
    for repeat in range(repeats):
        split = Split(dataset, test_size, ordered, seed + repeat)
        for name, model in models.items():
            # Not by position, so that the same models in another order find their own fits.
            folder = file_name(sorted(map(str, models)).index(str(name)), str(name))
            labels = {"model": str(name), "repeat": repeat}
            tasks.append(Task(f"{folder}/{repeat}", labels, partial(fit_and_score, model, split)))
    run = partial(run_tasks, tasks, jobs=jobs, client=client, progress=progress)
    if out is None:
        records = run()
    else:
        identities = {
            str(name): [type(model), model.get_params()] for name, model in models.items()
        }
        store = Store(Path(out), "comparison", _VERSION)
        with store.locked():
            design = {
                "protocol": {"test_size": test_size, "ordered": ordered, "seed": int(seed)},
                "data": store.fingerprints("data", {dataset.name: dataset}),
                "models": store.fingerprints("models", identities),
            }
            store.adopt(design)
            records = run(store)

    metrics = CLASSIFICATION_METRICS if dataset.is_classification else REGRESSION_METRICS
    numbers = [*metrics, "fit_seconds", "neurons"]
    table = pd.DataFrame(records, columns=["model", "repeat", *numbers, "error", "period_losses"])
    period_losses = table.pop("period_losses")
    scores = table.astype(dict.fromkeys(numbers, float))
    return Comparison(dataset, scores, test_size, ordered, period_losses)
