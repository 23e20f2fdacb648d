"""CSV and other text files: their encoding, their separator, and rows that do not line up."""

import codecs
import csv
import io
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import compress, islice
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from ..cells import clean, is_gap, is_number
from ..labels import TRUTH_VALUES
from ..times import is_date
from ..wording import option
from .source import SAMPLE_ROWS, SEPARATORS, Grid, Options, Source, check_width

_EXCEL_HINT = re.compile(r'"?sep=([\t;|, ])"?\s*')
_NO_DECIMAL_MARK = "\x1f"  # With this as its mark, pandas leaves 1.234 and 1,234 as text.
_JUDGED_ROWS = 20
# Bytes beyond ASCII come in runs in Chinese. Accents come alone, or as a pair within a word.
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]")
_ACCENT = re.compile(
    rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])|(?<=[a-z])[\x80-\xff]{2}(?=[a-z])"
)


class TextFile(Source):
    def __init__(self, path: Path, start: bytes, options: Options) -> None:
        """`start` is the beginning of the file, up to the end of a line."""
        super().__init__(sample=[])
        self._path = path
        self._encoding = _find_encoding(start, options)
        self._has_bare_returns = start.count(b"\r") > start.count(b"\r\n")
        self._has_line_breaks_in_cells = False
        if self._encoding != "utf-8" and not options.encoding:
            self.notes.append(
                f"Read the text as {self._encoding}; if it looks garbled, set {option('encoding')}."
            )

        with self._open() as file:
            lines = list(islice(file, SAMPLE_ROWS))
        if any("\0" in line for line in lines):
            raise ValueError(f"it is not text, or its encoding must be set by {option('encoding')}")
        check_width(max((line.count(mark) for line in lines[:5] for mark in ",;\t"), default=0))
        hint = _EXCEL_HINT.fullmatch(lines[0]) if lines else None
        if hint:
            lines[0] = "\n"
        separator = options.separator or (hint[1] if hint else _find_separator(lines, options))
        self.separator: str = separator

        rows = list(_split(lines, separator))
        self._width = max(map(len, rows), default=0)
        for number, row in enumerate(rows, 1):
            for cell in row:
                self._check_quotes(number, cell, len(row))
        self.sample = _cleaned(rows)
        if self._width == 1 and not options.separator and any("," in line for line in lines):
            self.notes.append(f"Read one column; if there are more, set {option('separator')}.")

    def body(self, first_row: int, as_text: Collection[int], decimal: str | None) -> pd.DataFrame:
        # Left to itself, pandas would make 1 of the label 01 in a stretch of rows without words.
        first_rows = self.sample[first_row : first_row + _JUDGED_ROWS]
        labels = {
            place
            for row in first_rows
            for place, cell in enumerate(row)
            if not (is_gap(cell) or is_number(cell) or cell.lower() in TRUTH_VALUES)
        }
        body = self._parse(first_row, dict.fromkeys([*labels, *as_text], object), decimal)
        body.index += first_row + 1
        for place, column in body.items():
            if column.dtype.kind == "O":
                codes, cells = pd.factorize(column)
                body[place] = pd.Categorical.from_codes(codes, cells, validate=False)
                self._check_column_quotes(body[place])
        return body

    def cell_counts(self, rows: Sequence[int]) -> list[int]:
        """How many cells each of these rows has. They count from 1, and are in order."""
        wanted = np.bincount(rows)[1:].tolist()
        with self._open() as file:
            if self._has_line_breaks_in_cells:
                return list(map(len, compress(_split(file, self.separator), wanted)))
            lines = list(compress(file, wanted))  # Much quicker than splitting each line.
        if self.separator == " " or any('"' in line for line in lines):
            return list(map(len, _split(lines, self.separator)))
        return [line.count(self.separator) + 1 for line in lines]

    def _open(self) -> io.TextIOWrapper:
        codec = "utf-8-sig" if self._encoding == "utf-8" else self._encoding
        return io.TextIOWrapper(self._path.open("rb"), codec)

    def _parse(self, first_row: int, types: dict[int, type], decimal: str | None) -> pd.DataFrame:
        mixed_types = warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning)
        with mixed_types, self._open() as file:
            try:
                return pd.read_csv(
                    # From a path, pandas is quicker, but it miscounts lines that end in a bare CR.
                    file if self._has_bare_returns else self._path,
                    compression=None,
                    encoding=None if self._has_bare_returns else self._encoding,
                    sep=r"\s+" if self.separator == " " else self.separator,
                    decimal=decimal or _NO_DECIMAL_MARK,
                    dtype=types,
                    header=None,
                    names=range(self._width + 1),  # One to spare, for a closing separator.
                    skiprows=first_row,
                    skip_blank_lines=False,
                    skipinitialspace=True,
                    keep_default_na=False,
                    na_values=[""],
                )
            except pd.errors.ParserError as error:
                cause = str(error).split("error: ")[-1]
                unclosed = re.search(r"EOF inside string starting at row (\d+)", cause)
                if unclosed:
                    cause = f"a quotation mark in row {int(unclosed[1]) + 1} is never closed"
                raise ValueError(f"its rows do not line up: {cause}") from None

    def _check_column_quotes(self, column: pd.Series) -> None:
        cells = column.cat.categories.tolist()
        broken = [cell for cell in cells if isinstance(cell, str) and "\n" in cell]
        if broken:
            for row, cell in column[column.isin(broken)].items():
                self._check_quotes(row, cell, len(self.sample[-1]))

    def _check_quotes(self, row: int, cell: str, width: int) -> None:
        """A cell may hold line breaks, but not whole rows: that is the work of a stray quote."""
        breaks = cell.count("\n")
        if not breaks:
            return
        self._has_line_breaks_in_cells = True
        is_as_wide = cell.count(self.separator) >= max(1, width - 1) * breaks
        pieces = cell.replace("\n", self.separator).split(self.separator)
        if is_as_wide and (breaks > 2 or any(is_number(clean(piece)) for piece in pieces)):
            raise ValueError(
                f"a quotation mark in row {row} is not closed there, so that one cell swallows "
                "the following rows; remove the mark, or close it"
            )


