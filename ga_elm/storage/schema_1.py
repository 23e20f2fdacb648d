"""The schema of a `TableEncoder` that was saved in a version 1 model file."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypedDict

from ..data.encoding import GapMarks, gap_marks
from ..data.schema import Column, FileFormat, NumberColumn, Schema, TextColumn


class EncoderFields(TypedDict):
    na: GapMarks
    feature_names_in_: Iterable[str]
    target_names_: Sequence[str] | None
    medians_: Mapping[str, float]
    categories_: Mapping[str, Sequence[str]]


def schema_from_version_1(fields: EncoderFields) -> Schema:
    """Version 1 kept no gap flags, ranges or number format, so the schema has none."""
    columns: list[Column] = []
    for name in fields["feature_names_in_"]:
        if name in fields["medians_"]:
            columns.append(NumberColumn(str(name), fill=float(fields["medians_"][name])))
        else:
            columns.append(TextColumn(str(name), tuple(fields["categories_"][name])))
    target_names = tuple(fields["target_names_"] or ())
    return Schema(tuple(columns), target_names, FileFormat(gap_marks=gap_marks(fields["na"])))
