"""What a column is good for: an input, a target of classes or of numbers, or nothing."""

import re

import numpy as np
import pandas as pd

from .cells import is_number
from .times import holds_times
from .wording import option

MOST_CATEGORIES = 1000
HOLDS_TIMES = "it holds dates or times"

# Text with more distinct values than this share of its rows tells rows apart, and nothing more.
_ALMOST_EVERY_ROW = 0.9
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|no|nr|index|idx|row)\.?)|.*([a-z0-9]ID|Id|[^\x00-\x7f]ID|编号|序号)|#"
)
_NUMBER_AND_UNIT = re.compile(r"(.*\d) ?([^\d\s]\S{0,7})")
_MOST_SIZES = 20  # Labels such as "12 V" come in a few sizes. More than this are measurements.

_CLASS_NAME = re.compile(r"class|label|type|category|cluster|species|类|标签", re.IGNORECASE)
_COUNT_NAME = re.compile(r"counts?(?![a-z])|^n_|^num|数量|次数", re.IGNORECASE)
_ALWAYS_CLASSES = 3  # So few whole values are classes, whatever they are.
_MOST_UNEVEN_CLASSES = 10
_MOST_EVEN_CLASSES = 50
_FEWEST_ROWS_PER_CLASS = 5

_FEWEST_MEASURED_VALUES = 5  # With fewer, a column holds codes, of which any may be far off.
_LEAST_MARKED_SHARE = 0.01


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def why_unusable(column: pd.Series) -> str | None:
    """The reason to leave a column out of the inputs, if there is one."""
    values = column.dropna()
    if values.empty:
        return "it is empty"
    if is_numeric(values) and _is_id(values):
        return "it is an ID"
    if holds_times(values):
        return f"{HOLDS_TIMES}, written as numbers" if is_numeric(values) else HOLDS_TIMES
    if is_numeric(values):
        return None

    distinct = values.nunique()
    is_unique = distinct > _ALMOST_EVERY_ROW * len(values)
    if is_unique or distinct > _MOST_SIZES:
        _refuse_units(values)
    if is_unique:
        return "it is an ID, or text that differs in almost every row"
    if distinct > MOST_CATEGORIES:
        raise ValueError(
            f"column {column.name!r} has {distinct:,} categories, more than the limit of "
            f"{MOST_CATEGORIES:,}; leave it out with {option('drop', column.name)}"
        )
    return None


def _is_id(values: pd.Series) -> bool:
    name = str(values.name)
    if name == "column 1":
        return bool(values.iloc[0] <= 1 and (np.diff(values) == 1).all())
    # In capitals, USERID and AMOUNT_PAID end alike. Only the first counts its rows.
    is_counter = name.endswith("ID") and values.max() - values.min() < 2 * len(values)
    is_named = _ID_NAME.fullmatch(name) or is_counter
    return bool(is_named and values.is_unique and (values % 1 == 0).all())


def _refuse_units(values: pd.Series) -> None:
    """Measurements such as "12.5 kg" must not pass for labels."""
    units = set()
    for cell in values.head(_MOST_SIZES):
        match = _NUMBER_AND_UNIT.fullmatch(str(cell))
        if not match or not is_number(match[1]):
            return
        units.add(match[2])
    if len(units) == 1:
        raise ValueError(
            f"column {values.name!r} holds numbers with a unit, such as {values.iloc[0]!r}; remove "
            f"the unit from the cells, or leave the column out with {option('drop', values.name)}"
        )


def looks_like_classes(target: pd.Series) -> bool:
    """Whether a target holds labels, a few whole values, or class codes counted from 0 or 1."""
    if not is_numeric(target):
        return True
    if (target % 1 != 0).any():
        return False
    sizes = target.value_counts().sort_index()
    if len(sizes) <= _ALWAYS_CLASSES:
        return True
    are_codes = target.min() in (0, 1) and target.max() <= len(sizes) + 1
    if not are_codes or len(target) < _FEWEST_ROWS_PER_CLASS * len(sizes):
        return False
    is_even = sizes.max() <= 2 * sizes.min()
    if len(sizes) > (_MOST_EVEN_CLASSES if is_even else _MOST_UNEVEN_CLASSES):
        return False
    if _CLASS_NAME.search(str(target.name)):
        return True
    return not (_COUNT_NAME.search(str(target.name)) or _tails_off(sizes))


def _tails_off(sizes: pd.Series) -> bool:
    """Counts rise to one peak and then thin out. The sizes of classes follow no order."""
    frequencies = sizes.to_numpy()
    peak = frequencies.argmax()
    # The square root of a frequency has a standard deviation of ½, so 1.5 is beyond chance.
    changes = np.diff(np.sqrt(frequencies))
    has_one_peak = (changes[:peak] > -1.5).all() and (changes[peak:] < 1.5).all()
    is_thin = np.sqrt(frequencies[peak]) - np.sqrt(frequencies[-1]) > 1.5
    return bool(has_one_peak and is_thin and 2 * frequencies[-1] < frequencies[peak])


def check_target(target: pd.Series, is_classification: bool) -> None:
    distinct = target.nunique()
    most = int(min(MOST_CATEGORIES, _ALMOST_EVERY_ROW * len(target)))
    if distinct < 2:
        raise ValueError(f"the target {target.name!r} has the same value in every row")
    if not is_numeric(target) and distinct > min(most, _MOST_SIZES):
        _refuse_units(target)
    if not is_classification and not is_numeric(target):
        raise ValueError(f"the target {target.name!r} holds text, but regression needs numbers")
    if is_classification and distinct > most:
        raise ValueError(
            f"the target {target.name!r} has {distinct:,} different labels, more than the limit "
            f"of {most:,} for this table; choose another with {option('target')}"
        )


def likely_gap_mark(column: pd.Series) -> float | None:
    """A repeated extreme such as -200 or 9999 that lies apart from all the other values."""
    values = column.dropna().to_numpy(float)
    for extreme in (values.min(), values.max()):
        is_extreme = values == extreme
        if extreme == 0 or is_extreme.sum() < max(2, _LEAST_MARKED_SHARE * len(values)):
            continue
        others = values[~is_extreme]
        if len(pd.unique(others)) < _FEWEST_MEASURED_VALUES:
            continue
        is_only_negative = extreme < 0 <= others.min()
        if is_only_negative or np.abs(others - extreme).min() > np.ptp(others):
            return float(extreme)
    return None
