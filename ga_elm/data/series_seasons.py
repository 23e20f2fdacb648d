"""The lengths of a series' seasons, found from the peaks of its periodogram."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage, stats

from ..runtime.types import Floats, Indices

_FEWEST_CYCLES = 2  # Of a season that the calendar suggests.
_FEWEST_FREE_CYCLES = 3  # Of any other.
_FEWEST_VALUES = 6
_FEWEST_VALUES_FOR_TWO = 100  # With fewer, taking one season out leaves too little of the noise.
_MOST_SEASONS = 3
_MOST_VALUES = 50_000  # The latest so many show any season that a forecast could use.
_LONGEST_FREE_SEASON = 2000
_HARMONICS = 6
_PADDING = 8  # Points of the periodogram for each independent one, so that no peak is missed.
_BACKGROUND_POINTS = 41
# Noise has a power of 1, with an exponential distribution. A harmonic counts for what it has
# beyond `_HARMONIC_COST`, so noise reaches a score of s about once in e^(s + cost) tries.
_HARMONIC_COST = 2.5
_CALENDAR_SCORE = 3.0
_FREE_SCORE = 7.0  # Beyond the logarithm of the number of lengths tried.
_ECHO_WIDTH = 0.12  # Of the distance between harmonics: less than a week's seventh of a day's.
_SPIKE_RATIO = 4.0  # To the change that 19 in 20 stay below.
_ROUNDING = 1e-9


def find_seasons(values: Floats, calendar: Sequence[float] = ()) -> tuple[float, ...]:
    """The seasons that stand out from the noise, in steps, the shortest first.

    `calendar` holds the likely ones, such as a day and a week. They need less evidence.
    """
    values = values[-_MOST_VALUES:]
    if np.count_nonzero(~np.isnan(values)) < _FEWEST_VALUES:
        return ()
    negligible = _ROUNDING * np.nanmax(np.abs(values))
    whole = _detrended(values)
    values = whole
    rest = _whitened(values)
    seasons: list[float] = []
    for season in calendar:
        if len(values) < _FEWEST_CYCLES * season or rest.std() <= negligible:
            break
        if _scores(rest, np.array([season]))[0] > _CALENDAR_SCORE or _phases_differ(rest, season):
            seasons.append(season)
            values = _without(values, season)
            rest = _whitened(values)

    lengths = np.arange(2, min(len(rest) // _FEWEST_FREE_CYCLES, _LONGEST_FREE_SEASON) + 1)
    while len(lengths) and len(seasons) < _MOST_SEASONS and rest.std() > negligible:
        if seasons and len(rest) < _FEWEST_VALUES_FOR_TWO:
            break
        scores = _scores(rest, lengths, seasons)
        needed = _FREE_SCORE + np.log(len(lengths))
        if scores.max() < needed:
            break
        # Two seasons in a row repeat as well as one does.
        divides_best = lengths[scores.argmax()] % lengths == 0
        length = int(lengths[divides_best & (scores > scores.max() - needed)][0])
        seasons.append(length)
        values = _without(values, length)
        rest = _whitened(values)
    kept = [one for one in seasons if one in calendar or not _is_overtone(whole, one, seasons)]
    return tuple(sorted(map(float, kept)))


def _is_overtone(values: Floats, season: float, seasons: Sequence[float]) -> bool:
    """Whether a season only fits into a longer one, which explains over twice as much."""

    def explained(length: float) -> float:
        return float(np.var(values - _without(values, length)))

    longer = [other for other in seasons if other > season and other % season == 0]
    return any(explained(other) > 2 * explained(season) for other in longer)


def _phases_differ(values: Floats, season: float) -> bool:
    """An analysis of variance. In a few cycles, harmonics have no background to stand above."""
    if len(values) > _BACKGROUND_POINTS * season / 4 or season > _BACKGROUND_POINTS:
        return False
    within = np.square(_without(values, season)).sum()
    between = np.square(values).sum() - within
    freedom = len(values) - season
    return bool(between / (season - 1) > stats.f.isf(0.01, season - 1, freedom) * within / freedom)


def _detrended(values: Floats) -> Floats:
    """Less a line, with the gaps bridged, and so a few spikes that would drown every peak."""
    times = np.flatnonzero(~np.isnan(values))
    present = values[times]
    heights = np.abs(present - ndimage.median_filter(present, 5, mode="mirror"))
    is_spike = heights > _SPIKE_RATIO * np.quantile(np.abs(np.diff(present)), 0.95)
    if is_spike.sum() < _FEWEST_FREE_CYCLES:  # More of them could be a season.
        times = times[~is_spike]
    line = np.polynomial.Polynomial.fit(times, values[times], 1)
    return np.asarray(np.interp(np.arange(len(values)), times, values[times] - line(times)))


def _whitened(rest: Floats) -> Floats:
    """Less what each value inherits from the last."""
    for _ in range(2):  # The slope may wander as well as the level.
        inherited = max(0.0, float(rest[1:] @ rest[:-1] / (rest @ rest or 1.0)))
        changes = rest[1:] - inherited * rest[:-1]
        rest = changes - changes.mean()
    return rest


def _scores(values: Floats, lengths: Floats | Indices, found: Sequence[float] = ()) -> Floats:
    """How far the first harmonics of each length stand above the frequencies around them."""
    size = _PADDING * fft.next_fast_len(len(values), real=True)
    power = np.abs(fft.rfft(values, size)) ** 2
    # Mirrored here: SciPy's own mirroring goes wrong for input shorter than half the window.
    margin = _BACKGROUND_POINTS // 2
    mirrored = np.pad(power[::_PADDING], margin, "reflect")
    medians = ndimage.median_filter(mirrored, _BACKGROUND_POINTS)[margin:-margin]
    background = medians / np.log(2) + _ROUNDING * power.mean()  # An exponential's mean.
    frequencies = np.arange(1, _HARMONICS + 1) / lengths[:, None]
    points = np.rint(frequencies.clip(max=0.5) * size).astype(int)
    excess = power[points] / background[points // _PADDING] - _HARMONIC_COST
    excess[frequencies > 0.5] = 0  # Faster than the steps can show.
    for season in found:  # One whose shape drifts leaves peaks beside its own harmonics.
        harmonics = frequencies * season
        is_echo = (harmonics > 0.5) & (np.abs(harmonics - harmonics.round()) < _ECHO_WIDTH)
        excess[is_echo] = -_HARMONIC_COST
    scores: Floats = excess.cumsum(axis=1).max(axis=1)
    return scores


def _without(values: Floats, season: float) -> Floats:
    phases = (np.arange(len(values)) % season).astype(int)
    means = np.bincount(phases, values) / np.bincount(phases).clip(1)
    rest: Floats = values - means[phases]
    return rest
