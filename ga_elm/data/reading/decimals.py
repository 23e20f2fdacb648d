"""Which mark is the decimal one, so that 1.234 is never silently a thousand times off.

Most numbers can be read in only one way, and they settle it for the unclear ones.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..cells import is_gap, is_number, to_number
from .source import Grid, Options

_USUAL_MARK = {",": ".", ";": ","}  # Where the decimal mark is a comma, semicolons part cells.
_BOTH = ".,"
# In a comma-separated file, a column with no cell longer than "1,2" may hold lists of choices.
_LONGEST_LIST = len("1,2")
# A column that has the other mark in this share of its cells was typed so. Fewer are slips.
_LEAST_SHARE_WITH_OTHER_MARK = 1 / 3


class Decimals(NamedTuple):
    """A file's decimal mark, and how far it can be trusted."""

    mark: str | None = None
    settles: str = ""  # An unclear number is read with `mark` if its own mark is one of these.
    is_firm: bool = False  # Whether a few cells with the other mark are errors.
    list_places: tuple[int, ...] = ()  # Columns whose commas part the items of a list.

    @property
    def mark_for_parser(self) -> str | None:
        """The mark with which plain numbers can be parsed without a second look."""
        return self.mark if self.mark and self.mark in self.settles else None

    def for_column(self, cells: Sequence[str]) -> tuple[str, str | None]:
        """The mark for a column's distinct cells, and a cell that it leaves in doubt, if any."""
        marked = [cell for cell in cells if "." in cell or "," in cell]
        own = _shown_mark(marked)
        if own is None:
            unsettled = (cell for cell in marked if set(cell).isdisjoint(self.settles))
            return self.mark or ".", next(filter(_is_unclear, unsettled), None)
        if self.mark and self.is_firm and own != self.mark:
            misfits = sum(to_number(cell, self.mark) is None for cell in marked)
            if misfits < 2 or misfits < _LEAST_SHARE_WITH_OTHER_MARK * len(cells):
                return self.mark, None
        return own, None


def _shown_mark(cells: Sequence[str]) -> str | None:
    """The mark with which more of these cells are numbers, if either."""
    points = sum(to_number(cell, ".") is not None for cell in cells)
    commas = sum(to_number(cell, ",") is not None for cell in cells)
    if points == commas:
        return None
    return "." if points > commas else ","


def _is_unclear(cell: str) -> bool:
    """Whether a cell is one number with a decimal point, and another with a decimal comma."""
    readings = {to_number(cell, "."), to_number(cell, ",")}
    return len(readings) == 2 and None not in readings


def find_decimals(
    rows: Grid, separator: str | None, given: str | None, ignored: Collection[int] = ()
) -> Decimals:
    """Judge from a file's first rows of data. Only its columns of numbers have a say."""
    columns = {}
    for place in range(max(map(len, rows), default=0)):
        cells = [cell for cell in _column(rows, place) if not is_gap(cell)]
        if place not in ignored and 2 * sum(map(is_number, cells)) > len(cells):
            columns[place] = cells
    marks = {place: _shown_mark(cells) for place, cells in columns.items()}

    lists: tuple[int, ...] = ()
    if separator == "," and given != ",":
        commas = [place for place in columns if marks[place] == ","]
        are_short = all(len(cell) <= _LONGEST_LIST for place in commas for cell in columns[place])
        others = [cell for place in columns if place not in commas for cell in columns[place]]
        has_thousands = any("," in cell and to_number(cell, ".") for cell in others)
        if are_short and has_thousands:
            lists = tuple(commas)
    if given:
        return Decimals(given, _BOTH, is_firm=True, list_places=lists)
    shown = _shown_decimals([marks[place] for place in marks if place not in lists], separator)
    return (shown or _default_decimals(separator))._replace(list_places=lists)


def decimals_for_model(
    rows: Grid, places: Iterable[int], separator: str | None, options: Options
) -> Decimals:
    """As in training, unless the numbers at `places` show that this file has the other mark."""
    if options.decimal:
        return Decimals(options.decimal, _BOTH, is_firm=True)
    training = options.training_format
    shown = _shown_decimals([_shown_mark(_column(rows, place)) for place in places], separator)
    mark = training.decimal
    if shown and shown.mark != mark:
        return shown
    if mark is None:
        return _default_decimals(separator)
    if training.decimal_was_given and (separator != "," or training.separator == ","):
        return Decimals(mark, _BOTH, is_firm=bool(shown))
    if shown:
        return shown
    usual = _USUAL_MARK.get(separator or "", mark)
    if usual != mark and separator != training.separator:  # The file may be from another locale.
        return Decimals()
    is_as_before = training.has_thousands and separator == training.separator
    expects_thousands = is_as_before or (separator == "," and mark == ".")
    return Decimals(mark, _BOTH if expects_thousands else mark)


def _column(rows: Grid, place: int) -> list[str]:
    return [row[place] for row in rows if place < len(row)]


def _shown_decimals(marks: list[str | None], separator: str | None) -> Decimals | None:
    """What the columns' own marks say about the file, if anything."""
    points = marks.count(".")
    commas = marks.count(",")
    if not points and not commas:
        return None
    if separator == ",":
        # Programs that quote decimal commas write no thousands points, so 25.461 stays in doubt.
        return Decimals(".", _BOTH, is_firm=True) if points else Decimals(",", ",", is_firm=True)
    mark = "." if points >= commas else ","
    return Decimals(mark, mark if points and commas else _BOTH, is_firm=True)


def _default_decimals(separator: str | None) -> Decimals:
    if separator == ",":
        return Decimals(".", _BOTH, is_firm=True)
    if separator in (";", None):
        return Decimals()
    return Decimals(".", ".")
