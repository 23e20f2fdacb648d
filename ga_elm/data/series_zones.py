"""Clock changes in times that do not name their zone."""

import numpy as np
import pandas as pd

from .series_times import Moments

# One for each rule of summer time that is, or lately was, in wide use.
_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "America/New_York"),
    *("Australia/Sydney", "Pacific/Auckland", "America/Santiago", "America/Sao_Paulo"),
    *("America/Mexico_City", "Asia/Jerusalem", "Asia/Tehran", "Africa/Cairo"),
)
_HOUR = pd.Timedelta(hours=1)
_MOST_OTHER_GAPS = 0.002  # As a share of the rows.


def with_clock_changes(moments: Moments, zone: str | None = None) -> Moments:
    """Add UTC, if a zone's summer time explains a skipped or repeated hour. Rows run forwards.

    The zone that is found has the right changes, but need not be where the data are from.
    """
    local = moments.local
    if zone is not None:
        return _in_zone(moments, zone) or moments
    steps = local.diff()
    usual = steps.median()
    has_odd_hour = ((steps - usual).abs() == _HOUR).any() or local.duplicated().any()
    if not (usual <= _HOUR and has_odd_hour):
        return moments
    readings = [moments, *filter(None, (_in_zone(moments, name) for name in _ZONES))]
    uneven = [uneven_steps(one.local if one.utc is None else one.utc) for one in readings]
    # Where many steps are missing, one of them falls on some zone's skipped hour by chance.
    if not local.duplicated().any() and min(uneven) > _MOST_OTHER_GAPS * len(local):
        return moments
    return readings[int(np.argmin(uneven))]


def uneven_steps(times: pd.Series) -> int:
    """How many steps differ from the usual one. A repeated time counts twice."""
    steps = np.diff(np.sort(times.to_numpy("datetime64[us]").astype(np.int64)))
    if len(steps) == 0:
        return 0
    return int(np.count_nonzero(steps != np.median(steps)) + np.count_nonzero(steps == 0))


def _in_zone(moments: Moments, zone: str) -> Moments | None:
    is_summer = ~moments.local.duplicated().to_numpy()  # The hour that comes twice does so first.
    placed = moments.local.dt.tz_localize(zone, ambiguous=is_summer, nonexistent="NaT")
    if placed.isna().any():
        return None
    return moments._replace(utc=placed.dt.tz_convert(None), zone=zone)
