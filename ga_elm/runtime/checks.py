"""Argument checks whose messages say what was expected and what came."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import TypeVar

import numpy as np
import psutil
from numpy.typing import ArrayLike

from .types import Floats

Value = TypeVar("Value")

_GIB = 2**30
_SMALL_REQUEST = 2**26  # Bytes. Asking the system about less would take longer than the work.


def check_integer(name: str, value: object, low: int, high: float = math.inf) -> None:
    """Require an integer from `low` to `high`. True and False do not count."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} must be an integer {span}, got {value!r}")


def check_number(name: str, value: object, low: float, high: float, ends: str = "[]") -> None:
    """Require a number in the interval that `ends` brackets, such as "(]"."""
    number = float(value) if isinstance(value, Real) else math.nan
    above = number >= low if ends[0] == "[" else number > low
    below = number <= high if ends[1] == "]" else number < high
    if not (above and below):
        interval = f"{ends[0]}{low:g}, {high:g}{ends[1]}"
        raise ValueError(f"{name} must be a number in {interval}, got {value!r}")


def check_name(kind: str, name: object, table: Mapping[str, Value]) -> Value:
    """Return the table's entry, or list the names that it has."""
    if not isinstance(name, str) or name not in table:
        raise ValueError(f"unknown {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]


def finite_array(name: str, values: ArrayLike) -> Floats:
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
    if size <= _SMALL_REQUEST:
        return
    free = psutil.virtual_memory().available
    if size > free:
        raise MemoryError(
            f"{what} would need {size / _GIB:,.1f} GiB of memory, "
            f"but {free / _GIB:,.1f} GiB is available"
        )
