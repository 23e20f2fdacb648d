import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import image, pyplot

from ga_elm.reporting.bars import plot_importance, plot_scores
from ga_elm.reporting.classification import plot_confusion, plot_roc
from ga_elm.reporting.convergence import plot_convergence
from ga_elm.reporting.front import plot_front, plot_sizes
from ga_elm.reporting.regression import plot_parity, plot_predictions, plot_residuals
from ga_elm.reporting.study import plot_critical_difference, plot_losses

TEXT = r"_$\broken{$"
TABLE = pd.DataFrame({TEXT: [1.0, 2, 4], "b": [3.0, 2, 1]})
LOG = pd.DataFrame({"gen": [0, 1], "best": [2, 1]})
PLOTS = {
    plot_convergence: [{TEXT: LOG}],
    plot_front: [{TEXT: TABLE}],
    plot_predictions: [TABLE[TEXT], {TEXT: TABLE.b}],
    plot_parity: [TABLE[TEXT], {TEXT: TABLE.b}],
    plot_residuals: [TABLE[TEXT], {TEXT: TABLE.b}],
    plot_confusion: [[TEXT, "b"], ["b", "b"]],
    plot_roc: [["b", TEXT], [[0.6, 0.4], [0.2, 0.8]], ["b", TEXT]],
    plot_scores: [TABLE.mean()],
    plot_importance: [TABLE],
    plot_losses: [TABLE],
    plot_critical_difference: [pd.Series({TEXT: 1.2, "b": 1.8}), 1.0],
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def saved(figure, suffix):
    figure.savefig(buffer := io.BytesIO(), format=suffix)
    return buffer.getvalue()


@pytest.mark.parametrize("plot", PLOTS)
def test_every_plot_takes_axes_keeps_text_as_text_and_changes_no_setting(plot):
    figure, ax = pyplot.subplots()
    before = dict(matplotlib.rcParams)
    assert plot(*PLOTS[plot], ax=ax) is ax
    figure.draw_without_rendering()
    assert any(TEXT in text.get_text() for text in figure.findobj(matplotlib.text.Text))
    assert plot(*PLOTS[plot]).figure is not figure
    assert dict(matplotlib.rcParams) == before


def test_a_new_figure_fits_a_column_at_300_dpi_with_truetype_fonts():
    figure = plot_convergence(LOG).figure
    assert image.imread(io.BytesIO(saved(figure, "png"))).shape[1] == 3.5 * 300
    pdf = saved(figure, "pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def test_the_users_style_wins():
    cycle = matplotlib.rcsetup.cycler(color=["red", "blue"], linestyle=[":", "--"])
    theirs = {
        "font.size": 14,
        "figure.figsize": (4, 3),
        "savefig.dpi": 50,
        "axes.prop_cycle": cycle,
    }
    with matplotlib.rc_context(theirs):
        ax = plot_convergence({"a": LOG, "b": LOG})
        assert image.imread(io.BytesIO(saved(ax.figure, "png"))).shape[:2] == (150, 200)
    assert ax.xaxis.label.get_fontsize() == 14
    assert [(line.get_color(), line.get_linestyle()) for line in ax.lines] == [
        ("red", ":"),
        ("blue", "--"),
    ]


def test_a_parity_plot_has_equal_axes():
    ax = plot_parity([0, 1, 2], [5, 5, 9])
    assert ax.get_xlim() == ax.get_ylim()
    assert ax.get_aspect() == 1


def test_predictions_are_drawn_against_time_in_order():
    actual = pd.Series([3.0, 2, 1], pd.date_range("2024", periods=3)[::-1], name="Load (MW)")
    ax = plot_predictions(actual, {"a": [30, 20, 10], "b": [6, 5, 4]})
    assert [line.get_ydata().tolist() for line in ax.lines] == [[1, 2, 3], [10, 20, 30], [4, 5, 6]]
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Time", "Load (MW)")
    with pytest.raises(ValueError, match="3 actual values, but a has 2"):
        plot_predictions(actual, {"a": [1, 2]})


def test_a_compact_front_names_each_models_inputs_and_rings_the_chosen():
    front = pd.DataFrame({"inputs": [1, 3], "neurons": [2, 8], "loss": [5.0, 4.0]})
    ax = plot_sizes(front, chosen=1)
    assert [text.get_text() for text in ax.get_legend().texts] == ["1 input", "3 inputs", "Chosen"]
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[2, 5]], [[8, 4]], [[8, 4]]]


def test_a_front_with_many_sizes_keeps_every_model_and_a_short_legend():
    ax = plot_sizes(pd.DataFrame({"inputs": range(1, 21), "neurons": 4, "loss": range(20, 0, -1)}))
    assert len(ax.lines) == 8
    assert ax.get_legend().texts[0].get_text() == "1 to 3 inputs"
    assert sum(len(line.get_xdata()) for line in ax.lines) == 20


def test_a_front_is_drawn_in_order_and_three_losses_as_parallel_lines():
    (line,) = plot_front([[2, 1], [1, 3]]).lines
    assert line.get_xydata().tolist() == [[1, 3], [2, 1]]
    lines = plot_front(np.array([[0, 5, 1], [2, 3, 1]])).lines
    assert [line.get_ydata().tolist() for line in lines] == [[0, 1, 0], [1, 0, 0]]
    with pytest.raises(ValueError, match="two or more losses"):
        plot_front([[1], [2]])
