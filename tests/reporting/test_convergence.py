import warnings

import numpy as np
import pandas as pd
import pytest
from deap import algorithms, tools

import ga_elm
from ga_elm.reporting import style, text


def plot(*arguments, **options):
    return ga_elm.plot_convergence(*arguments, ax=style.new_figure()[1], **options)


def test_draws_a_run_a_logbook_and_a_saved_log_alike(toolbox, tmp_path):
    run = ga_elm.evolve(toolbox, 6, 5)
    ga_elm.save_log(run, tmp_path / "log.csv")
    for source in run, run.logbook, run.history, tmp_path / "log.csv":
        for x, column in ("generations", "gen"), ("evaluations",) * 2, ("time", "elapsed"):
            drawn = plot(source, x).lines[0].get_xydata()
            np.testing.assert_array_equal(drawn, run.history[[column, "best"]])


def test_draws_the_logbook_of_deaps_own_loops():
    logbook = tools.Logbook()
    for gen, least in enumerate([3, 1, 2]):
        logbook.record(gen=gen, nevals=10, min=least)
    assert plot(logbook, "evaluations").lines[0].get_xydata().tolist() == [
        [10, 3],
        [20, 1],
        [30, 1],
    ]
    with pytest.raises(ValueError, match="no column 'elapsed'"):
        plot(logbook, "time")


def test_a_group_is_a_median_with_a_band_and_a_literal_label():
    logs = [pd.DataFrame({"gen": range(len(b)), "best": b}) for b in ([9, 8, 7], [5, 4], [6, 3, 1])]
    ax = plot({r"_costs $\x$": logs})
    assert ax.lines[0].get_ydata().tolist() == [6, 4, 4]
    assert len(ax.collections) == 1
    assert ax.get_legend().get_texts()[0].get_text() == r"_costs $\x$"
    assert style.render(ax.figure, "png").startswith(b"\x89PNG")


def test_chinese_gets_real_glyphs_or_one_message():
    text._cjk_font.cache_clear()
    log = pd.DataFrame({"gen": [0, 1], "best": [1, -1]})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = plot({"容量": log, "电压": log}).figure
        if text._cjk_font():
            figure.draw_without_rendering()  # Warns of any missing glyph.
        style.render(figure, "png")
    assert len(caught) == (not text._cjk_font())


def test_draws_the_chapters_of_multi_statistics_saved_or_not(toolbox, tmp_path):
    by_fitness = tools.Statistics(lambda individual: individual.fitness.values)
    stats = tools.MultiStatistics(fitness=by_fitness, ones=tools.Statistics(sum))
    stats.register("min", np.min, axis=0)
    population = toolbox.population(n=6)
    _, logbook = algorithms.eaSimple(population, toolbox, 0.9, 1, 4, stats, verbose=False)
    ga_elm.save_log(logbook, tmp_path / "log.csv")
    best = np.minimum.accumulate(np.ravel(logbook.chapters["fitness"].select("min")))
    for source in logbook, tmp_path / "log.csv":
        np.testing.assert_array_equal(plot(source, "evaluations").lines[0].get_ydata(), best)
        ones = plot(source, y="ones.min").lines[0].get_ydata()
        assert ones.tolist() == logbook.chapters["ones"].select("min")


def falling(scale, last=0.5):
    return pd.DataFrame({"gen": range(20), "best": scale * np.linspace(1, last, 20), "avg": 1})


def test_eight_groups_differ_in_grey_and_their_quartiles_do_not_overlap_as_bands():
    ax = plot({str(n): [falling(n + 1), falling(n + 2)] for n in range(8)})
    assert len({line.get_marker() for line in ax.lines}) == 8
    assert len({str(style.line_style(n)["linestyle"]) for n in range(8)}) == 8
    assert {type(drawn).__name__ for drawn in ax.collections} == {"LineCollection"}


def test_only_the_best_so_far_is_drawn_as_steps():
    assert plot(falling(1)).lines[0].get_drawstyle() == "steps-post"
    assert plot(falling(1), y="avg").lines[0].get_drawstyle() == "default"


@pytest.mark.parametrize(("last", "scale"), [(0.5, "linear"), (1e-4, "log"), (-1, "linear")])
def test_losses_that_span_decades_get_a_log_scale(last, scale):
    assert plot(falling(1, last)).get_yscale() == scale
