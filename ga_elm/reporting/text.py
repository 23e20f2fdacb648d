"""Users' text in a figure: shown as it is, in a font that has its letters."""

import math
import textwrap
import warnings
from collections.abc import Hashable, Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.legend import Legend
from matplotlib.text import Text

from .style import FONT_SIZE

_LONGEST_LABEL = 60  # Characters.
_LONGEST_X_LINE = 48
_LONGEST_Y_LINE = 34
_MOST_ENTRIES_INSIDE = 4  # A longer legend would cover the curves.
_LONGEST_LABEL_INSIDE = 24
_CHARACTERS_PER_INCH = 16  # Of 8-point type.
_LINE_HEIGHT = 0.17  # Inches.
_AXES_SHARE = 0.775  # Of a figure's width, before it is laid out.
_HANDLE_CHARACTERS = 9  # The room that an entry's line sample and padding take.


def literal(*texts: Text) -> None:
    """Show users' text as it is: `$` stays a dollar, and Chinese gets a font that has it."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        words = text.get_text()
        if not words.isascii() and not _default_font_has(words):
            text.set_fontfamily([*rcParams["font.family"], *_cjk_font()])


def shorten(label: Hashable, longest: int = _LONGEST_LABEL) -> str:
    """One line, which loses its middle if it is long: labels tend to differ at their ends."""
    words = " ".join(str(label).split())
    if len(words) <= longest:
        return words
    half = longest // 2
    return f"{words[:half]}…{words[1 - half :]}"


def label_axes(ax: Axes, x: str, y: str) -> None:
    """A label that is longer than a panel's side takes a second line."""
    x_text = textwrap.fill(shorten(x, 2 * _LONGEST_X_LINE), _LONGEST_X_LINE)
    y_text = textwrap.fill(shorten(y, 2 * _LONGEST_Y_LINE), _LONGEST_Y_LINE)
    literal(ax.set_xlabel(x_text), ax.set_ylabel(y_text))


def label_ticks(axis: Axis, labels: Iterable[Hashable]) -> list[Text]:
    names = [shorten(label) for label in labels]
    axis.set_ticks(range(len(names)))
    texts = axis.set_ticklabels(names)
    literal(*texts)
    return texts


def label_rows(ax: Axes, labels: Sequence[Hashable]) -> None:
    """Name the rows of a chart of bars or boxes, with the first at the top."""
    label_ticks(ax.yaxis, labels)
    ax.set_ylim(len(labels) - 0.5, -0.5)


def legend(
    ax: Axes, handles: Sequence[Artist], labels: Iterable[Hashable], above: bool | None = None
) -> None:
    """Above the axes or inside them. By default, a small one is inside."""
    names = [shorten(label) for label in labels]
    # Matplotlib drops a label that starts with "_", so the real ones go in afterwards.
    blanks = ["label"] * len(names)
    if above is None:
        above = not _fits_inside(names)
    if not above:
        box = ax.legend(handles, blanks)
    else:
        width = ax.get_position().width * ax.figure.bbox.width / ax.figure.dpi
        columns = _legend_columns(names, width / _type_growth(rcParams["font.size"]))
        box = ax.legend(handles, blanks, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns)
    _fill(box, names)


def legend_height(labels: Iterable[Hashable], width: float) -> float:
    """The inches to add to a figure of this width, so that its legend squeezes no panel."""
    names = [shorten(label) for label in labels]
    if _fits_inside(names):
        return 0
    return _LINE_HEIGHT * math.ceil(len(names) / _legend_columns(names, _AXES_SHARE * width))


def share_legend(panels: Sequence[Axes]) -> None:
    """Replace the panels' equal legends with one above the figure."""
    boxes = [box for box in map(Axes.get_legend, panels) if box is not None]
    handles = [handle for handle in boxes[0].legend_handles if handle is not None]
    texts = boxes[0].get_texts()
    names = [text.get_text() for text in texts]
    figure = panels[0].figure
    growth = _type_growth(float(texts[0].get_fontsize()))
    shared = figure.legend(
        handles,
        ["label"] * len(names),
        loc="outside upper center",
        ncols=_legend_columns(names, _AXES_SHARE * figure.bbox.width / figure.dpi / growth),
        columnspacing=boxes[0].columnspacing,
        fontsize=texts[0].get_fontsize(),
        frameon=boxes[0].get_frame_on(),
        handlelength=boxes[0].handlelength,
    )
    _fill(shared, names)
    for box in boxes:
        box.remove()


def _type_growth(points: float) -> float:
    """How much more room type of this size takes than ours."""
    return points / FONT_SIZE


def _fits_inside(names: list[str]) -> bool:
    longest = max(map(len, names), default=0)
    return len(names) <= _MOST_ENTRIES_INSIDE and longest <= _LONGEST_LABEL_INSIDE


def _legend_columns(names: list[str], width: float) -> int:
    """The most that fit into so many inches. Matplotlib fills one column after another."""
    lengths = np.array([len(name) + _HANDLE_CHARACTERS for name in names])
    for count in range(len(names), 1, -1):
        characters = sum(column.max() for column in np.array_split(lengths, count))
        if characters <= width * _CHARACTERS_PER_INCH:
            return count
    return 1


def _fill(box: Legend, names: list[str]) -> None:
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)
    literal(*box.get_texts())


def _default_font_has(words: str) -> bool:
    font = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    return all(letter.isspace() or font.get_char_index(ord(letter)) for letter in words)


@cache
def _cjk_font() -> list[str]:
    """The family of an installed font with Chinese characters, if there is one."""
    # Ask the system: Matplotlib's own list misses fonts installed after its first use.
    for path in sorted(font_manager.findSystemFonts(), key=_plain_faces_first):
        try:
            font = font_manager.get_font(path)
        except (OSError, RuntimeError):
            continue
        is_placeholder = "last" in font.family_name.lower()  # Last Resort has a box for anything.
        if font.get_char_index(ord("测")) and not is_placeholder:
            font_manager.fontManager.addfont(path)
            return [font.family_name]
    warnings.warn(
        "no installed font has Chinese characters, so figures show boxes for them; "
        "install one, such as Noto Sans CJK",
        stacklevel=1,
    )
    return []


def _plain_faces_first(path: str) -> tuple[bool, bool, bool, str]:
    name = Path(path).name.lower()
    not_truetype = "cjk" in name or name.endswith(".otf")  # Matplotlib embeds these less cleanly.
    has_serifs = "serif" in name or "simsun" in name
    is_bold = "bold" in name or "bd." in name
    return not_truetype, has_serifs, is_bold, name
