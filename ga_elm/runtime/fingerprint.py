"""Digests of settings, data and functions that stay the same from one process to the next."""

import dis
import hashlib
import inspect
import json
from functools import partial
from types import CodeType
from typing import Any

import numpy as np


def fingerprint(value: Any) -> str:
    return hashlib.sha256(json.dumps(_describe(value, ())).encode()).hexdigest()[:20]


def _describe(value: Any, parents: tuple[int, ...]) -> Any:
    if id(value) in parents:
        return "cycle"

    def each(*parts: Any) -> list[Any]:
        return [_describe(part, (*parents, id(value))) for part in parts]

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float):
        return int(value) if float(value).is_integer() else value  # C=1 and C=1.0 are one setting.
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list | tuple):
        return each(*value)
    if isinstance(value, dict):
        return each(*sorted(value.items(), key=lambda item: str(item[0])))
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return each(value.tolist())
        return [
            value.shape,
            hashlib.sha256(np.ascontiguousarray(value).reshape(-1).data).hexdigest(),
        ]
    if isinstance(value, partial):
        return each(value.func, value.args, value.keywords)
    if isinstance(value, CodeType):
        return each(value.co_code.hex(), value.co_names, value.co_consts)
    if inspect.isfunction(value):
        if (value.__module__ or "").partition(".")[0] in ("ga_elm", "deap"):
            return value.__name__  # By name alone, so that an upgrade does not change it.
        return each(value.__code__, value.__defaults__, value.__kwdefaults__, _settings_of(value))
    if inspect.ismethod(value):
        return each(value.__func__, value.__self__)
    if hasattr(type(value), "fingerprint_parts"):
        return each(type(value).__name__, value.fingerprint_parts())
    if callable(value) and not hasattr(value, "__name__"):
        return each(type(value).__call__, getattr(value, "__dict__", None))
    return getattr(value, "__name__", type(value).__name__)


def _settings_of(function: Any) -> dict[str, Any]:
    """The outer variables that a function reads, less counters and notes that change in use."""
    outer = inspect.getclosurevars(function)
    instructions = dis.get_instructions(function)
    assigned = {step.argval for step in instructions if step.opname.startswith("STORE_")}
    return {
        name: value
        for name, value in {**outer.globals, **outer.nonlocals}.items()
        if name not in assigned and not isinstance(value, list | dict)
    }
