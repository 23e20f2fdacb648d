"""Runs a study: variants × data sets × repeats."""

from collections.abc import Mapping, Sequence

from ...runtime.checks import check_integer, check_number
from ...runtime.files import Document, PathLike
from ..running import Store, check_jobs, run_tasks
from ..running.cluster import ClientOrAddress
from .plan import make_plan
from .problems import Sources, load_sources
from .results import Study
from .stored import read_design, read_records, study_store
from .trial import Protocol
from .variants import Variants

_DEFAULT_EVALUATIONS = 5000  # A hundred generations of the default population.


def run_study(
    datasets: Sources,
    variants: Variants,
    out: PathLike,
    *,
    repeats: int = 20,
    evaluations: int | None = None,
    seconds: float | None = None,
    test_size: float = 0.2,
    ordered: bool | None = None,
    seed: int = 0,
    reference_point: Sequence[float] | None = None,
    jobs: int = 1,
    client: "ClientOrAddress | None" = None,
    progress: bool = False,
    report: bool = True,
    **shared: object,
) -> Study:
    """Run each variant on each data set or function, beside the baselines, and report.

    Runs are stored as they finish, and a second call does only what is missing.

    Parameters
    ----------
    datasets : a table or a function, a list of either, or a dict of either by name
        A table is anything that `load_dataset` takes. A function is anything that `make_toolbox`
        takes, or the name of a `ShiftedFunction`.
    variants : dicts of settings, in a list (see `grid`) or in a dict by label
        Settings are those of `ELMFitness`, of `make_toolbox` and of the optimiser, and `algorithm`,
        `population_size`, `callbacks` and `genes`. One that the variant does not use is refused.
    out : path
        The study's folder.
    repeats : int
    evaluations : int, optional
        Each run's budget. It is 5,000 if `seconds` is not given either.
    seconds : float, optional
        Each run's budget of time.
    test_size : float
        The share of rows held out.
    ordered : bool, optional
        Whether those are the last rows. By default they are if a date column is in order, and a
        stored study keeps its own choice.
    seed : int
    reference_point : list of float, optional
        For a function with several losses: the point from which every hypervolume is measured.
        By default it lies just beyond the worst losses of some random points.
    jobs : int
        Local processes, or -1 for one per core.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address.
    progress : bool
        Whether to show a progress bar.
    report : bool
        Whether to write runs.csv and report.html, as `Study.report` does.
    **shared
        Settings for every variant that uses them, such as a function's `shape` and `bounds`.

    Returns
    -------
    Study

    Examples
    --------
    >>> import tempfile
    >>> import ga_elm
    >>> variants = ga_elm.grid(algorithm=["ga", "cma_es"])
    >>> with tempfile.TemporaryDirectory() as out:
    ...     study = ga_elm.run_study("sphere", variants, out, repeats=8, report=False)
    >>> study.verdict()
    "cma_es wins on sphere: its loss is significantly below all others'."
    """
    check_integer("repeats", repeats, 1)
    check_integer("seed", seed, 0)
    check_number("test_size", test_size, 0, 1, "()")
    check_jobs(jobs)
    if evaluations is not None:
        check_integer("evaluations", evaluations, 1)
        evaluations = int(evaluations)  # JSON takes no NumPy integer.
    elif seconds is None:
        evaluations = _DEFAULT_EVALUATIONS
    protocol = Protocol(evaluations, seconds, test_size, ordered, int(seed))
    point = None if reference_point is None else [float(loss) for loss in reference_point]
    variants = variants if isinstance(variants, Mapping) else list(variants)

    store = study_store(out)
    stored = read_design(store) if store.design_path.exists() else None
    plan = make_plan(load_sources(datasets, shared), variants, shared, protocol, point, stored)
    plan.check()
    with store.locked():
        if not store.design_path.exists():
            store.adopt(plan.design())
        design = read_design(store)
        store.check_same(plan.design_as_stored(design), design)
        _set_aside_incomparable(store, design, repeats)
        run_tasks(plan.tasks(design, repeats), store, jobs=jobs, client=client, progress=progress)
        study = Study(out)
        if report:
            study.report()
    return study


def _set_aside_incomparable(store: Store, design: Document, repeats: int) -> None:
    """Runs that were scored on another loss kept no weights, so they have to be done again."""
    for name, record in read_records(store, design).items():
        loss = design["scoring"][record["dataset"]]["loss"]
        if record.get("scored_on", loss) != loss and record["repeat"] < repeats:
            store.set_aside(name)
