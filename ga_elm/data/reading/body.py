"""The rectangle that a file's data fills, and a name for each of its columns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import multimode

import numpy as np
import pandas as pd

from ..cells import digest
from ..encoding import default_name
from ..times import holds_times
from ..wording import named_rows, option
from .columns import cleaned
from .layout import Layout
from .source import Source
from .text_files import TextFile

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
    notes: list[str]  # On all that was passed over so far.
    spilt_rows: list[int] = field(default_factory=list)  # With a cell right next to the table.

    @property
    def places(self) -> list[int]:
        """The places that have a name or a value."""
        named = [place for place, name in enumerate(self.names) if name]
        return sorted({*self.used, *named})

    @property
    def places_without_index(self) -> list[int]:
        """Less a nameless first column of row labels, as pandas and R write."""
        first = self.used[0]
        if not self.names or self.name(first) not in ("", "Unnamed: 0") or len(self.used) == 1:
            return self.places
        labels = self.cells[first].dropna()
        is_index = (labels % 1 == 0).all() if labels.dtype.kind in "iuf" else labels.is_unique
        if not is_index or holds_times(labels):  # Dates stay, since they put the rows in order.
            return self.places
        return [place for place in self.places if place != first]

    def digest(self, row: int) -> str:
        cells = [self.cells.at[row, place] for place in self.used]
        return digest(filter(pd.notna, cells))

    def name(self, place: int) -> str:
        return self.names[place] if place < len(self.names) else ""

    def column(self, place: int, name: str = "") -> pd.Series:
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
    notes = [*source.notes, *layout.notes(source.sample)]
    body = Body(_without_blank_rows(cells, used), list(layout.names), used, width, notes)
    if _lacks_name_of_index(body, has_index):
        body.names.insert(0, "")
    _cut_margin(body, least_width)
    return body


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
        share = body.column(place).notna().mean()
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
        body.spilt_rows = margin.index[margin[start].notna()].tolist()
    where = [named_rows(rows)] if rows else []
    where += [f"the header's {name!r}" for name in body.names[start:] if name]
    body.notes.append(f"Left out the notes beside the table: {' and '.join(where)}.")
    body.used = [place for place in body.used if place < start]
    body.names = body.names[:start]
    body.cells = _without_blank_rows(body.cells, body.used)


def check_alignment(source: Source, body: Body, rows: pd.Index) -> None:
    """Refuse one of these rows if it has lost or gained a cell, which would shift its values."""
    if not isinstance(source, TextFile):
        return
    first_rows = [row for row in rows[: len(source.sample)] if row <= len(source.sample)]
    usual = max(multimode(len(source.sample[row - 1]) for row in first_rows), default=body.width)
    last = body.places[-1]
    width = len(body.names) or usual
    if last >= width:
        has_extra = body.column(last).loc[rows].notna()
        if has_extra.any():
            raise _misaligned(has_extra.idxmax(), source, is_longer=True)
        last = width - 1

    # pandas fills a short row up with gaps, so only the file can tell it from one with gaps.
    ends_early = body.column(last).isna().to_numpy()[: len(rows)]
    spilt = rows.intersection(body.spilt_rows) if body.spilt_rows else rows[:0]
    suspects = rows[ends_early].union(spilt).tolist()
    if not suspects:
        return
    expected = max(usual, last + 1)
    for row, count in zip(suspects, source.cell_counts(suspects), strict=True):
        if count < expected or (count > expected and row in spilt):
            raise _misaligned(row, source, is_longer=count > expected)


def _misaligned(row: int, source: TextFile, is_longer: bool) -> ValueError:
    if is_longer:
        remedy = "quote any value that holds the separator"
    elif source.separator == " ":
        remedy = "write NA for a gap, and quote any name that holds a space"
    else:
        remedy = "write a separator for each gap"
    return ValueError(
        f"row {row} has {'more' if is_longer else 'fewer'} cells than the table has columns; "
        f"{remedy}, or set {option('separator')} or {option('header')}"
    )
