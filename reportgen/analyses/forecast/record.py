"""The forecast as `results.json` holds it."""

from typing import Any

import numpy as np

from reportgen.analyses.forecast.compute import Forecast
from reportgen.analyses.forecast.future import written_times
from reportgen.analyses.forecast.scales import Bounded
from reportgen.data.dataset import Column
from reportgen.data.store import Array


def forecast_json(forecast: Forecast, column: Column, latest: str) -> dict[str, Any]:
    def written(times: Array) -> list[str | float]:
        return written_times(column, times, forecast.calendar.tick == "second") if len(times) else []

    backtest, periods = forecast.backtest, forecast.periods
    start, end = written(np.array([backtest.start, backtest.end]))
    outturns = forecast.outturns
    return {
        "periods": [{"time": time, **_ranged(periods, i)} for i, time in enumerate(written(forecast.times))],
        "total": _ranged(forecast.total, 0),
        "average": _ranged(forecast.average, 0),
        "covers": forecast.covers,
        "latest": latest,
        "backtest": {
            "origins": backtest.origins,
            "horizon": backtest.horizon,
            "from": start,
            "to": end,
            "mae": backtest.miss,
            "baseline": backtest.baseline,
            "baseline_mae": backtest.baseline_miss,
            "skill": backtest.skill,
        },
        "earlier": [
            {
                "time": time,
                "made": one.made.isoformat(),
                "estimate": one.estimate,
                "pi_low": one.low,
                "pi_high": one.high,
                "actual": one.actual,
            }
            for time, one in zip(written(np.array([one.time for one in outturns])), outturns, strict=True)
        ],
    }


def _ranged(bounded: Bounded, index: int) -> dict[str, float]:
    return {
        "estimate": float(bounded.estimate[index]),
        "pi_low": float(bounded.low[index]),
        "pi_high": float(bounded.high[index]),
    }
