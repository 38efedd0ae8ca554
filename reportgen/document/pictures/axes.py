"""Axes with round ticks, in the report's language."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from reportgen.document.chart import Axis
from reportgen.language.quantity import Quantity
from reportgen.language.words import Words, magnitude, to_datetime

_FEWEST_TICKS = 3
_MARGIN = 0.04
_LONG_NAME = 48
_SHORT_FORMS = ((1e12, "trillion"), (1e9, "billion"), (1e6, "million"))


def number_axis(
    words: Words,
    label: str,
    values: Iterable[ArrayLike],
    *,
    grid: bool = False,
    ticks: int = 6,
    year: bool = False,
) -> Axis:
    """An axis that holds all of `values`, with about so many ticks at most."""
    low, high = _limits(values)
    step = _round_up((high - low) / ticks)
    if len(_multiples(low, high, step)) < _FEWEST_TICKS:
        step = _round_up(step * 0.4)
    marks = _multiples(low, high, max(step, 1) if year else step)
    # Very small or large values are counted in a power of ten, which the label gives.
    size = 1.0 if 1e-4 <= max(-low, high) < 1e15 else 10.0 ** magnitude(step * 1.01)
    texts = _tick_texts(words, [mark / size for mark in marks], step / size, year)
    label = label if size == 1 else words("axis.scaled", name=label, size=words.number(size))
    return Axis(label, low, high, tuple(zip(marks, texts, strict=True)), grid)


def date_axis(words: Words, label: str, values: Iterable[ArrayLike], *, ticks: int = 6) -> Axis:
    """`values` are days since 1970."""
    low, high = _limits(values)
    days = (high - low) / ticks
    if days > 14:
        months = next((m for m in (1, 2, 3, 6, 12) if m * 30.5 >= days), 12 * int(_round_up(days / 365)))
        first, last = (
            12 * (to_datetime(end).year - 1970) + to_datetime(end).month - 1 for end in (low, high)
        )
        starts = np.array([m for m in range(first + 1, last + 1) if m % months == 0], "datetime64[M]")
        marks = starts.astype("datetime64[D]").astype(float).tolist()
        style = "tick_year" if months >= 12 else "tick_month"
    else:
        step = next(d for d in (1 / 1440, 1 / 96, 1 / 24, 1 / 8, 1 / 4, 1 / 2, 1, 2, 7, 14) if d >= days)
        marks, style = _multiples(low, high, step), "tick_day" if step >= 1 else "tick_hour"
    return Axis(label, low, high, tuple((mark, words.day(mark, style)) for mark in marks))


def quantity_axis(
    words: Words, quantity: Quantity, values: Iterable[ArrayLike], *, grid: bool = False, ticks: int = 6
) -> Axis:
    if quantity.column.kind == "date":
        return date_axis(words, quantity.label, values, ticks=ticks)
    return number_axis(words, quantity.axis_label, values, grid=grid, ticks=ticks, year=quantity.is_year)


def name_axis(names: Sequence[str], label: str = "", *, downwards: bool = True) -> Axis:
    """Names at 0, 1, 2 …, from the top or from the left."""
    ends = (len(names) - 0.4, -0.6)
    return Axis(label, *(ends if downwards else ends[::-1]), tuple(enumerate(names)))


def height_for(names: Sequence[str]) -> float:
    """The height of a chart with a line for each name, or two if the names are long."""
    is_long = max(map(len, names)) > _LONG_NAME
    return 42 + 10 * is_long + len(names) * (23 if is_long else 19 if len(names) <= 6 else 13)


def _limits(values: Iterable[ArrayLike]) -> tuple[float, float]:
    every = np.concatenate([np.ravel(part) for part in values])
    every = every[np.isfinite(every)]
    low, high = (float(every.min()), float(every.max())) if len(every) else (0.0, 0.0)
    margin = _MARGIN * (high - low if high - low > 1e-14 * abs(high) else abs(high) or 25)
    return low - margin, high + margin


def _round_up(step: float) -> float:
    power = 10.0 ** magnitude(step)
    return next(size * power for size in (1, 2, 5, 10) if size * power >= step * 0.999)


def _multiples(low: float, high: float, step: float) -> list[float]:
    return [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _tick_texts(words: Words, marks: Sequence[float], step: float, year: bool) -> list[str]:
    largest = max(map(abs, marks), default=0.0)
    for size, name in _SHORT_FORMS:
        if largest >= size and step >= size / 100:
            places = max(-magnitude(step / size * 1.01), 0)
            return [words(f"short.{name}", number=words.fixed(m / size, places)) if m else "0" for m in marks]
    return [words.fixed(mark, max(-magnitude(step * 1.01), 0), grouped=not year) for mark in marks]
