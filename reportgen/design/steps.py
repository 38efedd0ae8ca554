"""Round numbers that suit a column: the step that a slope is quoted for, and where to quote it."""

import math

import numpy as np

from reportgen.data.store import Array

DAYS_IN = {"day": 1.0, "week": 7.0, "month": 365.25 / 12, "year": 365.25}


def round_step(values: Array, spread: float, is_date: bool) -> float:
    """The largest of 1, 5, 10, 50 … (or day, week, month, year) that is about `spread` or less."""
    limit = 1.25 * spread
    if is_date and limit >= 1:
        return max(days for days in DAYS_IN.values() if days <= limit)
    power = 10.0 ** math.floor(math.log10(limit))
    step = 5 * power if 5 * power <= limit else power
    return max(step, 1.0) if np.array_equal(values, values.round()) else step


def low_middle_high(values: Array) -> tuple[float, ...]:
    """Up to three round values inside the data: near its 10th, 50th and 90th percentiles."""
    low, high = float(values.min()), float(values.max())
    digits = 1 - math.floor(math.log10(high - low) + 0.3)
    marks = np.quantile(values, [0.1, 0.5, 0.9], method="nearest").round(digits).clip(low, high)
    distinct = tuple(np.unique(marks).tolist())
    return distinct if len(distinct) > 1 else (low, high)


def step_starts(low: float, high: float, step: float) -> tuple[float, ...]:
    """Where a low, a middle and a high step begin, on multiples of the step if those fit the range."""
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) - 1
    if last > first:
        return tuple(i * step for i in sorted({first, (first + last) // 2, last}))
    return (low, high - step) if high - step > low else (low,)


def usual_step_start(values: Array, step: float) -> float:
    """Where a step about the median begins: on a round value, and inside the data if it fits."""
    low, high, middle = float(values.min()), float(values.max()), float(np.median(values))
    for grain in (step, 10.0 ** math.floor(math.log10(step) - 0.3)):
        first, last = math.ceil(low / grain - 1e-9), math.floor((high - step) / grain + 1e-9)
        if first <= last:
            return to_digits(min(max(math.floor((middle - step / 2) / grain + 0.5), first), last) * grain, 12)
    return low


def low_and_high(values: Array) -> tuple[float, float]:
    """Round values near the 10th and 90th percentiles; where those are one, it and the median of the rest."""
    low, high = np.quantile(values, [0.1, 0.9], method="nearest").tolist()
    if low == high:
        low, high = sorted([low, float(np.quantile(values[values != low], 0.5, method="nearest"))])
    places, least, most = 1 - math.floor(math.log10(high - low) + 0.5), values.min(), values.max()
    start, end = (round(end, places) if least <= round(end, places) <= most else end for end in (low, high))
    return start, end


def usual_ends(values: Array) -> tuple[float, float]:
    """Round values inside the data, near its 3rd and 97th percentiles."""
    least, most = float(values.min()), float(values.max())
    low, high = np.quantile(values, [0.03, 0.97], method="nearest").tolist()
    low, high = (low, high) if low < high else (least, most)
    places = 1 - math.floor(math.log10(high - low) + 0.3)

    def rounded(value: float) -> float:
        # The low end of a skewed column keeps a digit of its own, where the range's would make it zero.
        coarse, fine = round(value, places), to_digits(value, 1)
        near = fine if least > 0 and abs(fine - value) < abs(coarse - value) else coarse
        return near if least <= near <= most else value

    return rounded(low), rounded(high)


def to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")
