"""When two spellings are the same label."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from .cells import cell_text, clean, to_any_number

# Case carries meaning in codes, which are short or oddly cased: genotypes Aa and AaBb, units mW.
_LONGEST_CODE = 2
TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def plain(label: str) -> str:
    """A label without what typists vary: case, letter width and a closing full stop."""
    text = clean(unicodedata.normalize("NFKC", label)).casefold()
    return text.rstrip(".。,; ") or text


def _value(label: str) -> float | None:
    """The number that a spreadsheet would make of a label: 03, 3 and 3.0 are all 3."""
    return TRUTH_VALUES.get(plain(label), to_any_number(label))


class Categories:
    """Finds a cell among known labels: as written, or else as the only label that is like it."""

    def __init__(self, labels: Sequence[str]) -> None:
        likenesses: list[Callable[[str], Hashable]] = [clean, plain, _value]
        self._exact = {label: place for place, label in enumerate(labels)}
        self._alike = [(likeness, _places_by(likeness, labels)) for likeness in likenesses]

    def find(self, cell: Hashable) -> int | None:
        if str(cell) in self._exact:
            return self._exact[str(cell)]
        text = cell_text(cell)
        for likeness, places in self._alike:
            found = places.get(likeness(text), [])
            if len(found) == 1:
                return found[0]
        return None


def _places_by(
    likeness: Callable[[str], Hashable], labels: Sequence[str]
) -> dict[Hashable, list[int]]:
    places: dict[Hashable, list[int]] = defaultdict(list)
    for place, label in enumerate(labels):
        places[likeness(label)].append(place)
    places.pop(None, None)
    return places


def respellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each stray spelling of a label to its commonest one, given how often each occurs."""
    spellings = defaultdict(list)
    for label in sorted(counts, key=lambda label: (-counts[label], label)):
        spellings[plain(label)].append(label)
    corrected = {}
    for word, (usual, *others) in spellings.items():
        is_code = len(word) <= _LONGEST_CODE or not all(map(_has_usual_case, [usual, *others]))
        are_slips = counts[usual] > 1 and all(counts[other] == 1 for other in others)
        if are_slips or not is_code:
            corrected.update(dict.fromkeys(others, usual))
    return corrected


def _has_usual_case(label: str) -> bool:
    return label in (label.lower(), label.upper(), label.title(), label.capitalize())
