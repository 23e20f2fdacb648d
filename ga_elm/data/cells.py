"""What the text in a cell means: a number, a gap or a label."""

import re
import unicodedata
from collections.abc import Hashable, Iterable

DECIMAL_MARKS = (".", ",")
THOUSANDS_MARK = {".": ",", ",": "."}

# Gaps in a column of numbers. Among labels, words such as "None" and "NA" are labels.
GAPS = {"", "na", "n/a", "n.a.", "nan", "null", "none", "?", "-", "--", "–", "—", ".", "#n/a"}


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


def clean(cell: str) -> str:
    """Without stray spaces or invisible marks. Leftover separators alone count as blank."""
    visible = cell.replace("\ufeff", "").replace("\u200b", "")
    words = " ".join(visible.split())
    if not words.strip(",;"):
        return ""
    return unicodedata.normalize("NFC", words)


def cell_text(cell: Hashable) -> str:
    """Any value as clean text, in which 1, 1.0 and "1" are alike."""
    text = str(cell)
    if isinstance(cell, float):
        text = text.removesuffix(".0")
    return clean(text)


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def to_number(cell: str, decimal: str) -> float | None:
    """The number that a cell spells with this decimal mark, if it spells one."""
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


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells can only be read with, if any cell tells."""
    votes = dict.fromkeys(DECIMAL_MARKS, 0)
    for cell in cells:
        for mark in DECIMAL_MARKS:
            if to_number(cell, mark) is not None:
                votes[mark] += 1
    if votes["."] == votes[","]:
        return None
    return "." if votes["."] > votes[","] else ","


_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}[-/]\d\d?|\d{{4}}年\d\d?月(?:\d\d?日)?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[ t]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))
