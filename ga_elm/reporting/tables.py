"""Tables as plain text, HTML, Markdown and LaTeX."""

import math
import re
from collections.abc import Hashable

import pandas as pd
from tabulate import tabulate

_LARGEST_WRITTEN_OUT = 1e9  # Beyond this, an exponent is easier to read than the digits.
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|$&~])")


def number(value: Hashable, digits: int = 4) -> str:
    """A number to so many significant digits, a dash for NaN, and anything else on one line."""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < _LARGEST_WRITTEN_OUT:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def with_interval(value: float, low: float, high: float) -> str:
    if math.isnan(low) or math.isnan(high):
        return number(value)
    return f"{number(value)} ({number(low)} to {number(high)})"


def as_text(table: pd.DataFrame, style: str = "simple") -> str:
    """The table without its index, in one of tabulate's styles."""
    cells = table.astype(object).map(number).to_numpy()
    headings = [number(name) for name in table.columns]
    return str(tabulate(cells, headings, style, disable_numparse=True))


def as_markdown(table: pd.DataFrame) -> str:
    def escaped(value: Hashable) -> str:
        return _MARKDOWN_SYNTAX.sub(r"\\\1", number(value))

    return as_text(table.astype(object).map(escaped).rename(columns=escaped), "github") + "\n"


def as_latex(table: pd.DataFrame) -> str:
    latex = as_text(table, "latex_booktabs")
    # After a row's closing \\, LaTeX would read a leading [ or * as that command's argument.
    latex = re.sub(r"(?m)^ (?=[\[*])", " {}", latex)
    return latex.replace("|", r"\textbar{}") + "\n"
