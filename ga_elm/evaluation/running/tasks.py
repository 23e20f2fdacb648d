"""The one loop that runs tasks, whoever does the work."""

import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

import joblib
import pandas as pd
from tqdm import tqdm

from ...runtime.checks import check_integer
from ...runtime.files import Document
from ...runtime.threads import threads
from .cluster import ClientOrAddress, Cluster, dask_cluster
from .copies import pack
from .processes import Processes
from .store import Store

_SECONDS_BETWEEN_CHECKS = 1


class Outcome(NamedTuple):
    """What a task gives back: values that JSON can hold, and perhaps the log of a search."""

    scores: Document
    log: pd.DataFrame | None = None


@dataclass(frozen=True)
class Task:
    """A piece of work, whose record holds its `labels` and then its scores or its "error"."""

    name: str  # A relative path without a suffix, under which it is stored.
    labels: Document
    work: Callable[[], Outcome]


def check_jobs(jobs: int) -> int:
    """The number of processes, where -1 stands for one per core."""
    if jobs == -1:
        return int(joblib.cpu_count())
    check_integer("jobs", jobs, 1)
    return jobs


def run_tasks(
    tasks: Sequence[Task],
    store: Store | None = None,
    *,
    jobs: int = 1,
    client: "ClientOrAddress | None" = None,
    progress: bool = False,
) -> list[Document]:
    """Return each task's record, running those that `store` lacks or that failed before.

    A task that raises, or that takes its process down, gets a record with the cause.
    """
    records = {}
    if store is not None:
        stored = store.records()
        records = {name: record for name, record in stored.items() if "error" not in record}
    missing = [task for task in tasks if task.name not in records]
    bar = tqdm(
        total=len(tasks), initial=len(tasks) - len(missing), unit="run", disable=not progress
    )
    with bar, closing(_outcomes(missing, check_jobs(jobs), client)) as outcomes:
        for task, outcome in outcomes:
            records[task.name] = task.labels | outcome.scores
            if store is not None:
                store.add(task.name, records[task.name], outcome.log)
            bar.update()
    return [records[task.name] for task in tasks]


def _outcomes(
    tasks: list[Task], jobs: int, client: "ClientOrAddress | None"
) -> Generator[tuple[Task, Outcome], None, None]:
    if not tasks:
        return
    if client is not None:
        with dask_cluster(client) as cluster:
            yield from _share_out(tasks, cluster)
    elif jobs > 1:
        with closing(Processes[Outcome](jobs)) as processes:
            yield from _share_out(tasks, processes)
    else:
        for task in tasks:
            yield task, _attempt(task.work)


def _share_out(
    tasks: list[Task], workers: Cluster | Processes[Outcome]
) -> Iterator[tuple[Task, Outcome]]:
    """Keep the workers busy, and yield each task as it ends."""
    waiting = deque(tasks)
    running: dict[Future[Outcome], Task] = {}
    try:
        while waiting or running:
            while waiting and len(running) < workers.capacity:
                task = waiting.popleft()
                try:
                    packed = pack(task.work)
                except (TypeError, pickle.PicklingError) as error:
                    yield task, _failure(error)
                    continue
                running[workers.submit(_unpack_and_attempt, packed)] = task
            finished = wait(running, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED).done
            if not finished:
                workers.check()
            for future in sorted(finished, key=Future.cancelled):  # Results before bad news.
                workers.release(future)
                crash = future.exception()
                yield running.pop(future), _failure(crash) if crash else future.result()
    finally:
        for future in running:
            future.cancel()


def _unpack_and_attempt(packed: bytes) -> Outcome:
    with threads(1):  # The other cores have workers of their own.
        return _attempt(pickle.loads(packed))


def _attempt(work: Callable[[], Outcome]) -> Outcome:
    try:
        return work()
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> Outcome:
    cause = f"{type(error).__name__}: {error}"
    return Outcome({"error": " ".join(cause.split())})
