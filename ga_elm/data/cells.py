"""What the text in a cell means: a number, a gap, a date or a label."""

import re
import unicodedata
from collections.abc import Iterable

# Gaps in a column of numbers. Among labels, words such as "None" and "NA" are labels.
GAPS = {"", "na", "n/a", "n.a.", "nan", "null", "none", "?", "-", "--", "–", "—", ".", "#n/a"}

_CURRENCY = "[$€£¥]?"
_NUMBERS = {
    decimal: re.compile(
        rf"{_CURRENCY} ?(?P<sign>[-+]?){_CURRENCY} ?(?=[{decimal}]?[0-9])"
        rf"(?P<whole>[1-9][0-9]{{0,2}}(?P<mark>[{thousands} '’])[0-9]{{3}}(?:(?P=mark)[0-9]{{3}})*"
        rf"|[0-9]*)(?:[{decimal}](?P<fraction>[0-9]*))?(?:[eE](?P<power>[-+]?[0-9]{{1,3}}))?"
        rf" ?(?P<percent>%)?{_CURRENCY}"
    )
    for decimal, thousands in (".,", ",.")
}
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m|z|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d{{1,2}}\1\d{{1,4}}|\d{{4}}[-/]\d\d?|\d{{4}}年\d\d?月(?:\d\d?日)?"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:[ t]{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


def clean(cell: str) -> str:
    """Without stray spaces or invisible marks. Leftover separators alone count as blank."""
    words = " ".join(cell.replace("\ufeff", "").replace("\u200b", "").split())
    return unicodedata.normalize("NFC", words) if words.strip(",;") else ""


def is_gap(cell: str) -> bool:
    return cell.lower() in GAPS


def is_date(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell))


def to_number(cell: str, decimal: str) -> float | None:
    text = unicodedata.normalize("NFKC", cell).replace("−", "-")
    if text.startswith("(") and text.endswith(")"):  # Accountants' negatives.
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if not (match := _NUMBERS[decimal].fullmatch(text)):
        return None
    whole = match["whole"].replace(match["mark"] or " ", "")
    power = int(match["power"] or 0) - 2 * bool(match["percent"])
    return float(f"{match['sign']}{whole}.{match['fraction'] or 0}e{power}")


def is_number(cell: str) -> bool:
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells can only be read with, if any cell tells."""
    votes = sum(
        (to_number(cell, ".") is not None) - (to_number(cell, ",") is not None) for cell in cells
    )
    return "." if votes > 0 else "," if votes < 0 else None