def _find_encoding(start: bytes, options: Options) -> str:
    if options.encoding:
        try:
            "a".encode(options.encoding)  # Python also has codecs that are not for text.
            return codecs.lookup(options.encoding).name.removesuffix("-sig")
        except LookupError:
            raise ValueError(f"{option('encoding', options.encoding)} is no encoding") from None
    known = ["utf_8", "utf_16", "gb18030", "cp1252"]
    if options.training_format.encoding:
        known[2:] = [options.training_format.encoding]
    matches = charset_normalizer.from_bytes(start, threshold=100, cp_isolation=known)
    possible = {name for match in matches for name in match.could_be_from_charset}
    if not possible:
        raise ValueError(f"it is not text, or its encoding must be set by {option('encoding')}")
    if "utf_8" in possible:
        return "utf-8"
    # With few such letters the library ranks these two by chance, whatever its arguments.
    if {"gb18030", "cp1252"} <= possible:
        accents = len(_ACCENT.findall(start))
        return "cp1252" if 2 * accents >= len(_BEYOND_ASCII.findall(start)) else "gb18030"
    return codecs.lookup(matches[0].encoding).name


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _cleaned(rows: Iterable[list[str]]) -> Grid:
    return [[clean(cell) for cell in row] for row in rows]


def _find_separator(lines: list[str], options: Options) -> str:
    grids = {}
    # Spaces also split what a tab splits, so they stay the last resort.
    trained_on = (options.training_format.separator or "").strip(" ")
    for separator in dict.fromkeys([trained_on or SEPARATORS[0], *SEPARATORS]):
        try:
            grids[separator] = _cleaned(_split(lines, separator))
        except csv.Error:  # A cell grew too long, so this is not the separator.
            continue
    if not grids:
        raise ValueError(f"it has a cell of more than {csv.field_size_limit():,} characters")
    if trained_on != "," and len(grids) > 1 and _has_commas_only_in_numbers(lines):
        grids.pop(",", None)
    if any(map(options.suitability, grids.values())):
        return max(grids, key=lambda separator: options.suitability(grids[separator]))
    return max(grids, key=lambda separator: _well_formed_digits(grids[separator]))


def _has_commas_only_in_numbers(lines: list[str]) -> bool:
    """As in one named column of decimal commas: a separator would part the names too."""
    cells = [clean(line) for line in lines if line.strip() and not line.startswith(("# ", "% "))]
    words = [cell for cell in cells if not (is_number(cell) or is_gap(cell))]
    return bool(words) and words[0] == cells[0] and not any("," in cell for cell in words)


def _well_formed_digits(grid: Grid) -> int:
    """The digits that lie in proper numbers and dates, or -1 if most rows were not split."""
    rows = [row for row in grid if any(row) and not row[0].startswith("# ")]
    if 2 * sum(len(row) > 1 for row in rows) <= len(rows):
        return -1
    cells = [cell for row in rows[-_JUDGED_ROWS:] for cell in row]
    values = [cell for cell in cells if is_number(cell) or is_date(cell)]
    return sum(map(str.isdigit, "".join(values)))
