"""The layers that many pictures share: clouds of rows, fitted curves, and flagged rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from reportgen.data.dataset import ROW
from reportgen.data.store import Array
from reportgen.figures.chart import Axis, Band, Chart, Density, Layer, Line, Points, Tags, Tone
from reportgen.model.describe import values_of
from reportgen.model.fit import Fit
from reportgen.model.inference import Inference
from reportgen.narrative.axes import number_axis, quantity_axis
from reportgen.narrative.voice import Voice

MOST_POINTS = 1000
MOST_SERIES = 8
HALF_HEIGHT = 128.0
_MOST_TAGS = 6
_GRID = 48


def cloud(x: Array, y: Array, tone: Tone = "accent", label: str | None = None) -> Layer:
    return Points(x, y, tone, label) if len(x) <= MOST_POINTS else Density(x, y, tone, label)


def thinned(count: int, most: int = MOST_POINTS) -> Array:
    """Evenly spaced positions, the first and the last included."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def natural(voice: Voice, values: Array) -> Array:
    """From the model's scale to the response's own."""
    return np.exp(values.clip(max=300)) if voice.is_log else values


def adjusted_response(voice: Voice, fit: Fit, shown: Sequence[str]) -> Array:
    """Each row's response, were the predictors that are not shown at their typical values."""
    if set(fit.formula.predictors) <= set(shown):
        return natural(voice, values_of(fit.formula.response, fit.dataset))
    rows = fit.design.rows({name: fit.dataset[name] for name in shown})
    return natural(voice, rows @ fit.coefficients + fit.design.offset + misses(fit))


def misses(fit: Fit) -> Array:
    """Observed less fitted, on the model's scale and unweighted."""
    residuals: Array = fit.rows.residuals / fit.rows.root_weights
    return residuals


def grid(values: ArrayLike) -> Array:
    return np.linspace(np.min(values), np.max(values), _GRID)


@dataclass(frozen=True, eq=False)
class Curve:
    """The fitted response along one predictor."""

    voice: Voice
    inference: Inference
    variable: str
    x: Array
    given: Mapping[str, float]

    @property
    def _rows(self) -> Array:
        return self.inference.fit.design.rows({self.variable: self.x, **self.given})

    def _mean(self, rows: Array) -> Array:
        mean: Array = rows @ self.inference.fit.coefficients + self.inference.fit.design.offset
        return mean

    def line(self, tone: Tone, label: str | None, dashed: bool = False) -> Line:
        return Line(self.x, natural(self.voice, self._mean(self._rows)), tone, label, dashed)

    def band(self, label: str | None, for_cases: bool = False) -> Band:
        rows = self._rows
        mean, inference = self._mean(rows), self.inference
        if for_cases:
            reach = inference.single_case_reach(rows, inference.fit.mean_weight)
        else:
            reach = inference.critical * inference.std_errors(rows)
        low, high = natural(self.voice, mean - reach), natural(self.voice, mean + reach)
        return Band(self.x, low, high, "accent", label, light=for_cases)


def flagged(voice: Voice, rows: Sequence[int], x: Array, y: Array, label: str | None = None) -> list[Layer]:
    """Marks and names for rows of the sample, given every sample row's place in the picture."""
    numbers = voice.sample.dataset[ROW]
    marked = np.flatnonzero(np.isin(numbers, rows) & np.isfinite(x) & np.isfinite(y))
    position = dict(zip(numbers[marked].tolist(), marked, strict=True))
    named = [row for row in rows if row in position][:_MOST_TAGS]
    if not named:
        return []
    tags = tuple((float(x[position[row]]), float(y[position[row]]), voice.row_name(row)) for row in named)
    return [Points(x[marked], y[marked], "alert", label, marked=True), Tags(tags)]


def flagged_rows(voice: Voice) -> list[int]:
    """The rows that any finding names, the most important first."""
    findings = (finding for finding in voice.judgement.findings if not finding.explained_by)
    return list(dict.fromkeys(row for finding in findings for row in finding.rows))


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
        voice.words, voice.response, extent(layers, "y"), grid=True, ticks=5 if half else int(height / 24)
    )
    return Chart(x, y, tuple(layers), height, half)


def miss_axis(voice: Voice, values: Array) -> Axis:
    unit = voice.say("axis.log_scale") if voice.is_log else voice.response.unit
    label = voice.say("axis.miss")
    return number_axis(voice.words, f"{label} ({unit})" if unit else label, [values, 0], grid=True, ticks=5)


def cloud_caption(voice: Voice) -> str:
    """What the dots or the shading stand for."""
    if voice.sample.n <= MOST_POINTS:
        return voice.say("caption.dots")
    return (
        voice.say("caption.density")
        if voice.estimation.sample.is_whole
        else voice.say("caption.sample", voice.sample.n)
    )
