"""Pictures of the model as a whole: its differences, beta weights, correlations and explained share."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.store import Array
from reportgen.document.blocks import Picture
from reportgen.document.chart import Bars, Chart, Heatmap, Layer, Ranges
from reportgen.document.pictures.axes import height_for, name_axis, number_axis
from reportgen.document.pictures.layers import level_line
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result

_MOST_LINES = 15  # in one picture: a taller one would leave a gap on the page before it
_MOST_CORRELATED = 12
_MOST_CORRELATED_IN_HALF = 5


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


def bars_chart(voice: Voice, label: str, named: Sequence[tuple[str, float]], half: bool = False) -> Chart:
    values = np.array([value for _, value in named])
    y = name_axis([name for name, _ in named])
    layers = (Bars(np.arange(len(named)), 0 * values, values), level_line(y, upright=True))
    x = number_axis(voice.words, label, [values, 0], grid=True, ticks=4 if half else 6)
    return Chart(x, y, layers, height_for([name for name, _ in named]) + 24 * half, half)


def has_small_overview(voice: Voice, result: Result) -> bool:
    """Whether the beta weights and the correlations fit side by side."""
    betas = sum(row.beta is not None for row in result.coefficients)
    return betas > 1 and len(result.correlations.factors) <= _MOST_CORRELATED_IN_HALF


def beta_picture(voice: Voice, result: Result) -> Picture | None:
    betas = [(row.term[0], row.beta) for row in result.coefficients if row.beta is not None]
    if len(betas) < 2:
        return None
    cut = voice.say("caption.largest", _MOST_LINES) if len(betas) > _MOST_LINES else None
    betas = sorted(betas, key=lambda entry: -abs(entry[1]))[:_MOST_LINES]
    named = [(voice.factor_label(factor), beta) for factor, beta in betas]
    return Picture(
        voice.say("picture.beta", x=voice.label(betas[0][0].variable)),
        sentences(voice.say("caption.beta"), cut),
        "; ".join(f"{name}: {voice.words.fixed(beta, 2)}" for name, beta in named),
        bars_chart(voice, voice.say("axis.beta"), named, has_small_overview(voice, result)),
    )


def correlation_picture(voice: Voice, result: Result) -> Picture | None:
    correlations = result.correlations
    if len(correlations.factors) < 3:
        return None
    kept = np.sort(np.argsort(-np.abs(correlations.pearson[0]), kind="stable")[:_MOST_CORRELATED])
    factors = [correlations.factors[i] for i in kept]
    values = np.where(np.tri(len(kept), k=-1), correlations.pearson[np.ix_(kept, kept)], np.nan)[:, :-1]
    cells = [
        (i, j, voice.words.fixed(round(values[i, j], 2), 2))
        for i, j in np.argwhere(~np.isnan(values)).tolist()
    ]
    first, second, text = max(cells, key=lambda cell: abs(values[cell[:2]]))
    title = voice.say(
        "picture.correlations",
        first=voice.label(factors[second].variable),
        second=voice.label(factors[first].variable),
        r=text,
    )
    names = [f"{voice.factor_label(factor)} ({i + 1})" for i, factor in enumerate(factors)]
    x = name_axis([f"({i})" for i in range(1, len(kept))], downwards=False)
    half = has_small_overview(voice, result)
    chart = Chart(
        x, name_axis(names), (Heatmap(values, tuple(cells)),), 28 + min(20 * len(kept), 190) + 20 * half, half
    )
    is_cut = len(kept) < len(correlations.factors)
    caption = sentences(
        voice.say("caption.correlations"),
        voice.say("caption.most_correlated", len(kept) - 1) if is_cut else None,
    )
    return Picture(title, caption, title, chart)
