import csv
import io
import re

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ga_elm import read_table
from ga_elm.data.reading import opening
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
    "quoted decimal commas": as_text(cell=lambda c: str(c).replace(".", ",")),
    "CR, below a blank line": as_text([[], NAMES, *ROWS], end="\r"),
    "names in a comment": "# made by rig 3\n# " + as_text(),
    "names in a comment, and spaces": "# " + as_text(separator=" ") + "# end of run 3\n",
    "a comment with another separator": f"# {' '.join(NAMES)}\n" + as_text(ROWS),
    "settings": as_text([["Device", "X100", "Rate", 50], [7, "on", 8, 9], [], NAMES, *ROWS]),
    "settings in words": as_text([["Device", "X100", "Rate", "fast"], [], NAMES, *ROWS]),
    "notes in the margin": as_text([NAMES, [*ROWS[0], "", "checked"], *ROWS[1:]]),
    "a stray spelling": as_text([NAMES, [20.5, "A b.", *ROWS[0][2:]], *ROWS[1:]]),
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
    monkeypatch.setattr(opening, "_START_BYTES", sample)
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
        ("a;b\n1.234;5\n2.345;6\n", "decimal='.'", {"decimal": ","}, 1234),
        ("a\tb\n1,234\t5\n2,345\t6\n", "decimal='.'", {"decimal": ","}, 1.234),
        ("400,410,420\n1,5,2\n3,1,8\n4,4,9\n", "header=1", {"header": 1}, 1),
        ("region,2019,2021,2022\nx,1,5,2\ny,3,1,8\nz,4,4,9\n", "header=1", {"header": 1}, "x"),
        ("region,2019\nx,1\ny,3\nz,4\n", "header=1", {"header": 1}, "x"),
        ("400.5,412,433\n" + "1,5,2\n3,1,8\n" * 3, "header=1", {"header": 1}, 1),
        ("0,1\n2.5,3.5\n1.5,0.5\n", "header=1", {"header": 1}, 2.5),
        ("7,x,3\n1,5,2\n3,1,8\n4,4,9\n", "header=0", {"header": 1}, 1),
    ],
)
def test_ambiguity_names_the_argument_that_settles_it(read, content, message, options, first):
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
        ("a,b,c\n1,2,4\n4,5\n6,7,9\n", "row 3 has fewer cells"),
        ("a,b,c,\n1,2,4,\n4,5,\n6,7,9,\n", "row 3 has fewer cells"),
        ("a,b,\n1,2,\n1,234,5,\n6,7,\n8,3,\n", "row 3 has more cells"),
        ("1,2,4\n4,5\n6,7,9\n", "row 2 has fewer cells"),
        ("1,2\n4,5,7\n6,7\n9,3\n", "row 2 has more cells"),
        ("a,b\n" + "1,2\n" * 300 + "3\n4,5\n", "row 302 has fewer cells"),
        ('a,b\n"x\ny",2\nx,3\nx\nx,5\n', "row 4 has fewer cells"),
        ("Temp (C) load\n1 2\n4 7\n", "quote any name that holds a space"),
        ('a,b\nx,1\n"x,2\n' + "x,3\n" * 9 + 'x",4\nx,5\n', "quotation mark in row 3"),
        ("a,b\n" + "x,3\n" * 300 + '"x,2\nx,3\n"x,4\n', "quotation mark in row 302"),
        ("a,b\n" + "x,3\n" * 300 + '"x,2\nx,3\n', "quotation mark in row 302"),
        ("a,b,y\nND,ND,3\n1,2,4\n5,3,1\n7,8,2\n", "row 2, column 'a'"),
        ("a,b\n1,#DIV/0!\n2,#DIV/0!\n4,3\n", "row 2, column 'b'.*spreadsheet's error"),
        ("a b c\n1 2 4\n4 5\n6 7 9\n1 1 5\n", "row 3 has fewer cells"),
        (b"\x00\x01\x02" * 9, "not text"),
        (b"PK\x03\x04junk", "workbook"),
        ("1," * 20_000, "limit of 10,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_unreadable_files_name_the_cause(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize("form", FORMS)
def test_each_line_above_or_below_the_data_is_the_header_or_in_a_note(read, form):
    table = read(FORMS[form])
    text = FORMS[form] if isinstance(FORMS[form], str) else as_text()
    lines = [line for line in text.splitlines() if line.strip(",") and line != "sep=;"]
    notes = " ".join(note for note in table.attrs["notes"] if "beside" not in note)
    named = {
        row for rows in re.findall(r"rows? ([\d, ]+)", notes) for row in re.findall(r"\d+", rows)
    }
    assert len(lines) == len(table) + len(named) + ("as the header" not in notes)


def test_numpy_savetxt(tmp_path):
    values = np.random.default_rng(0).normal(size=(6, 3))
    for delimiter, comments in (" ", "# "), (",", "# "), ("\t", "#"), (" ", "% "):
        np.savetxt(tmp_path / "t", values, delimiter=delimiter, header="a b y", comments=comments)
        pd.testing.assert_frame_equal(
            read_table(tmp_path / "t"), pd.DataFrame(values, None, [*"aby"])
        )


@pytest.mark.parametrize("name", ["#", "# of rooms", "% fat"])
def test_a_name_that_is_no_comment(read, name):
    assert list(read(f"{name},y\n1,5\n2,3\n4,4\n")) == [name, "y"]


@pytest.mark.parametrize("header", ["a,b,y\n", ""])
@pytest.mark.parametrize("first", ["ND,ND,3", "ND,ND,ND", "NA,NA,NA", ",,3"])
def test_first_rows_of_gaps_are_data(read, header, first):
    assert len(read(f"{header}{first}\n{first}\n1,2,4\n5,3,1\n7,8,2\n", na="ND")) == 5


def test_a_table_of_text_alone(read):
    rows = "red,big,yes\nblue,small,no\nred,small,no\nblue,big,yes\n" * 2
    assert read(rows).shape == (8, 3)
    for title in "", "Survey\n", "Device,X100,fast\n\n":
        table = read(f"{title}colour,size,ok\n{rows}")
        assert (list(table), len(table)) == (["colour", "size", "ok"], 8)


def test_a_cell_may_hold_a_line_break(read):
    table = read('place,y\n"High St, Leeds\nUK",1\nYork,\nHull,3\n')
    assert table["place"].tolist() == ["High St, Leeds UK", "York", "Hull"]


@pytest.mark.parametrize("top", ["load\n", "Rig 3\n\nload\n"])
def test_one_named_column_of_decimal_commas(read, top):
    table = read(top + "1,5\n2,75\nNA\n3,1\n4\n")
    pd.testing.assert_frame_equal(table, pd.DataFrame({"load": [1.5, 2.75, np.nan, 3.1, 4]}))
    assert "if there are more, set the argument `separator`" in table.attrs["notes"][0]
    with pytest.raises(ValueError, match="1,234 could have a decimal mark"):
        read(top + "1,234\n2,750\n")


@pytest.mark.parametrize("top", ["", "a,b\n", "Rig 3\na,b\n", "# a b\n"])
def test_two_columns_of_whole_numbers_are_no_decimal_commas(read, top):
    for bottom in "", "\nChecked\n":
        table = read(top + "1,5\n2,75\n3,1\n" + bottom)
        assert table.to_numpy().tolist()[:3] == [[1, 5], [2, 75], [3, 1]]


def test_lists_of_choices_are_no_decimal_commas(read):
    table = read('price,tags,y\n"7,201","1,2",3\n"8,300","2,3",4\n950,"1,2",5\n')
    assert table["price"].tolist() == [7201, 8300, 950]
    assert table["tags"].tolist() == ["1,2", "2,3", "1,2"]


def test_a_column_of_labels_has_no_say_in_the_decimal_mark(read):
    content = 'price,tags\n"7,201","10,12"\n"8,300","2,3"\n'
    assert read(content, text="tags")["price"][0] == read(content, drop="tags")["price"][0] == 7201


def test_a_file_with_both_marks(read):
    content = 'a,b\n25.461,"27,3"\n26.102,"28,1"\n24.900,29\n'
    with pytest.raises(ValueError, match=r"column 'a'.*decimal="):
        read(content)
    assert read(content, decimal=".").iloc[0].tolist() == [25.461, 27.3]
    assert read(content, decimal=",").iloc[0].tolist() == [25461, 27.3]


def test_a_mark_that_first_appears_late(read):
    start = "a;b\n" + "1;2\n3;7\n" * 150
    assert read(start + "1,5;2\n")["a"].iloc[-1] == read(start + "1.5;2\n")["a"].iloc[-1] == 1.5
    with pytest.raises(ValueError, match=r"row 302.*decimal="):
        read(start + "1.500;2\n")


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        *((word, "cp1252") for word in ("Temp °C", "µm", "Zürich", "Größe", "años", "µg/l °C")),
        *((word, "gbk") for word in ("男", "温度", "浓度（℃）", "溫度")),
    ],
)
@pytest.mark.parametrize("rows", [3, 3000])
def test_a_file_with_few_letters_beyond_ascii(read, word, encoding, rows):
    table = read((f"{word},y\n" + "1.5,2.5\n" * rows).encode(encoding))
    assert list(table) == [word, "y"]
    assert {"gbk": "gb18030"}.get(encoding, encoding) in table.attrs["notes"][0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf8", "UTF-8"])
def test_a_byte_order_mark_with_a_named_encoding(read, encoding):
    for saved in "utf-8", "utf-8-sig":
        assert list(read(as_text().encode(saved), encoding=encoding)) == NAMES


def test_reading_imports_neither_scikit_learn_nor_matplotlib(tmp_path):
    (tmp_path / "t.csv").write_text("a,y\n" + "1,2\n3,5\n4,9\n" * 2)
    script = "import ga_elm, ga_elm.data.new_rows; ga_elm.load_dataset(sys.argv[1]);"
    script += "print({'sklearn', 'matplotlib', 'scipy', 'numba'} & set(sys.modules))"
    assert oracles.python(script, tmp_path / "t.csv") == "set()"


def test_a_file_past_the_size_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(opening, "MOST_BYTES", 10)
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
