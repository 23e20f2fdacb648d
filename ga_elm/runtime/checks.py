"""Argument checks whose messages say what was expected and what came."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
import psutil

Value = TypeVar("Value")


def check_integer(name: str, value: Any, low: int, high: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {span}, got {value!r}")


def check_number(name: str, value: Any, low: float, high: float, ends: str = "[]") -> None:
    """Require a number in the interval that `ends` brackets, such as "(]"."""
    number = float(value) if isinstance(value, Real) else math.nan
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below):
        interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise ValueError(f"{name} must be a number in {interval}, got {value!r}")


def check_name(kind: str, name: Any, table: Mapping[str, Value]) -> Value:
    if not isinstance(name, str) or name not in table:
        raise ValueError(f"unknown {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]


def finite_array(name: str, values: Any) -> np.ndarray:
    """Return `values` as float64, or name the first entry that is not a finite number."""
    try:
        array = np.asarray(values)
        if array.dtype.kind == "c":
            raise TypeError("it is complex")
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be an array of real numbers: {error}") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise ValueError(f"{name} holds NaN or infinity, first at index {place}")
    return array


def check_memory(what: str, size: float) -> None:
    """Refuse a request of `size` bytes that the machine cannot hold."""
    if size > 2**26 and size > (free := psutil.virtual_memory().available):
        raise MemoryError(
            f"{what} would need {size / 2**30:,.1f} GiB of memory, "
            f"but {free / 2**30:,.1f} GiB is available"
        )
