"""A series' columns as numbers, by what was learnt from its training rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...data.encoding import encode, learn_schema
from ...data.roles import is_numeric, why_unusable
from ...data.scaling import Scaling
from ...data.schema import Schema
from ...data.series import TimeSeries
from ...data.wording import option
from ...runtime.types import Floats
from .history import History

_MOST_CATEGORIES = 30
_MOST_INPUTS = 300
_MARGIN = 10.0  # In training ranges: other columns may trend or wander, as the target does.


@dataclass(frozen=True, eq=False)
class SeriesColumns:
    """The targets, and the columns that serve as inputs. Each target is an input of the others."""

    targets: tuple[str, ...]
    known: tuple[str, ...]
    schema: Schema
    scaling: Scaling

    @classmethod
    def learn(cls, series: TimeSeries) -> "tuple[SeriesColumns, list[str]]":
        """Also give a note on each column that is left out."""
        table = series.table.iloc[: series.length]
        notes = []
        used = []
        for name, cells in table.items():
            reason = None if name in series.targets else _why_useless(cells, name in series.known)
            if reason:
                notes.append(f"Left out {name}: {reason}.")
            else:
                used.append(name)
        inputs = table[used]
        inputs.attrs = series.table.attrs
        schema = learn_schema(inputs, series.targets, gap_flags=False)
        if len(schema.encoded_names) > _MOST_INPUTS:
            raise ValueError(
                f"the table has {len(schema.encoded_names):,} columns and categories, beyond the "
                f"limit of {_MOST_INPUTS}; leave some out with {option('drop')}"
            )
        scaling = Scaling.learn(_encoded(schema, inputs), np.ones(len(inputs)))
        scaling = Scaling(scaling.mean, scaling.scale, scaling.least, scaling.most, _MARGIN)
        known = tuple(name for name in series.known if name in used)
        return cls(series.targets, known, schema, scaling), notes

    def past_names(self, target: str) -> tuple[str, ...]:
        return tuple(name for name in self._sources() if name not in (target, *self.known))

    @property
    def known_names(self) -> tuple[str, ...]:
        return tuple(name for name in self._sources() if name in self.known)

    def numbers(self, series: TimeSeries) -> Floats:
        """A row for each of the table's: the targets with their gaps, and then the inputs."""
        inputs = self.scaling.apply(_encoded(self.schema, series.table))
        return np.hstack([series.table[list(self.targets)].to_numpy(float), inputs])

    def history(
        self, numbers: Floats, length: int, target: str, horizon: int, start: int
    ) -> History:
        """Of the first `length` rows. Beyond the last row, known columns keep their last value."""
        inputs = numbers[:, len(self.targets) :]
        is_known = np.isin(self._sources(), self.known)
        is_past = ~is_known & (np.array(self._sources()) != target)
        known = inputs[:, is_known].take(np.arange(length + horizon), axis=0, mode="clip")
        y = numbers[:length, self.targets.index(target)].copy()
        return History(y, inputs[:length, is_past], known, start)

    def _sources(self) -> list[str]:
        """For each encoded column, the table's column that it is from."""
        groups = self.schema.groups.items()
        return [name for name, columns in groups for _ in range(columns.start, columns.stop)]


def _why_useless(cells: pd.Series, is_known: bool) -> str | None:
    if cells.nunique(dropna=is_numeric(cells)) < 2:
        return "it does not vary"
    if not is_numeric(cells) and cells.nunique() > _MOST_CATEGORIES and not is_known:
        return f"it has more than {_MOST_CATEGORIES} categories"
    return None if is_known else why_unusable(cells)


def _encoded(schema: Schema, table: pd.DataFrame) -> Floats:
    """A gap among numbers takes the last value before it. Among categories it is one of them."""
    numbers = [column.name for column in schema.number_columns if column.name in table]
    return encode(schema, table.assign(**{name: table[name].ffill() for name in numbers}))
