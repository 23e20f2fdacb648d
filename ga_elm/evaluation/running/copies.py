"""Copies of users' functions and objects, so that no run inherits another's state."""

import io
import pickle
import random
import warnings
from types import NotImplementedType
from typing import TypeVar

import cloudpickle
import numpy as np

Value = TypeVar("Value")


def pack(value: object) -> bytes:
    """Pickle anything for another process, a notebook's functions included."""
    buffer = io.BytesIO()
    _Packer(buffer).dump(value)
    return buffer.getvalue()


def fresh_copy(value: Value) -> Value:
    """The value as a worker would get it. `copy.deepcopy` would share a closure's variables."""
    classes: list[type] = []

    class Copier(_Packer):
        def persistent_id(self, part: object) -> int | None:
            # Unpickling a notebook's class in its own process would overwrite its methods.
            if not isinstance(part, type):
                return None
            classes.append(part)
            return len(classes) - 1

    class Restorer(pickle.Unpickler):
        def persistent_load(self, index: int) -> type:
            return classes[index]

    buffer = io.BytesIO()
    try:
        Copier(buffer).dump(value)
    except (TypeError, pickle.PicklingError) as error:  # It may hold a simulator or an open file.
        warnings.warn(
            f"a function of yours cannot be copied ({error}), so any state that it keeps carries "
            "over from run to run",
            stacklevel=1,
        )
        return value
    copy: Value = Restorer(io.BytesIO(buffer.getvalue())).load()
    return copy


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, part: object) -> tuple[object, ...] | NotImplementedType:
        # After `from random import gauss`, a function holds the global generator itself.
        # A copy of that would escape the run's seed, and draw the same numbers in every repeat.
        if isinstance(part, random.Random) and part is _python_generator():
            return _python_generator, ()
        if isinstance(part, np.random.RandomState) and part is _numpy_generator():
            return _numpy_generator, ()
        return super().reducer_override(part)  # type: ignore[no-any-return]


def _python_generator() -> random.Random:
    return random.random.__self__  # type: ignore[attr-defined, no-any-return]


def _numpy_generator() -> np.random.RandomState:
    return np.random.random_sample.__self__  # type: ignore[attr-defined, no-any-return]
