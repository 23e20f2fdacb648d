"""Text files and workbooks, each parsed into its header and its body of raw cells."""

import io
import re
import warnings
import zipfile
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import pandas as pd
from python_calamine import CalamineWorkbook

from .cells import clean, decimal_mark, is_gap, is_number
from .layout import SEPARATORS, Grid, Layout, find_layout, find_separator, split

MOST_BYTES, MOST_COLUMNS, _MOST_SHEET_CELLS = 2**31, 10_000, 10**8
_SAMPLE_ROWS, _SAMPLE_BYTES = 200, 2**23
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class Source(NamedTuple):
    names: list[str]
    body: pd.DataFrame  # Indexed by row number in the file. Columns may be numbers already.
    decimal: str | None
    notes: list[str]


def read_source(
    path: Path,
    sheet: str | int | None,
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    header: int | None,
    as_text: Collection[int],
) -> Source:
    if path.exists() and not path.is_file():
        raise ValueError("it is not a regular file")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"the file is larger than the limit of {MOST_BYTES // 2**30} GiB")
    with path.open("rb") as file:
        content = file.read(_SAMPLE_BYTES)
    if len(content) == _SAMPLE_BYTES:  # End on a whole line, and in UTF-16 on a whole character.
        end = content.rfind(b"\n") + 1 or _SAMPLE_BYTES
        content = content[: end + end % 2 * (b"\0" in content)]
    if content.startswith(_WORKBOOK_SIGNATURES):
        return _read_workbook(path.read_bytes(), sheet, decimal, header)
    return _read_text(path, content, encoding, separator, decimal, header, as_text)


def _read_text(
    path: Path,
    content: bytes,
    encoding: str | None,
    separator: str | None,
    decimal: str | None,
    header: int | None,
    as_text: Collection[int],
) -> Source:
    known = [encoding] if encoding else ["utf_8", "utf_16", "gb18030", "cp1252"]
    matches = charset_normalizer.from_bytes(content, threshold=100, cp_isolation=known)
    match = max(matches, key=lambda m: m.encoding == "utf_8", default=None)  # Valid UTF-8 is UTF-8.
    if match is None or "\0" in str(match):
        raise ValueError(f"it is not text in {', '.join(known)}; name its encoding with --encoding")
    codec = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
    lines = list(islice(io.TextIOWrapper(io.BytesIO(content), codec), _SAMPLE_ROWS))
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):  # Excel's hint.
        separator, lines[0] = separator or declared[1], "\n"
    _check_columns(max((line.count(mark) for line in lines[:5] for mark in ",;\t"), default=0))
    separator = separator or find_separator(lines)
    if separator not in SEPARATORS:
        raise ValueError(f"--separator must be one of {SEPARATORS}, got {separator!r}")
    grid = split(lines, separator)
    layout = _layout(grid, header)
    sample = grid[layout.first_data_row :]
    decimal = decimal or decimal_mark(cell for row in sample[:20] for cell in row)
    decimal = decimal or ("." if separator == "," else None)
    width = max(map(len, [layout.names, *sample]))
    labels = {i for row in sample[:5] for i, c in enumerate(row) if not (is_gap(c) or is_number(c))}
    # 1.234 may yet turn out to be a thousand where semicolons part the cells.
    unparsed = range(width) if separator == ";" and not decimal else as_text
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            body = pd.read_csv(
                path,  # From a path, pandas parses in threads.
                compression=None,
                encoding=match.encoding,
                sep=r"\s+" if separator == " " else separator,
                decimal=decimal or ".",
                dtype=dict.fromkeys(labels, "category") | dict.fromkeys(unparsed, object),
                header=None,
                names=range(width + 1),  # One to spare, for rows that end in a separator.
                skiprows=layout.first_data_row,
                skip_blank_lines=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=[""],
            )
    except UnicodeDecodeError:
        raise ValueError(f"it starts as {codec} but does not stay so; set --encoding") from None
    except pd.errors.ParserError as error:
        raise ValueError(f"its rows do not line up: {str(error).split('error: ')[-1]}") from None
    body.index += layout.first_data_row + 1
    if separator == " ":
        counts = body.notna().sum(axis=1).loc[lambda count: count > 0]
        if counts.nunique() > 1:
            row = (counts != counts.mode()[0]).idxmax()
            raise ValueError(
                f"row {row} has {counts[row]} values where most have {counts.mode()[0]}, and "
                "spaces cannot show which is missing; write NA for a gap, or set --separator"
            )
    return Source(layout.names, body, decimal, [])


def _read_workbook(
    content: bytes, sheet: str | int | None, decimal: str | None, header: int | None
) -> Source:
    try:
        _check_unpacked_size(content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in workbook.sheet_names
        }
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the parser is no Exception.
        raise ValueError(f"it cannot be read as a workbook: {error}") from None
    filled = [name for name in sheets if sheets[name].height]
    if sheet is None:  # A cover or notes sheet often comes first.
        sheet = max(filled, key=lambda name: sheets[name].height * sheets[name].width, default=1)
    if str(sheet) not in sheets:
        if not str(sheet).isdigit() or not 1 <= int(sheet) <= len(sheets):
            raise ValueError(f"it has no sheet {sheet!r}; choose from {', '.join(sheets)}")
        sheet = list(sheets)[int(sheet) - 1]
    rows = sheets[str(sheet)].to_python(skip_empty_area=False)
    layout = _layout([[cell_text(cell) for cell in row] for row in rows[:_SAMPLE_ROWS]], header)
    body = pd.DataFrame(rows[layout.first_data_row :])
    body.index += layout.first_data_row + 1
    notes = [f"Read sheet {sheet}; --sheet chooses from {', '.join(filled)}."] * (len(filled) > 1)
    return Source(layout.names, body, decimal, notes)


def cell_text(cell: Any) -> str:
    return clean(str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell))


def _layout(grid: Grid, header: int | None) -> Layout:
    if not any(map(any, grid)):
        raise ValueError("it holds no table")
    _check_columns(max(map(len, grid)))
    return find_layout(grid, header)


def _check_columns(count: int) -> None:
    if count > MOST_COLUMNS:
        raise ValueError(f"it has more columns than the limit of {MOST_COLUMNS:,}")


def _check_unpacked_size(content: bytes) -> None:
    """The parser allocates a sheet's whole rectangle, and ends the process if it cannot."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES // 2**30} GiB")
        for name in archive.namelist():
            corner = re.search(
                rb'<dimension ref="\w+:([A-Z]+)(\d+)"', archive.open(name).read(4096)
            )
            letters, rows = corner.groups() if corner else (b"", 0)
            columns = sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
            if columns * int(rows) > _MOST_SHEET_CELLS:
                raise ValueError(
                    f"a sheet spans more than the limit of {_MOST_SHEET_CELLS:,} cells"
                )
