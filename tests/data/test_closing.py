import numpy as np
import pandas as pd
import pytest

from ga_elm import read_table

RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame({"a": RNG.uniform(1, 9, 12).round(2), "y": RNG.integers(10, 90, 12)})
FIRST_COLUMNS = {
    "categories": ["north", "south"] * 6,
    "names": [f"plot {i}" for i in range(12)],
    "numbers": range(1, 13),
    "dates": pd.date_range("2024-01-01", periods=12),
}


@pytest.fixture
def read(tmp_path):
    def reader(table, closing=()):
        (tmp_path / "t.csv").write_text(table.to_csv(index=False) + "".join(closing))
        return read_table(tmp_path / "t.csv")

    return reader


def row(label, statistic):
    return f"{label},{NUMBERS['a'].agg(statistic):.2f},{NUMBERS['y'].agg(statistic):.2f}\n"


@pytest.mark.parametrize("first", FIRST_COLUMNS)
@pytest.mark.parametrize(
    "closing",
    [
        *([row(label, "sum")] for label in ("", "Subtotal", "All", "Gesamt", "合计")),
        [row("Mittel", "mean")],
        [row("Total", "sum"), row("Mean", "mean"), row("SD", "std")],
        [row("Min", "min"), row("Max", "max"), row("Mean", "mean"), "\n", "Source: our lab\n"],
        [f"Total,,{NUMBERS['y'].sum()}\n"],
    ],
    ids=lambda closing: closing[0].split(",")[0],
)
def test_summaries_are_known_by_their_values(read, first, closing):
    table = pd.concat([pd.DataFrame({"first": FIRST_COLUMNS[first]}), NUMBERS], axis=1)
    found = read(table, closing)
    pd.testing.assert_frame_equal(found, read(table))
    assert len(found.attrs["notes"]) == sum(line != "\n" for line in closing)
    assert "row 14" in found.attrs["notes"][0]


def test_sums_of_a_table_of_numbers_alone(read):
    assert len(read(NUMBERS, [row("", "sum")[1:]])) == 12


@pytest.mark.parametrize("label", ["Average", "Total", "All"])
def test_a_label_alone_makes_no_summary(read, label):
    assert (
        len(read(NUMBERS.set_index(pd.Index([*"ab"] * 6)).reset_index(), [f"{label},3,20"])) == 13
    )


def test_a_gap_filled_with_the_mean_makes_no_summary(read):
    assert len(read(NUMBERS, [f"{NUMBERS['a'].mean()},20"])) == 13


def test_ordinary_last_rows_stay(read):
    rng = np.random.default_rng(1)
    for _ in range(60):
        rows = rng.integers(4, 30)
        table = pd.DataFrame(rng.integers(0, rng.choice([2, 6, 50]), (rows, rng.integers(1, 4))))
        table.insert(0, "name", [f"n{i % rng.choice([3, 99])}" for i in range(rows)])
        assert len(read(table.add_prefix("x"))) == rows, table


def test_one_subtotal_within_the_table_is_refused(read):
    with pytest.raises(ValueError, match="row 14 holds the sums"):
        read(NUMBERS, [row("", "sum")[1:], "2.5,20\n3.5,70\n"])


@pytest.mark.parametrize("closing", [[], ["Total,100,1000\n"]])
def test_subtotals_are_refused(read, closing):
    table = NUMBERS.set_index(pd.Index([*"ab"] * 6)).reset_index()
    second = [table.to_csv(index=False, header=False), row("Summe", "sum")]
    with pytest.raises(ValueError, match=r"row 14 holds the sums.*all subtotals"):
        read(table, [row("Summe", "sum"), *second, *closing])
