"""The layers that many pictures share: clouds of rows, fitted curves, and flagged rows."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import ArrayLike

from reportgen.checks.engine.finding import Finding
from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.document.chart import Axis, Band, Chart, Density, Layer, Line, Points, Tags, Tone
from reportgen.document.pictures.axes import number_axis, quantity_axis
from reportgen.document.sentences.row_names import row_name
from reportgen.inference.views import ModelView
from reportgen.language.voice import Voice
from reportgen.results.result import Result

MOST_POINTS = 1000
MOST_SERIES = 8
MOST_BARS = 10
HALF_HEIGHT = 128.0
_MOST_TAGS = 6
_GRID = 48
_FARTHEST = 2.0  # times the span of the rows


def cloud(x: Array, y: Array, tone: Tone = "accent") -> Layer:
    is_drawn = ~(np.isnan(x) | np.isnan(y))  # a bin of events has one dot, and a filled-in value none
    x, y = x[is_drawn], y[is_drawn]
    return Points(x, y, tone) if len(x) <= MOST_POINTS else Density(x, y, tone)


def thinned(count: int, most: int = MOST_POINTS) -> Array:
    """Evenly spaced positions, the first and the last included."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def even_steps(values: ArrayLike) -> Array:
    return np.linspace(np.min(values), np.max(values), _GRID)


class Curve(Struct, frozen=True, eq=False):
    """The fitted response along one predictor."""

    model: ModelView
    variable: str
    x: Array
    given: Mapping[str, float]

    @property
    def _at(self) -> Mapping[str, ArrayLike]:
        return {self.variable: self.x, **self.given}

    def line(self, tone: Tone, label: str | None, dashed: bool = False) -> Line:
        return Line(self.x, self.model.curve(self._at)[0], tone, label, dashed)

    def band(self, label: str | None, for_cases: bool = False) -> Band:
        low, high = self.model.case_limits(self._at) if for_cases else self.model.curve(self._at)[1:]
        return Band(self.x, low, high, "accent", label, light=for_cases)


def flagged_layers(
    voice: Voice, result: Result, rows: Sequence[int], x: Array, y: Array, label: str | None = None
) -> list[Layer]:
    """Marks and names for rows of the sample, given every sample row's place in the picture."""
    numbers = result.sample.dataset[ROW]
    marked = np.flatnonzero(np.isin(numbers, rows) & np.isfinite(x) & np.isfinite(y))
    position = dict(zip(numbers[marked].tolist(), marked, strict=True))
    named = [row for row in rows if row in position][:_MOST_TAGS]
    if not named:
        return []
    tags = tuple(
        (float(x[position[row]]), float(y[position[row]]), row_name(voice, result, row)) for row in named
    )
    return [Points(x[marked], y[marked], "alert", label, marked=True), Tags(tags)]


def flagged_rows(findings: Iterable[Finding]) -> list[int]:
    """The rows that these name, the most important first."""
    return list(
        dict.fromkeys(row for finding in findings if not finding.explained_by for row in finding.rows)
    )


def level_line(
    axis: Axis, level: float = 0.0, upright: bool = False, tone: Tone = "muted", label: str | None = None
) -> Line:
    """A thin line along the whole of `axis`."""
    along, across = np.array([axis.low, axis.high]), np.full(2, level)
    x, y = (across, along) if upright else (along, across)
    return Line(x, y, tone, label, dashed=label is not None, thin=True)


def extent(layers: Sequence[Layer], side: str) -> list[Array]:
    """Every value that the layers put on the "x" or "y" axis."""
    names = ("x",) if side == "x" else ("y", "low", "high", "value")
    values = [getattr(layer, name) for layer in layers for name in names if hasattr(layer, name)]
    return values + [layer.at for layer in layers if side == "x" and hasattr(layer, "at")]


def response_chart(
    voice: Voice, variable: str, layers: Sequence[Layer], height: float, half: bool = False
) -> Chart:
    """The response against one numeric column."""
    x = quantity_axis(voice.words, voice.quantity(variable), extent(layers, "x"), ticks=5 if half else 8)
    y = quantity_axis(
        voice.words, voice.response, _near_the_rows(layers), grid=True, ticks=5 if half else int(height / 24)
    )
    return Chart(x, y, tuple(layers), height, half)


def _near_the_rows(layers: Sequence[Layer]) -> list[Array]:
    """The heights to show. A curve or a band that runs far past the rows leaves the frame instead."""
    drawn = extent([layer for layer in layers if not isinstance(layer, Line | Band)], "y")
    seen = np.concatenate([*map(np.ravel, drawn), []])
    seen = seen[np.isfinite(seen)]
    if not (len(seen) and (reach := _FARTHEST * np.ptp(seen))):
        return extent(layers, "y")
    return [np.clip(values, seen.min() - reach, seen.max() + reach) for values in extent(layers, "y")]


def residual_axis(voice: Voice, values: Array) -> Axis:
    unit = voice.say("axis.log_scale") if voice.scale.is_ratio else voice.response.unit
    label, unit = voice.say("axis.miss"), None if voice.scale.is_averaged else unit
    return number_axis(voice.words, f"{label} ({unit})" if unit else label, [values, 0], grid=True, ticks=5)


def cloud_caption(voice: Voice, result: Result) -> str:
    """What the dots or the shading stand for."""
    if result.sample.n <= MOST_POINTS or result.model.events:
        return voice.say("caption.dots")
    return (
        voice.say("caption.density")
        if not result.is_sampled
        else voice.say("caption.sample", result.sample.n)
    )
