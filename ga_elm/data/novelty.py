"""Rows that are unlike any that a model was trained on, so that its prediction is a guess."""

import numpy as np
import pandas as pd

from .encoding import UNSEEN, category_codes
from .schema import NumberColumn, Schema, TextColumn
from .wording import listing, named_rows

_MOST_NOTED_COLUMNS = 20


def novelty_notes(schema: Schema, table: pd.DataFrame) -> list[str]:
    """Notes on values far outside the training range, unseen categories and mostly blank rows.

    `table` has the schema's columns, with numbers as numbers, and its index names the rows.
    """
    found = [_far_values(column, table[column.name]) for column in schema.number_columns]
    found += [_unseen_labels(column, table[column.name], schema) for column in schema.text_columns]
    notes = [note for note in found if note]
    if len(notes) > _MOST_NOTED_COLUMNS:
        more = len(notes) - _MOST_NOTED_COLUMNS
        notes[_MOST_NOTED_COLUMNS:] = [f"The same holds for {more:,} more columns."]

    is_blank = table[list(schema.names)].isna()
    mostly_blank = is_blank[is_blank.mean(axis=1) > 0.5]
    if len(mostly_blank):
        names = mostly_blank.columns[mostly_blank.any()].tolist()
        rows = named_rows(mostly_blank.index.tolist())
        notes.append(f"In {rows}, most inputs are blank: {listing(names)}.")
    return notes


def _far_values(column: NumberColumn, values: pd.Series) -> str | None:
    """A value is far outside the range if it is further from it than the range is wide."""
    if not column.training_range:
        return None
    low, high = column.training_range
    width = high - low
    is_far = (values.to_numpy() < low - width) | (values.to_numpy() > high + width)
    if not is_far.any():
        return None
    far = values[is_far]
    return (
        f"In {named_rows(far.index.tolist())}, column {column.name!r} is far outside its training "
        f"range of {low:g} to {high:g}: {listing([f'{value:g}' for value in far.iloc[:3]])}."
    )


def _unseen_labels(column: TextColumn, labels: pd.Series, schema: Schema) -> str | None:
    unseen = labels[np.equal(category_codes(column, labels, schema.file_format), UNSEEN)]
    if unseen.empty:
        return None
    shown = ["a gap" if pd.isna(label) else repr(label) for label in unseen.unique()]
    return (
        f"In {named_rows(unseen.index.tolist())}, column {column.name!r} has a category that was "
        f"not seen in training: {listing(shown)}."
    )
