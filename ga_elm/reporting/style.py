"""The look of all figures: fit for a journal, unless the user has set a style of their own."""

import io
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO

import matplotlib
import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from ..runtime.files import Document, PathLike, atomic_write
from ..runtime.types import Floats

# Inches. One column and the full width of a two-column journal, as the IEEE sets them.
COLUMN_WIDTH = 3.5
PAGE_WIDTH = 7.16
PANEL_HEIGHT = 2.6
FONT_SIZE = 8  # Points.
ROW_HEIGHT = 0.19  # Of one labelled bar or box.
_LONGEST_LABEL_IN_COLUMN = 22  # Characters.
_WIDEST_LINEAR_RATIO = 30  # Beyond it, the smaller values merge with a linear axis.

# Okabe and Ito's colours, which colour-blind readers can tell apart. Wine replaces their
# yellow, which is too pale for a line.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#882255"]
# Lengths of ink and gap, in line widths.
_DASHES = [
    "solid",
    (0, (4, 1.5)),
    (0, (1, 1.2)),
    (0, (5, 1.5, 1, 1.5)),
    (0, (9, 2)),
    (0, (4, 1.2, 1, 1.2, 1, 1.2)),
    (0, (2, 2.5)),
    (0, (8, 1.5, 3, 1.5)),
]
# Eleven shapes against eight dashes, so that no pair repeats within 88 lines.
_MARKERS = "os^Dv*Pp<>X"
_HOUSE_STYLE: Document = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=_COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.dpi": 150,  # On screen, where a column's width would look tiny at 100.
    "font.size": FONT_SIZE,
    "legend.columnspacing": 1,
    "legend.frameon": False,
    "legend.handlelength": 3.2,  # Long enough to show a dash pattern.
    "lines.linewidth": 1.1,
    "lines.markeredgewidth": 0.7,
    "lines.markersize": 4,
    "pdf.fonttype": 42,  # TrueType. Publishers refuse the default, Type 3.
    "ps.fonttype": 42,
    "savefig.dpi": 300,
}


def house_style() -> AbstractContextManager[None]:
    """Our settings, wherever the user has left Matplotlib's default."""
    ours = {key: value for key, value in _HOUSE_STYLE.items() if not _set_by_user(key)}
    return matplotlib.rc_context(ours)  # type: ignore[arg-type]


def _set_by_user(key: str) -> bool:
    return bool(rcParams[key] != rcParamsDefault[key])  # type: ignore[index]


class PaperFigure(Figure):
    """A figure that is saved in the house style, whoever calls `savefig`."""

    def savefig(self, fname: PathLike | IO[bytes], **options: object) -> None:
        with house_style():
            super().savefig(fname, **options)  # type: ignore[arg-type]


def new_figure(width: float = COLUMN_WIDTH, height: float = PANEL_HEIGHT) -> tuple[Figure, Axes]:
    figure, (ax,) = new_panels(1, 1, width, height)
    return figure, ax


def new_panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure that pyplot does not know of, so that a report starts no window system."""
    with house_style():
        figure = PaperFigure(figsize=_scaled((width, height)), layout="constrained")
        return figure, _add_panels(figure, rows, columns)


@contextmanager
def drawing_on(ax: Axes | None, size: tuple[float, float] | None = None) -> Iterator[Axes]:
    """The axes that a plot was given, or new pyplot axes. The user's own keep their look."""
    if ax is None:
        ax = _pyplot_axes(size)
    with house_style() if isinstance(ax.figure, PaperFigure) else nullcontext():
        yield ax


def _pyplot_axes(size: tuple[float, float] | None) -> Axes:
    from matplotlib import pyplot  # Only here: reports must not start a window system.

    # The first figure starts the backend. In a notebook that changes settings, which leaving
    # our style would undo, so the figure is made outside it.
    figure = pyplot.figure(layout="constrained", FigureClass=PaperFigure)
    may_resize = not _set_by_user("figure.figsize")
    with house_style():
        figure.set_dpi(rcParams["figure.dpi"])
        if may_resize:
            figure.set_size_inches(_scaled(size or (COLUMN_WIDTH, PANEL_HEIGHT)))
        return _add_panels(figure, 1, 1)[0]


def _scaled(size: tuple[float, float]) -> tuple[float, float]:
    """Sizes are chosen for our small type. A user's larger type needs more room."""
    growth = max(1, rcParams["font.size"] / FONT_SIZE)
    return growth * size[0], growth * size[1]


def _add_panels(figure: Figure, rows: int, columns: int) -> list[Axes]:
    panels = list(figure.subplots(rows, columns, squeeze=False).flat)
    # Ticks are made as late as the drawing, so their size has to be fixed while the style holds.
    x_size = FontProperties(size=rcParams["xtick.labelsize"]).get_size_in_points()
    y_size = FontProperties(size=rcParams["ytick.labelsize"]).get_size_in_points()
    for ax in panels:
        ax.tick_params("x", which="both", labelsize=x_size)
        ax.tick_params("y", which="both", labelsize=y_size)
    return panels


def line_style(index: int, **changes: str | float) -> Document:
    """The colour, dashes and marker of an axes' line number `index`, as `plot` takes them."""
    ours = {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "markerfacecolor": "white" if index % 2 else "auto",  # Open and filled by turns.
    }
    if not _set_by_user("axes.prop_cycle"):
        return ours | changes
    cycle = list(rcParams["axes.prop_cycle"])
    theirs: Document = cycle[index % len(cycle)]
    return ours | theirs | changes


def colour(index: int) -> str:
    chosen: str = line_style(index)["color"]
    return chosen


def render(figure: Figure, suffix: str) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():  # `text.literal` has said so once.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=suffix)
    return buffer.getvalue()


def save_figure(figure: Figure, path: PathLike) -> None:
    content = render(figure, Path(path).suffix.removeprefix(".") or "png")
    with atomic_write(path) as file:
        file.write(content)


def spans_decades(values: Floats) -> bool:
    """Whether the values need a logarithmic axis. A loss that reaches 0 runs off its foot."""
    values = values[np.isfinite(values)]
    positive = values[values > 0]
    if len(positive) == 0 or values.min() < 0:
        return False
    return bool(positive.max() > _WIDEST_LINEAR_RATIO * positive.min())


def rows_height(rows: int) -> float:
    """The inches for a chart with so many labelled bars or boxes, and its horizontal axis."""
    return 0.7 + ROW_HEIGHT * rows


def width_for_labels(labels: Iterable[Hashable]) -> float:
    """One column, unless the labels of a chart's rows would leave no room for the chart."""
    longest = max(len(str(label)) for label in labels)
    return COLUMN_WIDTH if longest <= _LONGEST_LABEL_IN_COLUMN else PAGE_WIDTH
