"""The rectangle that a file's data fills, and a name for each of its columns."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pandas as pd

from ..encoding import default_name
from ..times import holds_times
from ..wording import counted, named_rows, option
from .columns import cleaned
from .layout import Layout
from .source import Source

# A column beside the table holds notes if it fills less than this share of the rows.
_MOST_NAMELESS_NOTES = 0.5
_MOST_DETACHED_NOTES = 0.1  # With a name, or in a file without names, after a blank column.
_FIRST_CELLS = 10


@dataclass
class Body:
    """The rows of data that are not blank, by their numbers in the file, and columns by place."""

    cells: pd.DataFrame
    names: list[str]  # By place. Empty if there is no header.
    used: list[int]  # The places that have a value in some row.
    width: int  # The number of cells in the longest of the first rows, blank ones included.
    # The rows with a cell right next to the table's last column.
    spilt_rows: pd.Index = field(default_factory=lambda: pd.Index([], int))
    notes: list[str] = field(default_factory=list)

    @property
    def places(self) -> list[int]:
        """The places that have a name or a value."""
        named = [place for place, name in enumerate(self.names) if name]
        return sorted({*self.used, *named})

    def name(self, place: int) -> str:
        return self.names[place] if place < len(self.names) else ""

    def column(self, place: int, name: str) -> pd.Series:
        if place not in self.cells.columns:
            return pd.Series(np.nan, self.cells.index, name=name)
        return self.cells[place].rename(name)

    def name_places(self, places: Iterable[int]) -> dict[str, int]:
        """A name of its own for each of these places."""
        named: dict[str, int] = {}
        for position, place in enumerate(places):
            name = self.name(place) or default_name(position)
            if name in named:
                name = f"{name} ({default_name(position)})"
            named[name] = place
        return named


def read_body(
    source: Source,
    layout: Layout,
    decimal: str | None,
    as_text: Collection[int] = (),
    least_width: int = 1,
    has_index: bool = False,
) -> Body:
    """Read the data, without blank rows, or notes in the margin beyond `least_width`."""
    raw = source.body(layout.first_data_row, as_text, decimal)
    cells = pd.DataFrame({place: cleaned(column) for place, column in raw.items()}, copy=False)
    used = [
        place
        for place, column in cells.items()
        if column.iloc[:_FIRST_CELLS].notna().any() or column.notna().any()
    ]
    if not used:
        raise ValueError("it has no rows of data")
    width = max(used[-1] + 1, *map(len, source.sample[layout.first_data_row :]), 0)
    body = Body(_without_blank_rows(cells, used), list(layout.names), used, width)
    if _lacks_name_of_index(body, has_index):
        body.names.insert(0, "")
    _cut_margin(body, least_width)
    return body


def without_saved_index(body: Body, notes: list[str]) -> list[int]:
    """The body's places, less a nameless first column of row labels, as pandas and R write."""
    first = body.used[0]
    if not body.names or body.name(first) not in ("", "Unnamed: 0") or len(body.used) == 1:
        return body.places
    labels = body.cells[first].dropna()
    is_index = (labels % 1 == 0).all() if labels.dtype.kind in "iuf" else labels.is_unique
    # Dates stay, since they put the rows in order.
    if not is_index or holds_times(labels):
        return body.places
    notes.append("Left out the unnamed first column: it is a saved index.")
    return [place for place in body.places if place != first]


def _without_blank_rows(cells: pd.DataFrame, places: Sequence[int]) -> pd.DataFrame:
    is_filled = np.zeros(len(cells), bool)
    for place in places:
        is_filled |= cells[place].notna().to_numpy()
        if is_filled.all():
            return cells
    return cells[is_filled]


def _lacks_name_of_index(body: Body, has_index: bool) -> bool:
    """R writes a label before each row, but nothing above those in the header."""
    if not body.names or body.used[-1] != len(body.names) or not body.names[-1]:
        return False
    labels = body.cells[0]
    if has_index:
        return True
    numbers = pd.to_numeric(labels.astype(object), errors="coerce")
    is_counted = numbers.isna().any() or (numbers == np.arange(len(labels)) + 1).all()
    is_common = body.cells[body.used[-1]].notna().mean() > _MOST_NAMELESS_NOTES
    return bool(is_counted and is_common and labels.is_unique)


def _cut_margin(body: Body, least_width: int) -> None:
    """Leave out the sparse columns on the right that are nameless, or follow a blank column."""
    places = body.places
    start = None
    are_very_sparse = True
    for previous, place in reversed(list(pairwise(places))):
        share = body.column(place, "").notna().mean()
        is_nameless = bool(body.names) and not body.name(place)
        are_very_sparse &= share < _MOST_DETACHED_NOTES
        is_nameless_note = is_nameless and share < _MOST_NAMELESS_NOTES
        if place < least_width or not (is_nameless_note or are_very_sparse):
            break
        if is_nameless_note or place > previous + 1:
            start = place
    if start is None:
        return

    margin = body.cells[[place for place in body.used if place >= start]]
    rows = margin.index[margin.notna().any(axis=1)].tolist()
    if start - 1 in places:
        body.spilt_rows = margin.index[margin[start].notna()]
    where = [named_rows(rows)] if rows else []
    where += [f"the header's {name!r}" for name in body.names[start:] if name]
    body.notes.append(f"Left out the notes beside the table: {' and '.join(where)}.")
    body.used = [place for place in body.used if place < start]
    body.names = body.names[:start]
    body.cells = _without_blank_rows(body.cells, body.used)


def check_alignment(source: Source, body: Body, rows: pd.Index) -> None:
    """Refuse one of these rows if it has lost or gained a cell, which would shift its values."""
    last = body.places[-1] if rows.size else 0
    if body.names and last >= len(body.names):
        extra = body.column(last, "").loc[rows].notna()
        if extra.any() and source.separator:
            raise ValueError(
                f"row {extra.idxmax()} has more cells than the header has names; quote any value "
                f"that holds the separator, or set {option('separator')} or {option('header')}"
            )
        last = len(body.names) - 1
    ends_early = body.column(last, "").isna().to_numpy()[: len(rows)]
    suspects = rows[ends_early].union(body.spilt_rows.intersection(rows))
    counts = source.cell_counts(suspects.tolist()) if len(suspects) else None
    if counts is None:
        return

    first_rows = [row for row in rows[: len(source.sample)] if row <= len(source.sample)]
    lengths = Counter(len(source.sample[row - 1]) for row in first_rows)
    usual = max(lengths, key=lambda length: (lengths[length], length), default=0)
    expected = max(usual, last + 1) if body.names or usual > last else usual
    for row, count in zip(suspects.tolist(), counts, strict=True):
        if count < expected or (count > expected and row in body.spilt_rows):
            raise _misaligned(row, count, expected, source.separator)
    if expected <= last:  # With no header to go by, the longest row made the others look short.
        row = body.column(last, "").notna().idxmax()
        raise _misaligned(row, last + 1, expected, source.separator)


def _misaligned(row: int, count: int, expected: int, separator: str | None) -> ValueError:
    if count > expected:
        remedy = "quote any value that holds the separator"
    elif separator == " ":
        remedy = "write NA for a gap, and quote any name that holds a space"
    else:
        remedy = "write a separator for each gap"
    amount = "more" if count > expected else "fewer"
    return ValueError(
        f"row {row} has {amount} cells than the table: {counted(count, 'value')} for "
        f"{counted(expected, 'column')}; {remedy}, or set {option('separator')}"
    )
