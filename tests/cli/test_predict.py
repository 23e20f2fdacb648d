"""`predict` reads a file as `fit` did."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat
from sklearn.pipeline import make_pipeline

from ga_elm import ELMRegressor, TableEncoder, load_dataset, save_model
from ga_elm.cli import main
from ga_elm.data.reading.source import Options
from ga_elm.evaluation.predictions import predict_file, prediction_table


def fit(path, **reading):
    """A model as `ga-elm fit` makes it, and its own predictions for the rows."""
    dataset = load_dataset(path, task="regression", **reading)
    model = make_pipeline(TableEncoder(), ELMRegressor(8, C=100, random_state=0))
    model.fit(dataset.X, dataset.y)
    return model, prediction_table(model, dataset.X).sort_index()["prediction"].to_numpy()


def predictions(model, path, **options):
    return predict_file(model, path, Options(**options))[0]["prediction"].to_numpy()


def german(cell):
    if isinstance(cell, str | bool):
        return cell
    return f"{cell:,}".translate(str.maketrans(",.", ".,"))


def text_file(separator=",", cell=lambda cell: cell, encoding="utf-8", end="\n"):
    def write(path, rows):
        with path.open("w", encoding=encoding, newline="") as file:
            writer = csv.writer(file, delimiter=separator, lineterminator=end)
            writer.writerows([cell(value) for value in row] for row in rows)

    return write


def workbook(path, rows):
    with path.open("wb") as file:
        pd.DataFrame(rows, dtype=object).to_excel(
            file, header=False, index=False, engine="openpyxl"
        )


SPELLINGS = {
    "plain": text_file(),
    "CR and UTF-16": text_file(encoding="utf-16", end="\r"),
    "tabs in GBK": text_file("\t", encoding="gbk"),
    "spaces": text_file(" "),
    "German": text_file(";", german),
    "thousands": text_file(cell=lambda c: c if isinstance(c, str | bool) else f"{c:,}"),
    "capitals": text_file(cell=lambda c: str(c).upper() if isinstance(c, bool) else c),
    "workbook": workbook,
}
COLUMNS = {
    "温度": lambda rng, n: rng.normal(20, 5, n).round(3).tolist(),
    "load": lambda rng, n: rng.integers(1, 9000, n).tolist(),
    "level": lambda rng, n: [["NA", "ND", 2.5, 7][i] for i in [2, 3, *rng.integers(4, size=n - 2)]],
    "ok": lambda rng, n: (rng.random(n) > 0.5).tolist(),
    "grade": lambda rng, n: rng.choice(["Good", "Average", "Total", "South East"], n).tolist(),
    "code": lambda rng, n: [
        "x",
        "y",
        "x",
        *rng.choice(["x", "y", "x", "y", "x", "01"], n - 3).tolist(),
    ],
}


def random_rows(seed, names):
    rng = np.random.default_rng(seed)
    columns = [COLUMNS[name](rng, 16) for name in names]
    target = rng.uniform(1, 9, 16).round(4).tolist()
    return [list(row) for row in zip(*columns, target, strict=True)]


tables = {
    "seed": st.integers(0, 999),
    "names": st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4, unique=True),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@settings(max_examples=6)
@given(**tables, frame=st.sampled_from(["header", "none", "titles", "offset"]))
def test_predict_reproduces_fit(tmp_path, spelling, seed, names, frame):
    rows = random_rows(seed, names)
    header = [*names, "y"]
    top = {"none": [], "offset": [], "header": [header]}.get(frame)
    bottom = []
    if frame == "titles":
        top = [["Rig"], [], header, ["unit"] * len(header)]
        bottom = [[], ["Checked"]]
    if frame == "offset" and spelling != "spaces":
        rows = [["", *row] for row in rows]
    path = tmp_path / "table"
    write = SPELLINGS[spelling]
    write(path, [*top, *rows, *bottom])
    model, expected = fit(path, na="ND")
    assert len(expected) == len(rows)

    order = np.random.default_rng(seed).permutation(len(rows))
    for chosen in [range(len(rows)), order, *order[:4, None]]:
        write(path, [*top, *(rows[index] for index in chosen), *bottom])
        np.testing.assert_allclose(predictions(model, path), expected[chosen], atol=1e-4)


@pytest.mark.parametrize("trained_on", SPELLINGS)
@settings(max_examples=4)
@given(**tables)
def test_another_spelling_gives_the_same_or_a_message(tmp_path, trained_on, seed, names):
    rows = [[*names, "y"], *random_rows(seed, names)]
    path = tmp_path / "table"
    SPELLINGS[trained_on](path, rows)
    model, expected = fit(path, na="ND")
    for write in SPELLINGS.values():
        for count in 1, 16:
            write(path, [row[::-1] for row in rows[: count + 1]])
            try:
                found = predictions(model, path)
            except ValueError as error:
                assert "decimal mark" in str(error)  # noqa: PT017
            else:
                np.testing.assert_allclose(found, expected[:count], atol=1e-4)


@pytest.fixture
def trained(tmp_path):
    """Fit on a file's text, and return a function from a new file's text to its encoded rows."""

    def trainer(content, **reading):
        path = tmp_path / "table.csv"
        path.write_text(content, encoding=reading.get("encoding", "utf-8"))
        encoder = TableEncoder().fit(load_dataset(path, task="regression", **reading).X)
        encoder.predict = encoder.transform

        def encoded(new):
            path.write_text(new, encoding=reading.get("encoding", "utf-8"))
            return predict_file(encoder, path, Options())[0].to_numpy().tolist()

        return encoded

    return trainer


GRADES = "Good,5,1\nPoor,3,2\nAverage,4,7\nGood,1,4\nPoor,7,3\nAverage,9,8\n"


def test_no_row_is_taken_for_a_total(trained):
    encoded = trained("grade,n,y\n" + GRADES)
    assert [row[0] for row in encoded("grade,n\nGood,5\nPoor,5\nAverage,5\n")] == [5, 5, 5]
    assert len(encoded("grade,n\nGood,1\nPoor,2\nGood,4\nTotal,7\n")) == 4


def test_a_likely_total_is_noted(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("grade,n,y\n" + GRADES)
    model, _ = fit(path)
    path.write_text("grade,n,y\n" + GRADES + "Total,29,25\n")
    table, notes = predict_file(model, path, Options())
    assert len(table) == 7
    assert "Row 8 may be a summary" in notes[0]


def test_the_total_that_fit_left_out_is_left_out_again(trained):
    content = "grade,n,y\n" + GRADES + "Gesamt,29,25\n"
    assert len(trained(content)(content)) == 6


def test_no_row_is_taken_for_a_header(trained):
    rows = "Average,unknown\nGood,5\nPoor,3\n"
    assert len(trained(GRADES, na="unknown")(rows)) == 3
    assert len(trained("grade,n,y\n" + GRADES, na="unknown")("grade,n\n" + rows)) == 3
    with pytest.raises(ValueError, match="row 2, column 'n': 'unknown' is not a number"):
        trained("grade,n,y\n" + GRADES)("grade,n\n" + rows)


def test_a_gap_does_not_shift_nameless_columns(trained):
    assert trained(GRADES)(",5,1\n") == [[5, 0, 0, 0]]
    with pytest.raises(ValueError, match="4 columns, but the model's training file had 3"):
        trained(GRADES)("17,Good,5,1\n")


@pytest.mark.parametrize("other", ["2", "2,0"])
def test_the_decimal_mark_is_remembered(trained, other):
    content = "a\tb\ty\n" + "1.500\t2\t3\n2.500\t4\t1\n3.000\t1\t7\n" * 2
    assert trained(content, decimal=",")(f"a\tb\n2.500\t{other}\n") == [[2500, 2]]
    assert trained(content, decimal=".")("a\tb\n2,500\t2\n") == [[2500, 2]]
    with pytest.raises(ValueError, match="2,500 could have a decimal mark"):
        trained(content)("a\tb\n2,500\t2\n")


def test_thousands_marks_are_expected_only_in_a_file_like_the_training_file(trained):
    encoded = trained("a;b;y\n" + "1.500;2,5;3\n2.500;4;1\n3.000;1;7\n" * 2)
    assert encoded("a;b\n2.500;2\n") == [[2500, 2]]
    for separator in "\t,":
        with pytest.raises(ValueError, match="could have a decimal mark"):
            encoded(f"a{separator}b\n2.500{separator}2\n")


def test_a_column_with_the_other_mark_is_remembered(trained):
    encoded = trained(
        "a,b,y\n" + '25.461,"27,3",1\n26.102,"28,125",2\n24.900,"2,5",4\n' * 2, decimal="."
    )
    assert encoded('a,b\n26.102,"28,125"\n') == [[26.102, 28.125]]
    assert encoded('a,b\n25.461,"27,3"\n') == [[25.461, 27.3]]


def test_a_named_encoding_is_remembered(trained):
    encoded = trained("kind,y\n" + "север,1\nюг,2\n" * 3, encoding="cp1251")
    assert encoded("kind\nюг\n") == [[0, 1]]


def test_other_spellings_of_a_category(trained):
    encoded = trained("code,site,y\n" + "1,North,1\n2,South,2\n3,North,4\n" * 2, text="code")
    new = 'SITE,Code\nnorth,2.0\nNorth ,02\nＮｏｒｔｈ,"2,0"\n'
    assert encoded(new) == [[0, 1, 0, 1, 0]] * 3


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("grade,n\nGood,5\nPoor\nGood,3\n", "row 3 has fewer cells"),
        ("grade,n,n\nGood,5,6\n", "more than one column is named 'n'"),
        ("grade\nGood\n", "no column 'n'"),
        ("Good,5\n", "no row has any of the model's names"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(trained, new, message):
    with pytest.raises(ValueError, match=message):
        trained("grade,n,y\n" + GRADES)(new)


def test_a_matlab_file_of_one_row(tmp_path):
    X = np.random.default_rng(0).normal(size=(12, 3))
    savemat(tmp_path / "data.mat", {"X": X, "y": X.sum(axis=1)})
    model, expected = fit(tmp_path / "data.mat")
    savemat(tmp_path / "data.mat", {"X": X[:1]})
    np.testing.assert_allclose(predictions(model, tmp_path / "data.mat"), expected[:1], atol=1e-4)


def test_models_fitted_in_python(tmp_path, data):
    table = pd.DataFrame(data[0], columns=[*"abc"])
    table.to_csv(tmp_path / "t.csv", index=False)
    for X in table, data[0]:
        model = ELMRegressor(4, random_state=0).fit(X, data[1])
        np.testing.assert_allclose(predictions(model, tmp_path / "t.csv"), model.predict(X), 1e-4)
    table.reset_index().to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match="4 columns, but the model takes 3"):
        predictions(model, tmp_path / "t.csv")


def test_unusual_rows_are_predicted_and_noted(tmp_path, capsys):
    path = tmp_path / "t.csv"
    rows = [line.split(",") for line in GRADES.split()]
    path.write_text("grade,n,m,y\n" + "".join(f"{g},{n},{y},{y}\n" for g, n, y in rows))
    save_model(fit(path)[0], tmp_path / "model.npz")
    path.write_text("grade,n,m\nGood,5,2\nGood,9000,2\nFair,5,2\nGood,,\n")
    assert main(["predict", str(tmp_path), str(path)]) == 0
    printed = capsys.readouterr()
    assert pd.read_csv(io.StringIO(printed.out))["prediction"].notna().sum() == 4
    assert printed.err.replace("ga-elm: note: ", "").splitlines() == [
        "In row 3, column 'n' is far outside its training range of 1 to 9: 9000.",
        "In row 4, column 'grade' has a category that was not seen in training: 'Fair'.",
        "In row 5, most inputs are blank: n, m.",
    ]


def test_the_command_line_names_the_flag(tmp_path, capsys):
    (tmp_path / "t.csv").write_text("a;y\n1.234;5\n2.345;6\n")
    assert main(["fit", str(tmp_path / "t.csv"), "--out", str(tmp_path / "out")]) == 1
    assert "pass --decimal . or --decimal ," in capsys.readouterr().err
