"""Tables as plain text, HTML, Markdown and LaTeX."""

import math
import re
from collections.abc import Hashable

import pandas as pd
from tabulate import tabulate

_DIGITS = 4  # Significant ones.
_LARGEST_WRITTEN_OUT = 1e9  # Beyond this, an exponent is easier to read than the digits.
_MARKDOWN_SYNTAX = re.compile(r"([\\`*_\[\]<>|$&~])")

# Signs that are common in names and units. pdfLaTeX stops at most of them, and may set the rest in
# a bitmap font, which publishers refuse. Its mathematical fonts have them all.
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"
)
_GREEK = zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ", _GREEK_NAMES.split(), strict=True)
_MATHEMATICS = {
    **{letter: rf"\{name}" for letter, name in _GREEK},
    **{sign: f"^{{{plain}}}" for sign, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", strict=True)},
    **{sign: f"_{{{plain}}}" for sign, plain in zip("₀₁₂₃₄₅₆₇₈₉", "0123456789", strict=True)},
    "\N{MICRO SIGN}": r"\mu",
    "\N{OHM SIGN}": r"\Omega",
    "\N{MINUS SIGN}": "-",
    "°": r"^\circ",
    "℃": r"^\circ\mathrm{C}",
    "±": r"\pm",
    "×": r"\times",
    "·": r"\cdot",
    "≤": r"\leq",
    "≥": r"\geq",
    "≈": r"\approx",
    "∞": r"\infty",
    "|": "|",
}
_AS_LATEX = {ord(sign): rf"\ensuremath{{{code}}}" for sign, code in _MATHEMATICS.items()}


def number(value: Hashable, digits: int = _DIGITS) -> str:
    """A number to so many significant digits, a dash for NaN, and anything else on one line."""
    if not isinstance(value, float):
        return " ".join(str(value).split())
    if math.isnan(value):
        return "–"
    if 10**digits <= abs(value) < _LARGEST_WRITTEN_OUT:
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def _measurement(value: float) -> str:
    """As `number`, but with its closing zeros, so that its neighbours in a table look alike."""
    if abs(value) < 10 ** (_DIGITS - 1):
        return f"{value:#.{_DIGITS}g}".removesuffix(".")
    return number(value)


def with_interval(value: float, low: float, high: float) -> str:
    if math.isnan(low) or math.isnan(high):
        return _measurement(value)
    return f"{_measurement(value)} ({_measurement(low)} to {_measurement(high)})"


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    """Every cell and heading as text."""
    cells = table.astype(object).map(number)
    for position, (_, column) in enumerate(table.items()):
        # A median of counts is a float too, but needs no decimals.
        if pd.api.types.is_float_dtype(column) and (column.round() - column).abs().max() > 0:
            cells.iloc[:, position] = [_measurement(value) for value in column.astype(float)]
    return cells.rename(columns=number)


def as_text(table: pd.DataFrame, style: str = "simple") -> str:
    """The table without its index, in one of tabulate's styles."""
    cells = _cells(table)
    return str(tabulate(cells.to_numpy(), list(cells.columns), style, disable_numparse=True))


def as_markdown(table: pd.DataFrame) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN_SYNTAX.sub(r"\\\1", text)

    return as_text(_cells(table).map(escaped).rename(columns=escaped), "github") + "\n"


def as_latex(table: pd.DataFrame) -> str:
    latex = as_text(table, "latex_booktabs")
    # After a row's closing \\, LaTeX would read a leading [ or * as that command's argument.
    latex = re.sub(r"(?m)^ (?=[\[*])", " {}", latex)
    return latex.translate(_AS_LATEX) + "\n"
