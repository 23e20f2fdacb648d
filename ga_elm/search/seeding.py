"""Seeds for DEAP's operators, which draw from the global generators."""

import os
import random
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..runtime.checks import check_integer

_lock = threading.RLock()


def resolve_seed(random_state: Any) -> int:
    if random_state is None:
        return secrets.randbits(63)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(7))
    check_integer("random_state", random_state, 0)
    return int(random_state)


@contextmanager
def seeded(seed: int, stream: int, numpy: bool = True) -> Iterator[None]:
    """Lend the global generators to one stream of a seed, and put them back as they were.

    As each generation has streams of its own, a checkpoint needs no generator state.
    NumPy's state is slow to swap, so code known not to use it can pass `numpy=False`.
    """
    with _lock:
        python_state = random.getstate()
        random.seed(seed << 40 | stream)
        numpy_seed = random.getrandbits(32)
        if numpy:
            numpy_state = np.random.get_state(legacy=False)
            np.random.seed(numpy_seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            if numpy:
                np.random.set_state(numpy_state)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # The thread that held it does not exist in the child.
    os.register_at_fork(after_in_child=_renew_lock)
