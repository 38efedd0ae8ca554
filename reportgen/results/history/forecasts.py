"""How the forecasts of earlier runs turned out."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from reportgen.analyses.forecast.compute import FORECAST, Forecast, Outturn
from reportgen.results.history.own_runs import own_runs
from reportgen.results.history.snapshot import History, Snapshot, StoredForecast
from reportgen.results.result import Result

_SAME_TIME = 1e-6


def with_track_record(result: Result, history: History | None) -> Result:
    """Today's forecast is stored with the run, and the earlier ones are set beside what came."""
    forecast = result.analyses.get(FORECAST.name)
    if not (isinstance(forecast, Forecast) and history and result.snapshot):
        return result
    plan, periods = result.table.plan, forecast.periods
    response = plan.formula.response.variable
    measure = (response, plan.events.get(response), plan.formula.size, forecast.covers, forecast.units)
    stored = StoredForecast(
        ", ".join(map(str, (*measure, forecast.calendar.spacing))),
        tuple(
            zip(
                *(one.tolist() for one in (forecast.times, periods.estimate, periods.low, periods.high)),
                strict=True,
            )
        ),
    )
    outturns = {one.time: one for one in _outturns(own_runs(history.runs, result.snapshot), stored, forecast)}
    checked = replace(forecast, outturns=tuple(outturns[time] for time in sorted(outturns)))
    return replace(
        result,
        analyses={**result.analyses, FORECAST.name: checked},
        snapshot=replace(result.snapshot, forecast=stored),
    )


def _outturns(runs: Sequence[Snapshot], today: StoredForecast, forecast: Forecast) -> Iterator[Outturn]:
    """The oldest run's first, so that each period is left with the last forecast that was made of it."""
    times = forecast.past_times
    for run in runs:
        if run.forecast is None or run.forecast.measure != today.measure:
            continue
        for time, estimate, low, high in run.forecast.periods:
            place = int(np.searchsorted(times, time - _SAME_TIME))
            if place < len(times) and times[place] < time + _SAME_TIME:
                yield Outturn(
                    float(times[place]), run.date, estimate, low, high, float(forecast.past_values[place])
                )
