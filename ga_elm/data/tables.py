"""Tables as people save them, read into named and typed columns."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..runtime.files import PathLike
from .body import Body, check_alignment, read_body
from .cells import clean
from .closing import digest, find_closing_rows
from .columns import ParsedColumn, parse_column, unify_spellings
from .decimals import Decimals, find_decimals
from .encoding import GapMarks, gap_marks
from .labels import plain
from .layout import Layout, find_layout, given_layout
from .opening import naming_file, open_source
from .schema import FileFormat
from .source import MOST_COLUMNS, Options, Source
from .times import holds_times
from .wording import listing

Columns: TypeAlias = str | int | Sequence[str | int]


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
        source = open_source(Path(path), options)
        layout = choose_layout(source, options)
        rows = source.sample[layout.first_data_row :]
        decimals = find_decimals(rows, source.separator, decimal)
        body = read_body(source, layout, decimals.mark_for_parser)
        notes = [*source.notes, *layout.notes(source.sample), *body.notes]
        places = body.name_places(without_saved_index(body, notes))
        names = list(places)

        as_numbers = find_columns(names, numbers)
        as_text = find_columns(names, text)
        if as_text:  # Only now is it known where they are, and parsing has made 01 into 1.
            text_places = [places[name] for name in as_text]
            body = read_body(source, layout, decimals.mark_for_parser, text_places)
        lists = [name for name in names if places[name] in decimals.list_places]
        as_text += [name for name in lists if name not in as_numbers]

        parsed = {
            name: parse_column(body.column(place, name), decimals, options.gap_marks)
            for name, place in places.items()
        }
        closing = find_closing_rows(list(parsed.values()))
        notes += [f"Left out row {row.number}: it is {row.kind}." for row in closing]
        height = len(body.cells) - len(closing)
        check_alignment(source, body, body.cells.index[:height])

        dropped = find_columns(names, drop)
        notes += [f"Left out {name}, as asked." for name in dropped]
        typed = {}
        for name in names if columns is None else find_columns(names, columns):
            if name not in dropped:
                column = parsed[name].head(height)
                typed[name] = _typed(column, name in as_text, name in as_numbers, notes)

    table = pd.DataFrame(typed, copy=False)
    table.index = pd.RangeIndex(len(table))
    number_columns = [parsed[name] for name in typed if typed[name].dtype.kind in "iuf"]
    above = [digest(row) for row in source.sample[: layout.first_data_row] if any(row)]
    width = max(places.values()) + 1
    mark = _settled_mark(decimals, number_columns)
    file_format = FileFormat(
        encoding=encoding,
        sheet=source.sheet,
        separator=source.separator,
        decimal=mark,
        decimal_was_given=decimal is not None,
        has_thousands=any(column.has_thousands for column in number_columns),
        other_decimal_columns=tuple(
            column.cells.name for column in number_columns if column.decimal not in (None, mark)
        ),
        gap_marks=options.gap_marks,
        width=width,
        skipped_places=tuple(sorted(set(range(width)) - set(places.values()))),
        skipped_rows=(*above, *(row.digest for row in closing)),
    )
    table.attrs = {"notes": notes, "columns": names, "format": file_format.to_json()}
    return table


def choose_layout(source: Source, options: Options) -> Layout:
    header = options.header if source.header is None else source.header
    if header is None:
        return find_layout(source.sample, options.gap_marks)
    return given_layout(source.sample, header)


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


def _typed(column: ParsedColumn, is_text: bool, is_numbers: bool, notes: list[str]) -> pd.Series:
    if not is_text:
        column.check_errors()
    if is_text or (column.is_mostly_words and not is_numbers):
        return unify_spellings(column.labels(), notes, column.cells)
    return column.numbers()


def _settled_mark(decimals: Decimals, columns: list[ParsedColumn]) -> str | None:
    """The file's decimal mark, if it was given, or if any number has one."""
    if decimals.is_firm:
        return decimals.mark
    marks = [column.decimal for column in columns if column.decimal]
    if marks:
        return marks[0]
    has_fractions = any((column.values % 1 > 0).any() for column in columns)
    return decimals.mark if has_fractions else None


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
