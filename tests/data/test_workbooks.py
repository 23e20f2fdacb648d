import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.styles import Font
from scipy.io import savemat

from ga_elm import load_dataset, read_table

TABLE = pd.DataFrame(
    {"site": [*"aaabbbcccddd"], "x": np.sin(np.arange(12)), "y": np.arange(12) ** 2 % 7}
)


@pytest.fixture
def book():
    workbook = openpyxl.Workbook()
    for row in [list(TABLE), *TABLE.to_numpy().tolist()]:
        workbook.active.append(row)
    return workbook


@pytest.fixture
def read(book, tmp_path):
    def reader(**options):
        book.save(tmp_path / "book.xlsx")
        return read_table(tmp_path / "book.xlsx", **options)

    return reader


def add_sheet(book, rows):
    sheet = book.create_sheet("other")
    for row in range(rows):
        sheet.append([row % 7, row % 5])
    return sheet


def test_a_hidden_sheet_is_not_the_data(book, read):
    add_sheet(book, 100).sheet_state = "hidden"
    pd.testing.assert_frame_equal(read(), TABLE)
    assert len(read(sheet="other")) == 100


@pytest.mark.parametrize(("rows", "expected"), [(20, 12), (100, 100)])
def test_the_first_sheet_is_the_data_unless_it_is_much_smaller(book, read, rows, expected):
    add_sheet(book, rows)
    assert len(read()) == expected


def test_a_merged_value_is_in_each_of_its_rows(book, read):
    for top in 2, 5, 8, 11:
        book.active.merge_cells(f"A{top}:A{top + 2}")
    pd.testing.assert_frame_equal(read(), TABLE)


@pytest.mark.parametrize(("cell", "place"), [("B4", "4, column 'x'"), ("A5", "5, column 'site'")])
def test_an_error_cell_is_refused_with_its_place(book, read, cell, place):
    book.active[cell] = "#DIV/0!"
    with pytest.raises(ValueError, match=f"row {place}: '#DIV/0!'"):
        read()
    assert read(na="#DIV/0!").isna().to_numpy().sum() == 1


def test_formulas_with_no_stored_values(book, read):
    book.active["D1"] = "z"
    for row in range(2, 14):
        book.active[f"D{row}"] = f"=B{row}*2"
    with pytest.raises(ValueError, match="row 2, column 'z': the formula has no stored value"):
        read()
    pd.testing.assert_frame_equal(read(drop=["z"]), TABLE)


def test_a_total_that_was_never_computed(book, read):
    book.active.append(["Total", "=SUM(B2:B13)", "=SUM(C2:C13)"])
    pd.testing.assert_frame_equal(read(), TABLE)


def test_a_far_cell_counts_only_if_it_has_a_value(book, read):
    book.active["XFD7000"].font = Font(bold=True)
    pd.testing.assert_frame_equal(read(), TABLE)
    book.active["XFD7000"] = 1
    with pytest.raises(ValueError, match="limit of 100,000,000 cells"):
        read()


@pytest.mark.parametrize("cells", [["F2", "F3"], ["D5"], ["F1", "F2"], ["F1"], ["F20", "G3"]])
def test_notes_in_the_margin(book, read, cells):
    for cell in cells:
        book.active[cell] = "see log"
    pd.testing.assert_frame_equal(read(), TABLE)
    assert "beside the table" in read().attrs["notes"][0]


X = np.random.default_rng(0).normal(size=(20, 3))
Y = X.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(
    "variables",
    [
        {"X": X, "y": Y},
        {"y": Y.T, "X": X.T, "rate": 50},
        {"X": X, "y": Y.ravel(), "X_test": X[:5], "y_test": Y[:5]},
        {"data": np.hstack([X, Y])},
        {"data": {"X": X, "y": Y}},
    ],
)
def test_matlab_files(tmp_path, variables):
    savemat(tmp_path / "data.mat", variables)
    dataset = load_dataset(tmp_path / "data.mat")
    assert np.array_equal(dataset.X, X)
    assert np.array_equal(dataset.Y, Y)


def test_matlab_labels_and_more_features_than_rows(tmp_path):
    labels = np.array(["low", "high"] * 3, dtype=object)
    savemat(tmp_path / "data.mat", {"spectra": np.tile(X[:6], 5), "grade": labels, "rate": 50})
    dataset = load_dataset(tmp_path / "data.mat")
    assert (dataset.X.shape, dataset.y.tolist()) == ((6, 15), labels.tolist())
    assert "Left out rate" in dataset.summary()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"MATLAB 7.3".ljust(124) + b"\0\2IM", "flag -v7"), (b"MATLAB 5.0\0junk", "MATLAB file")],
)
def test_matlab_files_that_cannot_be_read(tmp_path, content, message):
    (tmp_path / "data.mat").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_table(tmp_path / "data.mat")
