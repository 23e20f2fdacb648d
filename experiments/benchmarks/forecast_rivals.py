"""mlforecast and statsforecast, for forecasting.py, which runs this in their own environment.

It reads a series and its origins from an npz file, and writes each rival's forecasts to another.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mlforecast import MLForecast
from mlforecast.lag_transforms import RollingMean
from mlforecast.target_transforms import Differences
from statsforecast.models import MSTL, AutoETS

WINDOW = 3000  # The latest rows that the statistical models see: nine weeks of half hours.
LONGEST_ETS_SEASON = 24  # ETS has a parameter for each phase.


def lightgbm(y, cut, origins, horizon, seasons, transforms):
    """One recursive model. Each origin's past goes in as a series of its own."""
    lags = sorted({*range(1, 25), *(count * season for season in seasons for count in (1, 2))})

    def phase_in(season):
        def phase(times):
            return times % season

        phase.__name__ = f"phase{season}"
        return phase

    model = MLForecast(
        LGBMRegressor(n_jobs=1, verbose=-1),
        freq=1,
        lags=lags,
        lag_transforms={1: [RollingMean(size) for size in sorted({12, *seasons})]},
        date_features=[phase_in(season) for season in seasons],
        target_transforms=transforms,
    )
    model.fit(pd.DataFrame({"unique_id": 0, "ds": np.arange(cut), "y": y[:cut]}))
    rows = origins[:, None] + np.arange(-lags[-1] - 2, 1)
    ids = np.repeat(np.arange(len(origins)), rows.shape[1])
    pasts = pd.DataFrame({"unique_id": ids, "ds": rows.ravel(), "y": y[rows.ravel()]})
    return model.predict(horizon, new_df=pasts).LGBMRegressor.to_numpy().reshape(-1, horizon)


def statistical(model, y, cut, origins, horizon):
    model.fit(y[:cut][-WINDOW:])
    return np.array([model.forward(y[: at + 1][-WINDOW:], horizon)["mean"] for at in origins])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    given = np.load(sys.argv[1])
    seasons = [int(season) for season in given["seasons"]]
    problem = (given["y"], int(given["cut"]), given["origins"], int(given["horizon"]))
    forecasts = {
        "mlforecast on levels": lightgbm(*problem, seasons, None),
        "mlforecast on changes": lightgbm(*problem, seasons, [Differences([1])]),
    }
    shortest = min(seasons, default=1)
    ets = AutoETS(shortest if shortest <= LONGEST_ETS_SEASON else 1)
    forecasts["statsforecast AutoETS"] = statistical(ets, *problem)
    if seasons:
        forecasts["statsforecast MSTL"] = statistical(MSTL(seasons), *problem)
    np.savez(sys.argv[2], **forecasts)
