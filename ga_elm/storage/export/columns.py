"""How a table's row is passed to an exported model, as one number for each column, and encoded.

A gap is NaN. A category is passed as its code: see `category_codes`.
"""

from collections.abc import Mapping

import numpy as np

from ...data.cells import to_number
from ...data.encoding import gap_numbers
from ...data.schema import Schema, TextColumn
from ...runtime.types import Floats, Json
from .formulas import Vector, in_blocks, join, look_up, total, where

_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def category_codes(column: TextColumn, dtype: str) -> dict[str, float]:
    """The number that stands for each category other than the gap.

    Categories that are all numbers stand for themselves, as anyone would pass them, and false and
    true are 0 and 1. Others are counted from 0, in the schema's order.
    """
    labels = [label for label in column.categories if label]
    values = [_TRUTH_VALUES.get(label.lower(), to_number(label, ".")) for label in labels]
    numbers = np.array(values, float)  # A word becomes NaN.
    passed = _as_passed(numbers, dtype)
    if not np.isfinite(passed).all() or len(np.unique(passed)) < len(labels):
        numbers = np.arange(len(labels), dtype=float)
    return dict(zip(labels, numbers.tolist(), strict=True))


def describe_columns(schema: Schema, dtype: str) -> list[Json]:
    described: list[Json] = []
    for column in schema.columns:
        entry: dict[str, Json] = {"name": column.name}
        if isinstance(column, TextColumn):
            codes = category_codes(column, dtype).items()
            entry["categories"] = {label: code if code % 1 else int(code) for label, code in codes}
        described.append(entry)
    return described


def encoded(schema: Schema, means: Mapping[str, Floats], row: Vector, dtype: str) -> Vector:
    """The formula of `data.encoding.encode` and, with `means`, of `Columns.encode`."""
    marks = _as_passed(np.array(gap_numbers(schema.file_format.gap_marks)), dtype)
    places = {name: place for place, name in enumerate(schema.names)}
    columns = schema.number_columns
    values = row.take([places[column.name] for column in columns])
    is_gap = _is_gap(values, marks)
    filled = where(is_gap, [column.fill for column in columns], values)
    order = []  # A flag comes right after its column.
    for place, column in enumerate(columns):
        order += [place, len(columns) + place] if column.has_gap_flag else [place]
    numbers = join([filled, is_gap]).take(order)

    indicators = []
    mean_targets = []
    for text in schema.text_columns:
        category = _category(text, row.take(places[text.name]), marks, dtype)
        if text.name in means:
            mean_targets.append(look_up(means[text.name], category))
        else:
            indicators.append(category.equals(np.arange(len(text.categories))))
    return join([numbers, *indicators, *mean_targets])


def _category(column: TextColumn, value: Vector, marks: Floats, dtype: str) -> Vector:
    """The value's place among the categories. An unseen one has the place after the last."""
    unseen = len(column.categories)
    places = {label: place for place, label in enumerate(column.categories)}
    codes = category_codes(column, dtype)
    passed = _as_passed(np.array(list(codes.values())), dtype)
    code_blocks = in_blocks(passed)
    # Counted back from `unseen`, so that a value that matches no code needs no case of its own.
    distances = in_blocks([unseen - places[label] for label in codes])

    def of_block(block: Vector) -> Vector:
        return (value.equals(look_up(code_blocks, block)) * look_up(distances, block)).sum()

    place = unseen - total(len(code_blocks), of_block)
    is_gap = _is_gap(value, np.setdiff1d(marks, passed))  # A mark such as 0 may also be a code.
    return where(is_gap, places.get("", unseen), place)


def _is_gap(values: Vector, marks: Floats) -> Vector:
    is_gap = 1 - values.equals(values)  # Only NaN differs from itself.
    for mark in marks[np.isfinite(marks)]:
        is_gap = is_gap.at_least(values.equals(mark))
    return is_gap


def _as_passed(numbers: Floats, dtype: str) -> Floats:
    """The numbers as they arrive through an input of this type."""
    with np.errstate(over="ignore"):
        return numbers.astype(dtype).astype(np.float64)
