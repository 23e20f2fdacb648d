"""Digests of settings, data and functions, by which a stored run knows its problem again.

Store `fingerprint(value)`, and later ask `matches(stored, value)`. Do not compare two
fingerprints yourself: one function may have several, under different versions of Python.
"""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from pathlib import PurePath
from types import FunctionType

import numpy as np

from . import functions
from .fingerprint_1 import Identified, describe_data, digest, fingerprint_1
from .types import Json

# Their functions are known by name alone, so that upgrading them changes no fingerprint.
_LIBRARIES = {"ga_elm", "deap", "numpy", "scipy", "sklearn", "pandas", "pymoo"}
_LIBRARIES |= sys.stdlib_module_names


def fingerprint(value: object) -> str:
    """A digest in hexadecimal or, if a user's function is involved, four fields joined by dots.

    The fields are the digests by source (empty if there is none), by outline and by bytecode,
    and the version of Python. See `runtime.functions` for what each can tell.
    """
    by_source = _Describer(functions.source)
    source = digest(by_source.describe(value))
    if not by_source.marks:
        return source
    if None in by_source.marks:
        source = ""
    outline = digest(_Describer(functions.outline).describe(value))
    bytecode = digest(_Describer(functions.bytecode).describe(value))
    return ".".join([source, outline, bytecode, sys.implementation.cache_tag])


def matches(stored: str, value: object) -> bool:
    """Whether `stored` is a fingerprint of `value`, by this version or by version 1."""
    current = fingerprint(value)
    if "." not in stored or "." not in current:
        return stored in (current, fingerprint_1(value))
    old_source, old_outline, old_bytecode, old_python = stored.split(".")
    source, outline, bytecode, python = current.split(".")
    if old_source and source:
        return old_source == source
    if old_python == python:
        return old_bytecode == bytecode
    return old_outline == outline


class _Describer:
    """Turns a value into JSON, with `mark(function)` standing for each user's function's code."""

    def __init__(self, mark: Callable[[FunctionType], Json]) -> None:
        self._mark = mark
        self.marks: list[Json] = []

    def describe(self, value: object, parents: tuple[int, ...] = ()) -> Json:
        if id(value) in parents:
            return "cycle"
        describe_part = partial(self.describe, parents=(*parents, id(value)))
        if isinstance(value, FunctionType) and _is_users(value):
            mark = self._mark(value)
            self.marks.append(mark)
            outer = _settings_among(functions.outer_values(value))
            return [mark, describe_part([value.__defaults__, value.__kwdefaults__, outer])]
        return describe_data(_as_data(value), describe_part)


def _as_data(value: object) -> object:
    """What matters of a value, in terms that `describe_data` knows."""
    if isinstance(value, FunctionType):  # A library's, which may wrap one of the user's.
        enclosed = _settings_among(functions.enclosed_values(value))
        return [value.__name__, enclosed] if enclosed else value.__name__
    if isinstance(value, type):
        methods = inspect.getmembers(value, inspect.isfunction)
        own = [method for method in methods if _is_users(method[1])]
        return [value.__name__, own] if own else value.__name__
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, bytes | complex | range | PurePath):
        return repr(value)
    if isinstance(value, Identified | partial | np.ndarray | np.generic | tuple | list | dict):
        return value
    if hasattr(value, "__wrapped__"):  # By Numba, or by a cache.
        return [value.__wrapped__]
    if hasattr(value, "__array__"):
        return np.asarray(value)
    is_toolbox = type(value).__module__.startswith("deap")  # Its parts are fingerprinted apart.
    if hasattr(value, "__dict__") and not hasattr(value, "__name__") and not is_toolbox:
        return [type(value), vars(value)]
    return value


def _settings_among(outer: dict[str, object]) -> dict[str, object]:
    """Outer lists, dicts and other containers of state are notes that change in use."""
    constant = (int, float, str, bytes, tuple, frozenset, np.generic, np.ndarray, type(None))
    return {
        name: value
        for name, value in outer.items()
        if isinstance(value, constant) or callable(value)
    }


def _is_users(function: FunctionType) -> bool:
    module = str(function.__globals__.get("__name__"))  # `functools.wraps` overwrites `__module__`.
    generated = function.__code__.co_filename == "<string>" and function.__name__.startswith("__")
    is_dataclass_method = generated and function.__name__ != "__call__"
    return module.partition(".")[0] not in _LIBRARIES and not is_dataclass_method
