"""What the text in a cell means: a number, a gap or a label."""

import hashlib
import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence

DECIMAL_MARKS = (".", ",")
THOUSANDS_MARK = {".": ",", ",": "."}

# Gaps in a column of numbers. Among labels, words such as "None" and "NA" are labels.
GAPS = {"", "na", "n/a", "n.a.", "nan", "null", "none", "?", "-", "--", "–", "—", ".", "#n/a"}

UNSAVED_FORMULA = "#UNSAVED!"  # Stands for a workbook's formula that has no stored value.
_ERROR = re.compile(r"#[A-Z][A-Z/0]+[!?]")  # As in #DIV/0! and #NAME?.


def _number_pattern(decimal: str) -> re.Pattern[str]:
    currency = "[$€£¥₹]?"
    thousands = f"[{THOUSANDS_MARK[decimal]} '’]"
    return re.compile(
        rf"""
        {currency} [ ]? (?P<sign> [-+]? ) {currency} [ ]?
        (?= [{decimal}]? [0-9] )
        (?P<whole>
            [1-9][0-9]{{0,2}} (?P<mark> {thousands} ) [0-9]{{3}} (?: (?P=mark) [0-9]{{3}} )*
            | [0-9]*
        )
        (?: [{decimal}] (?P<fraction> [0-9]* ) )?
        (?: [eE] (?P<power> [-+]? [0-9]{{1,3}} ) )?
        [ ]? (?P<percent> % )? {currency}
        """,
        re.VERBOSE,
    )


_NUMBERS = {decimal: _number_pattern(decimal) for decimal in DECIMAL_MARKS}
_PLAIN_NUMBERS = {mark: re.compile(rf"-?[0-9]+([{mark}][0-9]+)?") for mark in DECIMAL_MARKS}


def clean(cell: str) -> str:
    """Without stray spaces or invisible marks. Leftover separators alone count as blank."""
    visible = cell.replace("\ufeff", "").replace("\u200b", "")
    words = " ".join(visible.split())
    if not words.strip(",;"):
        return ""
    return unicodedata.normalize("NFC", words)


def are_clean(cells: Sequence[str]) -> bool:
    """A quick test that `clean` would leave many cells alone. In doubt it says no."""
    joined = f"|{'|'.join(cells)}|"
    flaws = ("  ", " |", "| ", "|,", "|;", "||")
    return joined.isascii() and joined.isprintable() and not any(flaw in joined for flaw in flaws)


def cell_text(cell: Hashable) -> str:
    """Any value as clean text, in which 1, 1.0 and "1" are alike."""
    text = str(cell)
    if isinstance(cell, float):
        text = text.removesuffix(".0")
    return clean(text)


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_error(cell: str) -> bool:
    return bool(_ERROR.fullmatch(cell))


def to_number(cell: str, decimal: str) -> float | None:
    """The number that a cell spells with this decimal mark, if it spells one."""
    if _PLAIN_NUMBERS[decimal].fullmatch(cell):  # Most are, and this is much quicker.
        return float(cell.replace(",", "."))
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    # Accountants write a negative amount as (5) or 5-.
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    match = _NUMBERS[decimal].fullmatch(text)
    if not match:
        return None
    whole = match["whole"]
    if match["mark"]:
        whole = whole.replace(match["mark"], "")
    power = int(match["power"] or 0)
    if match["percent"]:
        power -= 2
    return float(f"{match['sign']}{whole}.{match['fraction'] or 0}e{power}")


def to_any_number(cell: str) -> float | None:
    """The number that a cell spells with a decimal point or, failing that, a decimal comma."""
    number = to_number(cell, ".")
    return to_number(cell, ",") if number is None else number


def is_number(cell: str) -> bool:
    return to_any_number(cell) is not None


def digest(cells: Iterable[Hashable]) -> str:
    """A short token by which a row that was left out is known again in a later file."""
    parts = []
    for text in filter(None, map(cell_text, cells)):
        number = to_any_number(text)
        parts.append(text if number is None else f"{number:.10g}")
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:12]
