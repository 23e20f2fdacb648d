"""Finding the column that a user or a model means."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

from ..cells import clean
from ..labels import plain
from ..wording import listing
from .source import MOST_COLUMNS

Columns: TypeAlias = str | int | Sequence[str | int]


def find_columns(names: Sequence[str], wanted: Columns) -> list[str]:
    several = [wanted] if isinstance(wanted, str | int) else wanted
    return [find_column(names, column) for column in several]


def find_column(names: Sequence[str], wanted: str | int) -> str:
    """By name, or else by position: 1 is the first and -1 the last."""
    name = match_name(names, str(wanted))
    if name is not None:
        return name
    position = int(wanted) if re.fullmatch(r"-?[0-9]+", str(wanted)) else 0
    if 1 <= position <= len(names):
        return names[position - 1]
    if 1 <= -position <= len(names):
        return names[position]
    raise ValueError(
        f"there is no column {wanted!r}; the {len(names)} columns are {listing(names, most=30)}"
    )


def match_name(names: Sequence[str], wanted: str) -> str | None:
    """The name as written, or else the only one that differs in case, spaces or a comment mark."""
    if wanted in names:
        return wanted
    if clean(wanted) in names:
        return clean(wanted)
    key = name_key(wanted)
    alike = [name for name in names if name and name_key(name) == key]
    return alike[0] if len(alike) == 1 else None


@lru_cache(maxsize=2 * MOST_COLUMNS)  # Matching a wide table compares each name with all others.
def name_key(name: str) -> str:
    return plain(name).removeprefix("#").strip() or name
