import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ga_elm import read_table
from ga_elm.data import sources
from ga_elm.data.spreadsheet import to_csv

NAMES = ["温度", "kind", "load", "容量"]
ROWS = [
    [20.5 + i / 4, ["a b", "None", "NA"][i % 3], 1200 + 317 * i, (i - 5) / 7] for i in range(12)
]
EXPECTED = pd.DataFrame(ROWS, columns=NAMES)


def as_text(rows=(NAMES, *ROWS), separator=",", cell=str, end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end).writerows(map(cell, r) for r in rows)
    return text.getvalue()


def german(cell):
    return cell if isinstance(cell, str) else f"{cell:,}".translate(str.maketrans(",.", ".,"))


@pytest.fixture
def read(tmp_path):
    def reader(content, **options):
        (tmp_path / "table.csv").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return read_table(tmp_path / "table.csv", **options)

    return reader


FORMS = {
    "clean": as_text(),
    **{name: as_text().encode(name) for name in ("utf-8-sig", "utf-16", "gbk")},
    "CRLF": as_text(end="\r\n"),
    "tabs": as_text(separator="\t"),
    "spaces": as_text(separator=" "),
    "semicolons": as_text(separator=";"),
    "decimal commas and thousands": as_text(separator=";", cell=german),
    "quoted decimal commas": as_text(cell=german),
    "thousands": as_text(cell=lambda c: c if isinstance(c, str) else f"{c:,}"),
    "stray spaces": as_text(cell=lambda c: f" {c}\xa0"),
    "Excel's hint": "sep=;\n" + as_text(separator=";"),
    "titles": as_text([["Rig 3"], ["Year", 2024], [], NAMES, *ROWS]),
    "units": as_text([NAMES, ["°C", "", "kN", "Ah"], *ROWS]),
    "groups": as_text([["inputs", "", "", "output"], NAMES, *ROWS]),
    "blank rows": as_text([[], NAMES, [], *ROWS[:5], [""] * 4, *ROWS[5:], [], []]),
    "blank columns": as_text([["", *row[:2], "", *row[2:], ""] for row in (NAMES, *ROWS)]),
    "trailing separators": as_text([NAMES, *([*row, ""] for row in ROWS)]),
    "index": EXPECTED.to_csv(),
    "R's row names": as_text([NAMES, *([i + 1, *row] for i, row in enumerate(ROWS))]),
    "footer": as_text([NAMES, *ROWS, ["Total", "", 35322, 0.8], [], ["Source: our lab"]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_reads_as_the_clean_one(read, form):
    pd.testing.assert_frame_equal(read(FORMS[form]), EXPECTED, rtol=1e-14)


def test_cp1252_and_a_named_encoding(read):
    text = "Größe,Température\n1.5,été\n2.5,süß\n3.5,été\n"
    assert read(text.encode("cp1252")).equals(read(text))
    assert list(read("цена,вес\n1,2\n".encode("cp1251"), encoding="cp1251")) == ["цена", "вес"]


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16"])
@pytest.mark.parametrize("sample", [401, 402, 403])
def test_a_file_longer_than_the_sample(read, monkeypatch, encoding, sample):
    monkeypatch.setattr(sources, "_SAMPLE_BYTES", sample)
    assert read(as_text([NAMES, *ROWS * 5]).encode(encoding)).shape == (60, 4)


def test_no_header(read):
    table = read(as_text(ROWS))
    assert list(table) == [f"column {i}" for i in (1, 2, 3, 4)]
    pd.testing.assert_frame_equal(table.set_axis(NAMES, axis=1), EXPECTED)


def test_workbooks_with_numbers_as_text_and_a_cover_sheet(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="cover", index=False)
        EXPECTED.astype({"load": str}).to_excel(book, sheet_name="数据", startrow=2, startcol=1)
    for sheet in None, "数据", 2:
        pd.testing.assert_frame_equal(read_table(path, sheet=sheet), EXPECTED)
    with pytest.raises(ValueError, match="no sheet 'x'; choose from cover, 数据"):
        read_table(path, sheet="x")


def test_gaps(read):
    table = read("a,b,c\n1.5,x,-200\nNA,,2\n?,-200,-200.0\n2,none,3\n3,y,4\n", na=["-200"])
    assert table.isna().sum().tolist() == [2, 2, 2]


@pytest.mark.parametrize("row", [0, 4, 11])
@pytest.mark.parametrize("typo", ["12O0", "1.2.3", "inf", "1,5"])
def test_a_mistyped_cell_is_an_error_with_its_place(read, row, typo):
    rows = [[], NAMES, *map(list, ROWS)]
    rows[row + 2][2] = typo
    with pytest.raises(ValueError, match=f"row {row + 3}, column 'load'"):
        read(as_text(rows))
    assert read(as_text(rows), drop=["load"]).shape == (12, 3)
    assert read(as_text(rows), text=["load"])["load"][row] == typo


@pytest.mark.parametrize(
    ("content", "message", "options", "first"),
    [
        ("a;b\n1.234;5\n2.345;6\n", "--decimal", {"decimal": ","}, 1234),
        ("a\tb\n1,234\t5\n2,345\t6\n", "--decimal", {"decimal": ","}, 1.234),
        ("400,410,420\n1,5,2\n3,1,8\n4,4,9\n", "--header 1", {"header": 1}, 1),
        ("7,x,3\n1,5,2\n3,1,8\n4,4,9\n", "--header 0", {"header": 1}, 1),
    ],
)
def test_ambiguity_names_the_flag_that_settles_it(read, content, message, options, first):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert read(content, **options).iloc[0, 0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no table"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n1,234,5\n3,4\n", "row 3 has more cells"),
        ("a,b\n7,2,5\n9,4,1\n8,3,3\n", "row 2 has more cells"),
        ("a b c\n1 2 4\n4 5\n6 7 9\n1 1 5\n", "row 3 has 2 values"),
        (b"\x00\x01\x02" * 9, "not text"),
        (b"PK\x03\x04junk", "workbook"),
        ("1," * 20_000, "limit of 10,000"),
    ],
    ids=range(8),
)
def test_unreadable_files_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_file_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(sources, "MOST_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit"):
        read(as_text())


@settings(max_examples=300)
@given(st.sampled_from(list(FORMS)), st.lists(st.tuples(st.floats(0, 1), st.binary(max_size=3))))
def test_damage_gives_a_table_or_a_clear_error(read, form, edits):
    content = FORMS[form] if isinstance(FORMS[form], bytes) else FORMS[form].encode()
    for place, piece in edits:
        at = int(place * len(content))
        content = content[:at] + piece + content[at + 2 :]
    try:
        outcome = not np.isinf(read(content).select_dtypes("number")).any(axis=None)
    except ValueError as error:
        outcome = "table.csv: " in str(error)
    assert outcome


def test_written_text_cannot_run_as_a_formula():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-", "-3.5", "-a"], "n": [-1.5] * 5})
    lines = ["'=name,n", "'=1+1,-1.5", "'@x,-1.5", "-,-1.5", "-3.5,-1.5", "'-a,-1.5"]
    assert to_csv(table).splitlines() == lines
