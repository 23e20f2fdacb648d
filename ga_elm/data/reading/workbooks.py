"""Excel workbooks: which sheet holds the data, and what its cells show."""

import re
import zipfile
from collections.abc import Hashable, Sequence
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from ..cells import UNSAVED_FORMULA, cell_text, is_number
from ..wording import option
from .source import MOST_BYTES, MOST_CELLS, SAMPLE_ROWS, Grid, Options, Source, as_frame

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # Of xlsx, and of the older xls.
# The first sheet is the main one, unless it is a cover or a summary, with far fewer numbers.
_LEAST_SHARE_OF_LARGEST = 1 / 3

_DIMENSION = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<c [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>\s*<(?:v|f|is)\b')
# A formula whose result is the empty text has the type "str".
_FORMULA_WITHOUT_VALUE = re.compile(
    rb'<c (?![^>]*t="str")[^>]*?\br="([A-Z]+)(\d+)"[^>]*>'
    rb"<f\b[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>"
)


def open_workbook(path: Path, options: Options) -> Source:
    try:
        unsaved = _inspect_sheets(path) if zipfile.is_zipfile(path) else {}
        sheets, visible = _load_sheets(path)
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in the parser is no Exception.
        raise ValueError(f"it cannot be read as a workbook: {error}") from None
    filled = [name for name in sheets if sheets[name].height]
    if not filled:
        raise ValueError("it holds no table")
    name = _choose_sheet(sheets, [name for name in filled if name in visible] or filled, options)
    rows = _shown_cells(sheets[name], unsaved.get(name, []))
    source = Source(_as_text(rows[:SAMPLE_ROWS]), as_frame(rows), sheet=name)
    if len(filled) > 1:
        source.notes = [f"Read sheet {name}; {option('sheet')} chooses from {', '.join(filled)}."]
    return source


def _load_sheets(path: Path) -> tuple[dict[str, CalamineSheet], list[str]]:
    """The worksheets by name, and the names of those that are not hidden."""
    with path.open("rb") as file:  # From a path, the parser would trust the extension.
        workbook = CalamineWorkbook.from_filelike(file)
    entries = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    sheets = {}
    for entry in entries:
        try:
            sheets[entry.name] = workbook.get_sheet_by_name(entry.name, load_merged_cells=True)
        except MergedCellsNotSupported:
            sheets[entry.name] = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
    return sheets, [entry.name for entry in entries if entry.visible == SheetVisibleEnum.Visible]


def _choose_sheet(sheets: dict[str, CalamineSheet], candidates: list[str], options: Options) -> str:
    if options.sheet is not None:
        wanted = str(options.sheet)
        if wanted in sheets:
            return wanted
        if wanted.isdecimal() and 1 <= int(wanted) <= len(sheets):
            return list(sheets)[int(wanted) - 1]
        raise ValueError(f"it has no sheet {options.sheet!r}; choose from {', '.join(sheets)}")

    samples = {name: _as_text(sheets[name].to_python(nrows=SAMPLE_ROWS)) for name in candidates}
    candidates = [name for name in candidates if options.suitability(samples[name])] or candidates
    if options.training_format.sheet in candidates:
        return options.training_format.sheet
    numbers = {}
    for name in candidates:
        in_sample = sum(is_number(cell) for row in samples[name] for cell in row)
        numbers[name] = in_sample * sheets[name].height / len(samples[name])
    largest = max(candidates, key=lambda name: sheets[name].height * sheets[name].width)
    if not numbers[largest]:  # A table of text alone.
        return largest
    least = _LEAST_SHARE_OF_LARGEST * numbers[largest]
    return next(name for name in candidates if numbers[name] >= least)


def _as_text(rows: Sequence[Sequence[Hashable]]) -> Grid:
    return [list(map(cell_text, row)) for row in rows]


def _shown_cells(sheet: CalamineSheet, unsaved: list[tuple[int, int]]) -> list[list[Hashable]]:
    """The cells as a reader sees them: errors spelt out, and a merged value in each of its rows."""
    rows: list[list[Hashable]] = [
        [_error_text(cell) if type(cell) is CellError else cell for cell in row]
        if CellError in map(type, row)
        else [*row]
        for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
    ]
    for row, column in unsaved:
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = UNSAVED_FORMULA
    try:
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        merged = []
    for (top, column), (bottom, _) in merged:
        for cells in rows[top + 1 : bottom + 1]:
            if column < min(len(cells), len(rows[top])) and any(cell != "" for cell in cells):
                cells[column] = rows[top][column]
    return rows


def _error_text(error: CellError) -> str:
    return "" if error.value == "#N/A" else error.value  # People write =NA() for a gap.


def _inspect_sheets(path: Path) -> dict[str, list[tuple[int, int]]]:
    """Check an xlsx file's size, and find each sheet's formulas that have no stored value.

    The parser does neither: it shows such formulas as blanks, and it allocates a sheet's whole
    rectangle, ending the process if it cannot.
    """
    unsaved = {}
    with zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
            raise ValueError(f"it unpacks to more than the limit of {MOST_BYTES // 2**30} GiB")
        for name, member in _sheet_members(archive).items():
            xml = archive.read(member)
            # The declared size is quick to check, but it counts cells that only have a style.
            declared = _DIMENSION.search(xml)
            is_small = declared and _area(_positions(_DIMENSION, declared[0])) <= MOST_CELLS
            if not is_small and _area(_positions(_FILLED_CELL, xml)) > MOST_CELLS:
                raise ValueError(f"sheet {name} spans more than the limit of {MOST_CELLS:,} cells")
            if b"<f>" in xml or b"<f " in xml:
                unsaved[name] = _positions(_FORMULA_WITHOUT_VALUE, xml)
    return unsaved


def _sheet_members(archive: zipfile.ZipFile) -> dict[str, str]:
    """The archive's member for each sheet's name (ECMA-376, part 1, 18.2.19)."""
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: link.attrib["Target"] for link in links}
    members = {}
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        link_id = next(value for key, value in sheet.items() if key.endswith("}id"))
        member = "xl/" + targets.get(link_id, "").removeprefix("/xl/")
        if member in archive.namelist():
            members[sheet.attrib["name"]] = member
    return members


def _positions(pattern: re.Pattern[bytes], xml: bytes) -> list[tuple[int, int]]:
    """The row and the column, from 0, of each cell such as AB12 that a pattern finds."""
    positions = []
    for letters, digits in pattern.findall(xml):
        column = 0
        for letter in letters:
            column = 26 * column + letter - ord("A") + 1
        positions.append((int(digits) - 1, column - 1))
    return positions


def _area(positions: list[tuple[int, int]]) -> int:
    height = max((row + 1 for row, _ in positions), default=0)
    width = max((column + 1 for _, column in positions), default=0)
    return height * width
