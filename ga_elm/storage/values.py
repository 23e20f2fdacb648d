"""Plain values, arrays and records, to and from the JSON header and the arrays of an archive.

A plain value stays as it is. Anything else becomes `[kind, content]`.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..runtime.types import Json

Arrays: TypeAlias = dict[str, NDArray[np.generic]]
# Whatever a file holds. The constructor that receives a field, or a trial prediction, checks it.
Fields: TypeAlias = dict[str, Any]


class Kind(NamedTuple):
    """A class that a file may name, and how its objects turn into named fields and back."""

    type: type
    to_fields: Callable[..., Fields]
    from_fields: Callable[[Fields], object]


def record(kind: type) -> Kind:
    """A dataclass whose fields are all that there is to it, and whose numbers must be finite."""

    def to_fields(value: object) -> Fields:
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(kind)}

    def from_fields(fields: Fields) -> object:
        for name, value in fields.items():
            for part in value.values() if isinstance(value, dict) else [value]:
                if isinstance(part, np.ndarray | float) and not np.isfinite(part).all():
                    raise ValueError(f"{kind.__name__}.{name} holds NaN or infinity")
        return kind(**fields)

    return Kind(kind, to_fields, from_fields)


def encode(value: object, kinds: Mapping[str, Kind], arrays: Arrays) -> Json:
    """The value as JSON, in which `["array", name]` points to an entry added to `arrays`."""

    def inner(part: object) -> Json:
        return encode(part, kinds, arrays)

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return ["labels", [value.dtype.kind, [inner(label) for label in value]]]
        name = f"array{len(arrays)}"
        arrays[name] = value
        return ["array", name]
    for name, kind in kinds.items():
        if type(value) is kind.type:
            return [name, {key: inner(field) for key, field in kind.to_fields(value).items()}]
    if isinstance(value, pd.DataFrame):
        columns: Json = {name: inner(column.to_numpy()) for name, column in value.items()}
        return ["table", columns]
    if isinstance(value, dict):
        return ["dict", [[inner(key), inner(item)] for key, item in value.items()]]
    if isinstance(value, list | tuple):
        return ["tuple" if isinstance(value, tuple) else "list", [inner(item) for item in value]]
    raise ValueError(
        f"a model file holds no code, so it cannot store {value!r}; use ga_elm's own estimators "
        "and an activation by name"
    )


def decode(
    value: Json, builders: Mapping[str, Callable[[Fields], object]], arrays: Arrays
) -> object:
    """Undo `encode`. Only the `builders` make objects, so a file runs no code of its choosing."""

    def inner(part: Json) -> object:
        return decode(part, builders, arrays)

    match value:
        case ["array", str(name)]:
            return arrays[name]
        case ["labels", ["U", list(labels)]]:
            return np.array(labels, str)
        case ["labels", ["O", list(labels)]]:
            return np.fromiter(map(inner, labels), object)
        case ["list", list(items)]:
            return [inner(item) for item in items]
        case ["tuple", list(items)]:
            return tuple(inner(item) for item in items)
        case ["dict", list(pairs)]:
            return {inner(pair[0]): inner(pair[1]) for pair in pairs if isinstance(pair, list)}
        case ["table", dict(columns)]:
            return pd.DataFrame({name: inner(column) for name, column in columns.items()})
        case [str(kind), dict(fields)] if kind in builders:
            return builders[kind]({name: inner(field) for name, field in fields.items()})
        case list() | dict():
            raise ValueError(f"it holds an unknown kind of value, {str(value)[:60]}")
    return value
