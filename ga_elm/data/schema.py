"""A table's schema: all that was decided about its columns, as plain values.

It is decided once, on the training rows, and saved with the model, so that later files are read
and encoded in the same way.
"""

import json
import math
from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from types import NoneType
from typing import Self, TypeVar

from ..runtime.types import Json
from .cells import DECIMAL_MARKS
from .labels import Categories
from .wording import counted, listing

Record = TypeVar("Record")


@dataclass(frozen=True)
class FileFormat:
    """How the training file was written. A table that came from no file has the defaults."""

    encoding: str | None = None  # Only if the user named it.
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None  # None if nothing in the file showed it.
    decimal_was_given: bool = False
    has_thousands: bool = False
    other_decimal_columns: tuple[str, ...] = ()  # Those that were typed with the other mark.
    gap_marks: tuple[str, ...] = ()
    # Nameless columns are numbered over `width` places, less the blanks and a saved index.
    width: int = 0
    skipped_places: tuple[int, ...] = ()
    skipped_rows: tuple[str, ...] = ()  # Digests of titles, units, totals and remarks.

    def __post_init__(self) -> None:
        names = (self.encoding, self.sheet, self.separator)
        lists = (self.other_decimal_columns, self.gap_marks, self.skipped_rows)
        is_valid = (
            all(isinstance(name, str | NoneType) for name in names)
            and all(_is_tuple_of(str, texts) for texts in lists)
            and self.decimal in (None, *DECIMAL_MARKS)
            and _is_tuple_of(bool, (self.decimal_was_given, self.has_thousands))
            and _is_tuple_of(int, self.skipped_places)
            and isinstance(self.width, int)
        )
        _require(is_valid, "a field of the file format has the wrong type")

    def to_json(self) -> dict[str, Json]:
        return _as_json(self)

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        return _from_json(cls, fields)


@dataclass(frozen=True)
class NumberColumn:
    """A gap gets the value `fill` and, if `has_gap_flag`, a 1 in a second encoded column."""

    name: str
    fill: float
    has_gap_flag: bool = False
    training_range: tuple[float, ...] = ()  # The lowest and highest value, if they are known.

    def __post_init__(self) -> None:
        numbers = (self.fill, *self.training_range)
        _require(all(map(math.isfinite, numbers)), f"{self.name!r} has a value that is not finite")
        _require(len(self.training_range) in (0, 2), f"{self.name!r} has no proper range")
        _require(isinstance(self.has_gap_flag, bool), "has_gap_flag must be a boolean")

    @property
    def encoded_names(self) -> list[str]:
        return [self.name, f"{self.name}_is_gap"] if self.has_gap_flag else [self.name]

    def describe(self) -> str:
        words = "numbers"
        if self.training_range:
            low, high = self.training_range
            words += f" from {low:g} to {high:g}"
        words += f"; a gap counts as {self.fill:g}"
        return f"{words} and is flagged" if self.has_gap_flag else words


@dataclass(frozen=True)
class TextColumn:
    """Each category has an encoded column. The category "" stands for a gap."""

    name: str
    categories: tuple[str, ...]

    def __post_init__(self) -> None:
        _require(_is_tuple_of(str, self.categories), f"{self.name!r} must have text as categories")
        _require(_are_distinct(self.categories), f"{self.name!r} must have distinct categories")

    @cached_property
    def lookup(self) -> Categories:
        return Categories(self.categories)

    @property
    def encoded_names(self) -> list[str]:
        return [f"{self.name}_{category}" for category in self.categories]

    def describe(self) -> str:
        return "one of " + listing([category or "(gap)" for category in self.categories])


Column = NumberColumn | TextColumn


@dataclass(frozen=True)
class Schema:
    """The input columns in the table's order, the targets' names, and the file's format."""

    columns: tuple[Column, ...]
    target_names: tuple[str, ...] = ()
    file_format: FileFormat = field(default_factory=FileFormat)

    def __post_init__(self) -> None:
        _require(_is_tuple_of(str, self.names), "the columns' names must be text")
        _require(_are_distinct(self.names), "there must be columns, each with a name of its own")
        _require(_is_tuple_of(str, self.target_names), "the targets' names must be text")

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def number_columns(self) -> tuple[NumberColumn, ...]:
        return tuple(column for column in self.columns if isinstance(column, NumberColumn))

    @cached_property
    def text_columns(self) -> tuple[TextColumn, ...]:
        return tuple(column for column in self.columns if isinstance(column, TextColumn))

    @cached_property
    def groups(self) -> dict[str, slice]:
        """The encoded columns that each of the table's columns becomes. Numbers come first."""
        groups = {}
        start = 0
        for column in self.number_columns + self.text_columns:
            stop = start + len(column.encoded_names)
            groups[column.name] = slice(start, stop)
            start = stop
        return groups

    @cached_property
    def encoded_names(self) -> tuple[str, ...]:
        columns = self.number_columns + self.text_columns
        return tuple(name for column in columns for name in column.encoded_names)

    def describe(self) -> str:
        """The schema in words, a line for each column."""
        lines = [f"The model reads {counted(len(self.columns), 'column')}."]
        lines += [f"{column.name}: {column.describe()}." for column in self.columns]
        if self.file_format.decimal:
            lines.append(f"The decimal mark is {self.file_format.decimal!r}.")
        if self.file_format.gap_marks:
            lines.append(f"A gap is also marked by {listing(self.file_format.gap_marks)}.")
        return "\n".join(lines)

    def to_json(self) -> dict[str, Json]:
        type_names = {NumberColumn: "number", TextColumn: "text"}
        return {
            "columns": [
                {"type": type_names[type(column)], **_as_json(column)} for column in self.columns
            ],
            "target_names": list(self.target_names),
            "file_format": self.file_format.to_json(),
        }

    @classmethod
    def from_json(cls, fields: Json) -> Self:
        """Rebuild what `to_json` gave. Anything else is a ValueError."""
        match fields:
            case {"columns": list(columns), "target_names": list(targets), "file_format": form}:
                return cls(
                    tuple(map(_column_from_json, columns)),
                    tuple(map(str, targets)),
                    FileFormat.from_json(form),
                )
        raise ValueError("invalid schema: it needs columns, target_names and file_format")


def _column_from_json(fields: Json) -> Column:
    if isinstance(fields, dict):
        others = {name: value for name, value in fields.items() if name != "type"}
        if fields.get("type") == "number":
            return _from_json(NumberColumn, others)
        if fields.get("type") == "text":
            return _from_json(TextColumn, others)
    raise ValueError("invalid schema: a column's type must be number or text")


def _as_json(record: FileFormat | Column) -> dict[str, Json]:
    fields: dict[str, Json] = json.loads(json.dumps(asdict(record)))  # Tuples become lists.
    return fields


def _from_json(kind: Callable[..., Record], fields: Json) -> Record:
    if not isinstance(fields, dict):
        raise ValueError(f"invalid schema: expected named fields, got {fields!r}")
    frozen = {
        name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()
    }
    try:
        return kind(**frozen)
    except TypeError as error:
        raise ValueError(f"invalid schema: {error}") from None


def _require(holds: bool, rule: str) -> None:
    if not holds:
        raise ValueError(f"invalid schema: {rule}")


def _is_tuple_of(kind: type, values: tuple[Hashable, ...]) -> bool:
    return isinstance(values, tuple) and all(isinstance(value, kind) for value in values)


def _are_distinct(names: tuple[str, ...]) -> bool:
    return 0 < len(names) == len(set(names))
