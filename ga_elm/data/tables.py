"""Tables as people save them, read into named and typed columns."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..runtime.files import PathLike
from .cells import digest
from .encoding import GapMarks, gap_marks
from .reading.body import Body, check_alignment, read_body
from .reading.closing import find_closing_rows, refuse_subtotals
from .reading.columns import ParsedColumn, parse_column, unify_spellings
from .reading.decimals import Decimals, find_decimals
from .reading.layout import Layout, choose_layout
from .reading.names import Columns, find_columns
from .reading.opening import naming_file, open_source
from .reading.source import Options, Source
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
        source = open_source(Path(path), options)
        layout = choose_layout(source, options)
        body, decimals, places = _read_body(source, layout, options, text, drop)
        parsed = {
            name: parse_column(body.column(place, name), decimals, options.gap_marks)
            for name, place in places.items()
        }
        closing = find_closing_rows(list(parsed.values()))
        body.notes += [f"Left out row {row}: it is {kind}." for row, kind in closing.items()]
        height = len(body.cells) - len(closing)
        parsed = {name: column.head(height) for name, column in parsed.items()}
        check_alignment(source, body, body.cells.index[:height])
        refuse_subtotals(list(parsed.values()))

        names = list(places)
        as_text, as_numbers, dropped = (find_columns(names, some) for some in (text, numbers, drop))
        body.notes += [f"Left out {name}, as asked." for name in dropped]
        typed = {}
        for name in names if columns is None else find_columns(names, columns):
            if name in dropped:
                continue
            column = parsed[name]
            is_text = column.is_mostly_words or places[name] in decimals.list_places
            if name not in as_text:
                column.check_errors()
            if name in as_text or (is_text and name not in as_numbers):
                distinct = column.cells.astype("category").cat.categories
                typed[name] = unify_spellings(column.labels(), distinct, body.notes)
            else:
                typed[name] = column.numbers()

    numeric = [parsed[name] for name, column in typed.items() if column.dtype.kind in "iuf"]
    titles = [digest(row) for row in source.sample[: layout.first_data_row] if any(row)]
    skipped_rows = (*titles, *map(body.digest, closing))
    file_format = _file_format(source, options, decimals, numeric, places, skipped_rows)
    table = pd.DataFrame(typed, copy=False)
    table.index = pd.RangeIndex(len(table))
    table.attrs = {"notes": body.notes, "columns": names, "format": file_format.to_json()}
    return table


def _read_body(
    source: Source, layout: Layout, options: Options, text: Columns, drop: Columns
) -> tuple[Body, Decimals, dict[str, int]]:
    """The body, its decimal mark, and the place of each column."""
    rows = source.sample[layout.first_data_row :]
    first_decimals = find_decimals(rows, source.separator, options.decimal)
    body = read_body(source, layout, first_decimals.mark_for_parser)
    places = body.name_places(body.places_without_index)

    # Only now is it known where the columns lie that have no say in the decimal mark.
    as_text = [places[name] for name in find_columns(list(places), text)]
    dropped = [places[name] for name in find_columns(list(places), drop)]
    ignored = as_text + dropped
    decimals = first_decimals
    if ignored:
        decimals = find_decimals(rows, source.separator, options.decimal, ignored)
    if as_text or decimals != first_decimals:
        body = read_body(source, layout, decimals.mark_for_parser, as_text)
    if len(places) < len(body.places):
        body.notes.append("Left out the unnamed first column: it is a saved index.")
    return body, decimals, places


def _file_format(
    source: Source,
    options: Options,
    decimals: Decimals,
    numeric: list[ParsedColumn],
    places: dict[str, int],
    skipped_rows: tuple[str, ...],
) -> FileFormat:
    mark = _settled_mark(decimals, numeric)
    others = [column.cells.name for column in numeric if column.decimal not in (None, mark)]
    width = max(places.values()) + 1
    return FileFormat(
        encoding=options.encoding,
        sheet=source.sheet,
        separator=source.separator,
        decimal=mark,
        decimal_was_given=options.decimal is not None,
        has_thousands=any(column.has_thousands for column in numeric),
        other_decimal_columns=tuple(others),
        gap_marks=options.gap_marks,
        width=width,
        skipped_places=tuple(sorted(set(range(width)) - set(places.values()))),
        skipped_rows=skipped_rows,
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
