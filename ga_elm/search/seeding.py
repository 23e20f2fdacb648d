"""Where a run's random numbers come from.

Each generation has streams of its own, which follow from the seed and the generation's number.
So a checkpoint needs no generator's state, and a resumed run equals an unbroken one.
"""

import hashlib
import os
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from ..runtime.checks import check_integer
from ..runtime.types import RandomState

SEED_BITS = 62  # A seed and the few that follow it must fit the signed integers of kernels.
_SEED_BYTES = SEED_BITS // 8
_STREAM_BITS = 40

_lock = threading.RLock()
_spares: list[np.random.MT19937] = []


def resolve_seed(random_state: RandomState) -> int:
    """An integer seed. As in scikit-learn, None draws one from NumPy's global generator."""
    if random_state is None:
        return int.from_bytes(np.random.bytes(_SEED_BYTES))
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(_SEED_BYTES))
    check_integer("random_state", random_state, 0)
    return int(random_state)


def draw_seed() -> int:
    """A seed from Python's global generator, which is the one that DEAP's users seed."""
    return random.getrandbits(SEED_BITS)


class Generators:
    """A NumPy generator for each generation of a run."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._generator = np.random.Generator(np.random.SFC64(0))
        self._state = self._generator.bit_generator.state

    def of_generation(self, number: int) -> np.random.Generator:
        """One generator is reset each time: making one would take a tenth of a quick generation."""
        key = hashlib.sha256(f"{self._seed}:{number}".encode()).digest()
        self._state["state"]["state"] = np.frombuffer(key, "<u8")
        self._generator.bit_generator.state = self._state
        return self._generator


@contextmanager
def seeded(seed: int, stream: int = 0, numpy: bool = True) -> Iterator[None]:
    """Lend the global generators to one stream of a seed, and put them back as they were.

    DEAP's operators and users' code draw from those. Code that is known not to use NumPy's
    saves time with `numpy=False`.
    """
    with _lock:
        python_state = random.getstate()
        random.seed(seed << _STREAM_BITS | stream)
        numpy_seed = random.getrandbits(32)
        try:
            with _numpy_seeded(numpy_seed) if numpy else nullcontext():
                yield
        finally:
            random.setstate(python_state)


@contextmanager
def _numpy_seeded(seed: int) -> Iterator[None]:
    """Swaps in a spare bit generator, as restoring the caller's state would take far longer."""
    state = np.random.get_state(legacy=False)
    own = get_bit_generator()
    spare = _spares.pop() if _spares else np.random.MT19937()
    try:
        set_bit_generator(spare)
        np.random.seed(seed)
        yield
    finally:
        set_bit_generator(own)
        _spares.append(spare)
        if state["has_gauss"]:  # A normal number drawn ahead, which the swap has dropped.
            np.random.set_state(state)


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):  # The thread that held it does not exist in the child.
    os.register_at_fork(after_in_child=_renew_lock)
