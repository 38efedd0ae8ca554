"""The unit in which a column of durations or times of day is counted."""

from typing import Literal

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array

TimeUnit = Literal["week", "day", "hour", "minute", "second", "millisecond"]

SECONDS_IN: dict[TimeUnit, float] = {
    "week": 604_800,
    "day": 86_400,
    "hour": 3_600,
    "minute": 60,
    "second": 1,
    "millisecond": 0.001,
}


class Timing(Struct, frozen=True):
    """How a column's times became numbers."""

    unit: TimeUnit | None  # None if nothing tells whether 24:18 starts with hours or with minutes
    first_part: Literal["hour", "minute"] | None = None  # of a time in two parts, where that is known
    day_starts: float = 0  # in seconds: earlier times of day belong to the night before

    def numbers(self, seconds: Array, is_two_part: Array) -> Array:
        """From what `read_times` gives."""
        if self.first_part == "minute":
            seconds = np.where(is_two_part, seconds / 60, seconds)
        if self.day_starts:
            seconds = np.where(seconds < self.day_starts, seconds + SECONDS_IN["day"], seconds)
        numbers: Array = np.round(seconds, 9) / SECONDS_IN[self.unit or "hour"]
        return numbers
