"""What all figures share: layout, colours, literal text and saving."""

import io
import warnings
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import colormaps, font_manager, rcParams
from matplotlib.figure import Figure
from matplotlib.text import Text

from ..runtime.files import PathLike, atomic_write

_LONGEST_LABEL = 60


def new_figure(width: float = 7.5, height: float = 4.2) -> tuple[Figure, Any]:
    figure, (ax,) = new_panels(1, 1, width, height)
    return figure, ax


def new_panels(rows: int, columns: int, width: float, height: float) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False).flat)
    for ax in axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def colour(index: int) -> Any:
    return colormaps["tab10"](index % 10)


def literal(*texts: Text) -> None:
    """Show users' text as it is: `$` stays a dollar, and Chinese gets a font that has it."""
    for text in texts:
        words = text.get_text()
        text.set_parse_math(False)
        text.set_usetex(False)
        if not words.isascii():
            text.set_fontfamily([*rcParams["font.family"], *_fonts_for(words)])


def shorten(labels: Iterable[Any]) -> list[str]:
    words = [" ".join(str(label).split()) for label in labels]
    half = _LONGEST_LABEL // 2
    return [w if len(w) <= _LONGEST_LABEL else f"{w[:half]}…{w[1 - half :]}" for w in words]


def label_ticks(axis: Any, labels: Iterable[Any], **style: Any) -> None:
    names = shorten(labels)
    axis.set_ticks(range(len(names)))
    literal(*axis.set_ticklabels(names, **style))


def legend(ax: Any, handles: Sequence[Any], labels: Iterable[Any], **placing: Any) -> None:
    # Matplotlib drops a label that starts with "_", so the real ones go in afterwards.
    box = ax.legend(handles, ["label"] * len(handles), frameon=False, fontsize="small", **placing)
    for text, label in zip(box.get_texts(), shorten(labels), strict=True):
        text.set_text(label)
    literal(*box.get_texts())


def render(figure: Any, suffix: str) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():  # `_fonts_for` has said so once.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(buffer, format=suffix, dpi=130)
    return buffer.getvalue()


def save_figure(figure: Any, path: PathLike) -> None:
    content = render(figure, Path(path).suffix[1:] or "png")
    with atomic_write(path) as file:
        file.write(content)


def _fonts_for(words: str) -> list[str]:
    default = font_manager.get_font(font_manager.findfont(font_manager.FontProperties()))
    if all(default.get_char_index(ord(letter)) or letter.isspace() for letter in words):
        return []
    return _cjk_font()


@cache
def _cjk_font() -> list[str]:
    # Ask the system: Matplotlib's own list misses fonts installed after its first use.
    def preference(path: str) -> tuple[bool, bool, str]:
        name = Path(path).name.lower()
        return "serif" in name or "simsun" in name, "bold" in name or "bd." in name, name

    for path in sorted(font_manager.findSystemFonts(), key=preference):
        try:
            font = font_manager.get_font(path)
        except (OSError, RuntimeError):
            continue
        if font.get_char_index(ord("测")) and "last" not in font.family_name.lower():
            font_manager.fontManager.addfont(path)
            return [font.family_name]
    warnings.warn(
        "no installed font has Chinese characters, so figures show boxes for them; "
        "install one, such as Noto Sans CJK",
        stacklevel=1,
    )
    return []
