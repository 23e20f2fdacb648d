"""DEAP's logbook, chapters included, to and from flat records with names like "size.max"."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from deap import tools
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import pandas as pd

Record: TypeAlias = dict[str, ArrayLike]
Nested: TypeAlias = Mapping[str, "ArrayLike | Nested"]  # As `MultiStatistics.compile` returns.

SEPARATOR = "."


def new_logbook(records: Iterable[Record]) -> tools.Logbook:
    logbook = tools.Logbook()
    for record in records:
        append_record(logbook, record)
    return logbook


def append_record(logbook: tools.Logbook, record: Record) -> None:
    """As `Logbook.record`, except that a chapter's "min" is not overwritten by the log's own."""
    shared: Record = {}
    chapters: dict[str, Record] = {}
    for name, value in record.items():
        chapter, _, field = name.partition(SEPARATOR)
        if field:
            chapters.setdefault(chapter, {})[field] = value
        else:
            shared[name] = value
    if not logbook:
        logbook.header = [*shared, *chapters]
    logbook.append(shared)
    for chapter, fields in chapters.items():
        append_record(logbook.chapters[chapter], shared | fields)
        logbook.chapters[chapter].header = list(dict.fromkeys(map(_first_part, fields)))


def flatten(nested: Nested) -> Record:
    flat: Record = {}
    for name, value in nested.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}{SEPARATOR}{field}": item for field, item in flatten(value).items()}
        else:
            flat[name] = value
    return flat


def flat_records(logbook: tools.Logbook) -> list[Record]:
    """A record for each line, with the fields of all chapters."""
    records: list[Record] = [dict(line) for line in logbook]
    for name, chapter in logbook.chapters.items():
        lines = _align(flat_records(chapter), logbook)
        # DEAP repeats the log's own fields, the very same objects, in each of its chapters.
        own_fields = {
            field
            for row, line in lines
            for field, value in line.items()
            if field not in logbook[row] or value is not logbook[row][field]
        }
        for row, line in lines:
            for field, value in line.items():
                if field in own_fields:
                    records[row][f"{name}{SEPARATOR}{field}"] = value
    return records


def truncate(logbook: tools.Logbook, lines: int) -> None:
    logbook[lines:] = []
    for chapter in logbook.chapters.values():
        truncate(chapter, lines)


def as_table(records: Iterable[Record]) -> "pd.DataFrame":
    """A row for each record. An array of several entries gets a column for each, as in "min[0]"."""
    import pandas as pd  # It is slow to import, and evolving does not need it.

    return pd.DataFrame([_spread_arrays(record) for record in records])


def _spread_arrays(record: Record) -> Record:
    spread: Record = {}
    for name, value in record.items():
        if not isinstance(value, np.ndarray | list | tuple):
            spread[name] = value
            continue
        entries = np.array(value, dtype=object).ravel().tolist()
        if len(entries) == 1:
            spread[name] = entries[0]
        else:
            spread |= {f"{name}[{index}]": entry for index, entry in enumerate(entries)}
    return spread


def _align(lines: list[Record], logbook: tools.Logbook) -> list[tuple[int, Record]]:
    """Each line of a chapter with its row in the log. A chapter may skip generations."""
    if len(lines) == len(logbook):
        return list(enumerate(lines))
    rows = {line.get("gen"): row for row, line in enumerate(logbook)}
    if len(rows) < len(logbook) or not all(line.get("gen") in rows for line in lines):
        raise ValueError("a chapter that skips lines of its log needs a distinct 'gen' on each")
    return [(rows[line.get("gen")], line) for line in lines]


def _first_part(name: str) -> str:
    return name.partition(SEPARATOR)[0]
