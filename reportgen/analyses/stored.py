"""What an analysis may leave in the history. It is stored, so a new field needs a default."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import Struct


class StoredForecast(Struct, frozen=True):
    measure: str  # what its figures are of; they are checked only by a run that agrees on this
    periods: tuple[tuple[float, float, float, float], ...]  # the time, the estimate and its range


EarlierForecasts = Sequence[tuple[datetime, StoredForecast]]
"""Each with the date of its run, the oldest first."""
