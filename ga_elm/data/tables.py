"""Tables as people save them, read into named and typed columns."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..runtime.files import PathLike
from .encoding import GapMarks, gap_marks
from .reading.body import check_alignment, read_body, without_saved_index
from .reading.closing import digest, find_closing_rows, refuse_subtotals
from .reading.columns import ParsedColumn, parse_column, unify_spellings
from .reading.decimals import Decimals, find_decimals
from .reading.layout import choose_layout
from .reading.names import Columns, find_columns
from .reading.opening import naming_file, open_source
from .reading.source import Options
from .schema import FileFormat


def read_table(
    path: PathLike,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header: int | None = None,
    na: GapMarks = (),
    text: Columns = (),
    numbers: Columns = (),
    drop: Columns = (),
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, whitespace-separated, xlsx, xls or MATLAB file.

    Every line that is not blank ends up as data, as the header, in a note or in an error. The
    options settle what the file leaves open. Columns are given by name, or by position from 1.

    Parameters
    ----------
    path : path
        The file. Its kind is found from its content.
    sheet : str or int, optional
        A workbook's sheet, or a MATLAB file's main variable. By default the first visible sheet
        that is not much smaller than the largest, or the largest variable.
    encoding : str, optional
        Such as "cp1251". UTF-8, UTF-16, GBK and cp1252 are found by default.
    separator : {",", ";", "|", "\\t", " "}, optional
        A space stands for any run of spaces and tabs.
    decimal : {".", ","}, optional
        The decimal mark of numbers such as 1.234, which could have either.
    header : int, optional
        The row that holds the column names, from 1, or 0 if none does.
    na : value or list of values, default=()
        Further values that mark a gap.
    text : list of columns, default=()
        Columns to read as labels, whatever their cells hold.
    numbers : list of columns, default=()
        Columns in which any word is an error, even if most cells hold words.
    drop : list of columns, default=()
        Columns to leave out.
    columns : list of columns, optional
        The only columns to return.

    Returns
    -------
    DataFrame
        Each column holds numbers or text. `attrs["notes"]` lists what was passed over.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from ga_elm import read_table
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "rig.csv")
    ...     _ = path.write_text("Rig 3\\nsite;load\\nnorth;1.200,5\\nsouth;980\\n")
    ...     table = read_table(path)
    >>> table["load"].tolist()
    [1200.5, 980.0]
    >>> table.attrs["notes"]
    ['Left out row 1, above the table.']
    """
    with naming_file(path):
        options = Options(sheet, encoding, separator, decimal, header, gap_marks(na))
        reading = _Reading(Path(path), options, text, drop)
        wanted = reading.names if columns is None else find_columns(reading.names, columns)
        return reading.table(wanted, find_columns(reading.names, numbers))


class _Reading:
    """The steps from a file to its rows of data, and what each of them decided."""

    def __init__(self, path: Path, options: Options, text: Columns, drop: Columns) -> None:
        self.options = options
        self.source = open_source(path, options)
        self.layout = choose_layout(self.source, options)
        self._read_cells(text_places=[], ignored=[])
        self.notes = [*self.source.notes, *self.layout.notes(self.source.sample), *self.body.notes]
        self.places = self.body.name_places(without_saved_index(self.body, self.notes))
        self.names = list(self.places)

        # Only now is it known where these columns lie.
        self.as_text = find_columns(self.names, text)
        self.dropped = find_columns(self.names, drop)
        text_places = [self.places[name] for name in self.as_text]
        ignored = text_places + [self.places[name] for name in self.dropped]
        if text_places or (ignored and self._find_decimals(ignored) != self.decimals):
            self._read_cells(text_places, ignored)

        self.parsed = {
            name: parse_column(self.body.column(place, name), self.decimals, options.gap_marks)
            for name, place in self.places.items()
        }
        self.closing = find_closing_rows(list(self.parsed.values()))
        self.notes += [f"Left out row {row.number}: it is {row.kind}." for row in self.closing]
        self.notes += [f"Left out {name}, as asked." for name in self.dropped]
        self.height = len(self.body.cells) - len(self.closing)
        check_alignment(self.source, self.body, self.body.cells.index[: self.height])
        refuse_subtotals([column.head(self.height) for column in self.parsed.values()])

    def table(self, wanted: list[str], as_numbers: list[str]) -> pd.DataFrame:
        kept = [name for name in wanted if name not in self.dropped]
        typed = {name: self._typed(name, name in as_numbers) for name in kept}
        numeric = [self.parsed[name] for name in kept if typed[name].dtype.kind in "iuf"]
        table = pd.DataFrame(typed, copy=False)
        table.index = pd.RangeIndex(len(table))
        file_format = self._file_format(numeric).to_json()
        table.attrs = {"notes": self.notes, "columns": self.names, "format": file_format}
        return table

    def _find_decimals(self, ignored: list[int]) -> Decimals:
        rows = self.source.sample[self.layout.first_data_row :]
        return find_decimals(rows, self.source.separator, self.options.decimal, ignored)

    def _read_cells(self, text_places: list[int], ignored: list[int]) -> None:
        self.decimals = self._find_decimals(ignored)
        self.body = read_body(self.source, self.layout, self.decimals.mark_for_parser, text_places)

    def _typed(self, name: str, is_numbers: bool) -> pd.Series:
        column = self.parsed[name].head(self.height)
        if name not in self.as_text:
            column.check_errors()
            holds_lists = self.places[name] in self.decimals.list_places
            if is_numbers or not (column.is_mostly_words or holds_lists):
                return column.numbers()
        distinct = column.cells.astype("category").cat.categories
        return unify_spellings(column.labels(), distinct, self.notes)

    def _file_format(self, numeric: list[ParsedColumn]) -> FileFormat:
        mark = _settled_mark(self.decimals, numeric)
        others = [column.cells.name for column in numeric if column.decimal not in (None, mark)]
        width = max(self.places.values()) + 1
        above = [
            digest(row) for row in self.source.sample[: self.layout.first_data_row] if any(row)
        ]
        return FileFormat(
            encoding=self.options.encoding,
            sheet=self.source.sheet,
            separator=self.source.separator,
            decimal=mark,
            decimal_was_given=self.options.decimal is not None,
            has_thousands=any(column.has_thousands for column in numeric),
            other_decimal_columns=tuple(others),
            gap_marks=self.options.gap_marks,
            width=width,
            skipped_places=tuple(sorted(set(range(width)) - set(self.places.values()))),
            skipped_rows=(*above, *(row.digest for row in self.closing)),
        )


def _settled_mark(decimals: Decimals, columns: list[ParsedColumn]) -> str | None:
    """The file's decimal mark, if it was given, or if any number has one."""
    if decimals.is_firm:
        return decimals.mark
    marks = [column.decimal for column in columns if column.decimal]
    if marks:
        return marks[0]
    has_fractions = any((column.values % 1 > 0).any() for column in columns)
    return decimals.mark if has_fractions else None
