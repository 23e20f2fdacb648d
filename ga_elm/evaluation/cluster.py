"""What running on a Dask cluster needs."""

import random
import sys
from types import BuiltinMethodType, MethodType, SimpleNamespace
from typing import Any


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install ga_elm with its [dask] extra") from None
    return Client(address, timeout=10, set_as_default=False)


def give_dask_its_own_generator() -> None:
    """Dask's threads draw from the global `random`, which would shift a seeded run's numbers.

    It is Dask that has to move, as DEAP's operators and the user's know no other generator.
    """
    private, shared = random.Random(), random.random.__self__  # type: ignore[attr-defined]

    def rebound(value: Any) -> Any:
        drawing = isinstance(value, MethodType | BuiltinMethodType) and value.__self__ is shared
        return getattr(private, value.__name__) if drawing else value

    stand_in = SimpleNamespace(**{name: rebound(value) for name, value in vars(random).items()})
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in ("dask", "distributed", "tornado"):
            names = vars(module)
            for key in names.keys() & {"random", *random.__all__}:
                names[key] = stand_in if names[key] is random else rebound(names[key])
