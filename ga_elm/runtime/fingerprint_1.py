"""The fingerprints in version 1 checkpoints and studies, kept so that those can be verified.

This is a file format: any change to what it computes locks users out of their stored runs.
It knows a user's function by its bytecode, and so only under the Python that wrote the file.
"""

import dis
import hashlib
import inspect
import json
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Protocol, runtime_checkable

import numpy as np

from .types import Json

_HEX_DIGITS = 20


@runtime_checkable
class Identified(Protocol):
    """An object that says what its results depend on, by which stored runs know it again."""

    def fingerprint_parts(self) -> object:
        """Numbers, text, arrays and functions, in lists or dicts."""


def digest(description: Json) -> str:
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()[:_HEX_DIGITS]


def fingerprint_1(value: object) -> str:
    return digest(_describe(value, ()))


def describe_data(value: object, describe_part: Callable[[object], Json]) -> Json:
    """Numbers, text, arrays and containers as JSON. Of anything else, only the name."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float):
        return int(value) if float(value).is_integer() else value  # C=1 and C=1.0 are one setting.
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, np.ndarray) and value.dtype != object:
        content = np.ascontiguousarray(value).reshape(-1).data
        return [list(value.shape), hashlib.sha256(content).hexdigest()]

    parts: list[object]
    if isinstance(value, list | tuple):
        parts = list(value)
    elif isinstance(value, dict):
        parts = [(key, value[key]) for key in sorted(value, key=str)]
    elif isinstance(value, np.ndarray):
        parts = [value.tolist()]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif inspect.ismethod(value):
        parts = [value.__func__, value.__self__]
    elif isinstance(value, Identified) and not isinstance(value, type):
        parts = [type(value).__name__, value.fingerprint_parts()]
    else:
        return str(getattr(value, "__name__", type(value).__name__))
    return [describe_part(part) for part in parts]


def _describe(value: object, parents: tuple[int, ...]) -> Json:
    if id(value) in parents:
        return "cycle"
    describe_part = partial(_describe, parents=(*parents, id(value)))

    parts: list[object]
    if isinstance(value, CodeType):
        parts = [value.co_code.hex(), value.co_names, value.co_consts]
    elif inspect.isfunction(value):
        if (value.__module__ or "").partition(".")[0] in ("ga_elm", "deap"):
            return value.__name__
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, _outer_settings(value)]
    elif (
        callable(value)
        and not isinstance(value, partial | Identified)
        and not hasattr(value, "__name__")
    ):
        parts = [type(value).__call__, getattr(value, "__dict__", None)]
    else:
        return describe_data(value, describe_part)
    return [describe_part(part) for part in parts]


def _outer_settings(function: Callable[..., object]) -> dict[str, object]:
    outer = inspect.getclosurevars(function)
    instructions = dis.get_instructions(function)
    assigned = {step.argval for step in instructions if step.opname.startswith("STORE_")}
    return {
        name: value
        for name, value in {**outer.globals, **outer.nonlocals}.items()
        if name not in assigned and not isinstance(value, list | dict)
    }
