"""Workers on a Dask cluster."""

import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from types import BuiltinMethodType, MethodType, SimpleNamespace
from typing import TYPE_CHECKING, TypeAlias, TypeVar

if TYPE_CHECKING:  # Dask is an optional extra.
    from distributed import Client

ClientOrAddress: TypeAlias = "Client | str"
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 30  # A worker that has died is restarted well within this.
_TASKS_PER_THREAD = 2  # So that a thread's next task is already there when it finishes one.
_FEWEST_TASKS = 8  # Enough to make an adaptive cluster grow.


class Cluster:
    """Hands tasks to a scheduler, and notices when it can no longer run them."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._address = getattr(client.scheduler, "address", "the client's address")
        self._threads = 0
        self._empty_since: float | None = None
        self.check()
        self._executor = client.get_executor(pure=False)

    @property
    def capacity(self) -> int:
        return max(_FEWEST_TASKS, _TASKS_PER_THREAD * self._threads)

    def submit(self, function: Callable[[bytes], Result], packed: bytes) -> Future[Result]:
        try:
            future: Future[Result] = self._executor.submit(_on_worker, function, packed)
        except Exception as error:  # Dask raises a bare Exception for a closed client.
            raise self._lost() from error
        return future

    def release(self, future: Future[Result]) -> None:
        if future.cancelled():  # Dask cancels every task when it loses its scheduler.
            raise self._lost()

    def check(self) -> None:
        """Raise ConnectionError if the scheduler is lost, or has long been without workers."""
        if self._client.status != "running":
            raise self._lost()
        try:
            self._threads = sum(self._client.nthreads().values())
        except (OSError, RuntimeError, AttributeError) as error:  # The client closed meanwhile.
            raise self._lost() from error
        if self._threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            warnings.warn(
                f"the Dask scheduler at {self._address} has no workers; "
                f"waiting up to {_SECONDS_WITHOUT_WORKERS} s for one",
                stacklevel=1,
            )
        elif time.monotonic() - self._empty_since > _SECONDS_WITHOUT_WORKERS:
            raise ConnectionError(
                f"the Dask scheduler at {self._address} has no workers; start one with "
                f"`dask worker {self._address}`, or call client.wait_for_workers(1) first"
            )

    def _lost(self) -> ConnectionError:
        return ConnectionError(
            f"the connection to the Dask scheduler at {self._address} was lost; "
            "the runs that were stored are kept, so the same call will do the rest"
        )


@contextmanager
def dask_cluster(client: ClientOrAddress) -> Iterator[Cluster]:
    """The user's client stays open. One that is made for an address is closed afterwards."""
    if not isinstance(client, str):
        yield Cluster(client)
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install ga_elm with its [dask] extra") from None
    try:
        own_client = Client(client, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"no Dask scheduler answers at {client}") from error
    with own_client:
        yield Cluster(own_client)


def _on_worker(function: Callable[[bytes], Result], packed: bytes) -> Result:
    _give_dask_its_own_generator()
    return function(packed)


def _give_dask_its_own_generator() -> None:
    """A worker's threads draw from the global `random`, which would shift a seeded run's numbers.

    It is Dask that has to move, as DEAP's operators and the user's know no other generator.
    """
    private = random.Random()
    shared = random.random.__self__  # type: ignore[attr-defined]
    private_functions = {
        name: getattr(private, name)
        for name, value in vars(random).items()
        if isinstance(value, MethodType | BuiltinMethodType) and value.__self__ is shared
    }
    stand_in = SimpleNamespace(**vars(random) | private_functions)
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] not in ("dask", "distributed", "tornado"):
            continue
        names = vars(module)
        if names.get("random") is random:  # As after `import random`.
            names["random"] = stand_in
        for name in names.keys() & private_functions.keys():
            if names[name] is getattr(random, name):  # As after `from random import choice`.
                names[name] = private_functions[name]
