"""How the forecasts of earlier runs turned out."""

from collections.abc import Iterator
from datetime import datetime

import numpy as np
from msgspec import Struct

from reportgen.analyses.stored import EarlierForecasts
from reportgen.data.store import Array

_SAME_TIME = 1e-6


class Outturn(Struct, frozen=True):
    """A period that an earlier run forecast, and what came."""

    time: float
    made: datetime
    estimate: float
    low: float
    high: float
    actual: float

    @property
    def side(self) -> str:
        return "below" if self.actual < self.low else "above" if self.actual > self.high else "within"


def outturns(earlier: EarlierForecasts, measure: str, times: Array, values: Array) -> tuple[Outturn, ...]:
    """The oldest period first, each with the last forecast that was made of it."""
    latest = {one.time: one for one in _every_outturn(earlier, measure, times, values)}
    return tuple(latest[time] for time in sorted(latest))


def _every_outturn(earlier: EarlierForecasts, measure: str, times: Array, values: Array) -> Iterator[Outturn]:
    for made, forecast in earlier:
        for time, estimate, low, high in forecast.periods if forecast.measure == measure else ():
            place = int(np.searchsorted(times, time - _SAME_TIME))
            if place < len(times) and times[place] < time + _SAME_TIME:
                yield Outturn(float(times[place]), made, estimate, low, high, float(values[place]))
