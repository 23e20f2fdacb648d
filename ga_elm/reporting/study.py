"""The figures of an operator study. Tables have one row per repeat and one column per variant."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .style import colour, label_ticks, literal, new_figure, new_panels, shorten


def plot_final_losses(train: pd.DataFrame, test: pd.DataFrame) -> Figure:
    figure, axes = new_panels(1, 3, 10.5, 1.1 + 0.38 * train.shape[1])
    panels = {"Training loss": train, "Test loss": test, "Test minus training loss": test - train}
    spread = np.linspace(-0.2, 0.2, len(train)) * (len(train) > 1)
    for ax, (title, table) in zip(axes, panels.items(), strict=True):
        ax.boxplot(
            table.to_numpy(),
            positions=range(table.shape[1]),
            orientation="horizontal",
            widths=0.6,
            showfliers=False,
            medianprops={"color": "black"},
        )
        for index, (_, losses) in enumerate(table.items()):
            ax.plot(losses, index + spread, ".", color=colour(index), alpha=0.7)
        ax.set(xlabel=title, yticks=[], ylim=(table.shape[1] - 0.5, -0.5))
        ax.locator_params(axis="x", nbins=4)
    label_ticks(axes[0].yaxis, train.columns)
    return figure


def plot_critical_difference(ranks: pd.Series, difference: float) -> Figure:
    """Mean ranks on a line, with a bar over each group that the Nemenyi test cannot separate."""
    ranks = ranks.sort_values()
    count, values = len(ranks), ranks.to_numpy()
    reach = np.searchsorted(values, values + difference, "left") - 1
    groups = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    depth = 0.4 * len(groups) + 0.6
    figure, ax = new_figure(9.5, 1.5 + 0.3 * (depth + count / 2))
    for place, (name, rank) in enumerate(zip(shorten(ranks.index), values, strict=True)):
        left = place < count / 2
        level, edge = depth + (place if left else count - 1 - place), 1 if left else count
        ax.plot([rank, rank, edge], [0, level, level], color="grey", linewidth=1, clip_on=False)
        side = "right" if left else "left"
        literal(ax.text(edge, level, f" {name} ({rank:.2f}) ", ha=side, va="center"))
    for level, (first, last) in enumerate(groups, 1):
        ax.plot(values[[first, last]], [0.4 * level] * 2, color="black", linewidth=3, clip_on=False)
    ax.set(xlim=(1, count), ylim=(depth + count / 2, 0), xticks=range(1, count + 1), yticks=[])
    ax.set_title(f"Mean rank, 1 is best. Critical difference {difference:.2f}", fontsize="medium")
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    return figure
