"""Charts of several named figures: differences with their ranges, and bars."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.store import Array
from reportgen.document.chart import Bars, Chart, Layer, Ranges
from reportgen.document.pictures.axes import height_for, name_axis, number_axis
from reportgen.document.pictures.layers import level_line
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice


def plotted(voice: Voice, estimates: Sequence[Estimate]) -> tuple[Array, str]:
    """Rows of values, lows and highs in the unit that the reader is told of, and a label for their axis."""
    figures = [voice.amounts.plotted(estimate) for estimate in estimates]
    unit = "%" if voice.scale.is_ratio else voice.response.unit
    return np.transpose(figures), voice.say("axis.difference") + (f" ({unit})" if unit else "")


def estimates_chart(voice: Voice, named: Sequence[tuple[str, Estimate]]) -> Chart:
    """Differences in the response with their ranges; the unclear ones in grey."""
    estimates = [estimate for _, estimate in named]
    figures, label = plotted(voice, estimates)
    clear = np.array([estimate.is_clear for estimate in estimates])
    y = name_axis([name for name, _ in named])
    layers: list[Layer] = [level_line(y, upright=True)]
    for mask in (clear, ~clear):
        if mask.any():
            value, low, high = figures[:, mask]
            layers.append(
                Ranges(np.flatnonzero(mask), value, low, high, "accent" if mask is clear else "muted")
            )
    x = number_axis(voice.words, label, [figures, 0], grid=True)
    return Chart(x, y, tuple(layers), height_for([name for name, _ in named]))


def bars_chart(voice: Voice, label: str, named: Sequence[tuple[str, float]]) -> Chart:
    values = np.array([value for _, value in named])
    y = name_axis([name for name, _ in named])
    layers = (Bars(np.arange(len(named)), 0 * values, values), level_line(y, upright=True))
    x = number_axis(voice.words, label, [values, 0], grid=True, ticks=6)
    return Chart(x, y, layers, height_for([name for name, _ in named]))
