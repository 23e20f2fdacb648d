"""Runs trials here, in local processes or on a Dask cluster, through one loop."""

import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from typing import Any

import loky

from .cluster import connect, give_dask_its_own_generator
from .study.trial import Outcome, Trial

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def run_trials(
    trials: Sequence[Trial], jobs: int, client: Any
) -> Iterator[tuple[Trial, Outcome | str]]:
    """Yield each trial as it ends, with its outcome or the cause of its failure."""
    if client is None and jobs == 1:
        yield from ((trial, _attempt(trial, None)) for trial in trials)
        return
    with ExitStack() as stack:

        def new_process() -> Executor:
            # A pool of one, so that a crash takes no other run with it. The timeout ends the
            # worker if this process is killed.
            executor = loky.ProcessPoolExecutor(1, timeout=10, env=_ONE_THREAD)
            stack.callback(executor.shutdown, kill_workers=True)
            return executor

        if client is None:
            free = [new_process() for _ in range(min(jobs, len(trials)))]
        else:
            client = stack.enter_context(connect(client)) if isinstance(client, str) else client
            free = [client.get_executor(pure=False)] * max(8, 2 * sum(client.nthreads().values()))
        waiting = list(trials)[::-1]
        running: dict[Future[Outcome | str], tuple[Trial, Executor]] = {}
        stack.callback(lambda: [future.cancel() for future in running])
        while waiting or running:
            while waiting and free:
                trial, executor = waiting.pop(), free.pop()
                running[executor.submit(_attempt, trial, 1)] = trial, executor
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trial, executor = running.pop(future)
                error = future.exception()
                free.append(new_process() if isinstance(error, BrokenExecutor) else executor)
                yield trial, _cause(error) if error else future.result()


def _attempt(trial: Trial, thread_count: int | None) -> Outcome | str:
    if "distributed" in sys.modules:
        give_dask_its_own_generator()
    try:
        return trial.run(thread_count)
    except Exception as error:
        return _cause(error)


def _cause(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())
