"""What every kind of file offers to the reader, and the limits that they share."""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import pandas as pd

from ..cells import DECIMAL_MARKS
from ..schema import FileFormat
from ..wording import option

Grid: TypeAlias = list[list[str]]  # Rows of clean text, with "" for a blank cell.

MOST_BYTES = 2**31
MOST_COLUMNS = 10_000
MOST_CELLS = 10**8
SAMPLE_ROWS = 200
SEPARATORS = ("\t", ";", "|", ",", " ")  # In order of preference. A space stands for any run.


@dataclass(frozen=True)
class Options:
    """What the user said about a file and, when it is read for a model, what the model knows."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    gap_marks: tuple[str, ...] = ()
    training_format: FileFormat = field(default_factory=FileFormat)
    # How well rows suit the model. It chooses among separators, sheets and orientations.
    suitability: Callable[[Grid], int] = lambda sample: 0

    def __post_init__(self) -> None:
        if self.decimal not in (None, *DECIMAL_MARKS):
            raise ValueError(f"{option('decimal')} must be '.' or ',', got {self.decimal!r}")
        if self.separator not in (None, *SEPARATORS):
            raise ValueError(
                f"{option('separator')} must be one of {SEPARATORS}, got {self.separator!r}"
            )


@dataclass
class Source:
    """An open file. Its layout is judged from `sample`, before `body` reads all of it."""

    sample: Grid
    cells: pd.DataFrame = field(default_factory=pd.DataFrame)  # Rows and places count from 0.
    notes: list[str] = field(default_factory=list)
    separator: str | None = None
    sheet: str | None = None
    header: int | None = None  # The row of the names, if the kind of file fixes it.

    def body(self, first_row: int, as_text: Collection[int], decimal: str | None) -> pd.DataFrame:
        """The rows from `first_row` (counted from 0), indexed by their numbers (from 1).

        Except at the places `as_text`, plain numbers with this decimal mark may come parsed.
        """
        body = self.cells.loc[first_row:].infer_objects()
        body.index += 1
        return body


def as_frame(rows: Sequence[Sequence[Hashable]]) -> pd.DataFrame:
    """Rows of any lengths, filled up with blank cells."""
    width = max(map(len, rows), default=0)
    return pd.DataFrame([[*row, *[""] * (width - len(row))] for row in rows], dtype=object)


def check_width(count: int) -> None:
    if count > MOST_COLUMNS:
        raise ValueError(f"it has more columns than the limit of {MOST_COLUMNS:,}")
