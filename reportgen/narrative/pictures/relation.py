"""The response against one predictor, with the others held at their typical values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.store import Array
from reportgen.figures.chart import Chart, Layer, Points, Ranges
from reportgen.model.effects import Effect
from reportgen.model.inference import Inference
from reportgen.model.steps import low_middle_high
from reportgen.narrative.axes import height_for, name_axis, quantity_axis
from reportgen.narrative.document import Picture
from reportgen.narrative.effects import effect_sentence, is_negligible
from reportgen.narrative.pictures import marks
from reportgen.narrative.pictures.marks import MOST_SERIES, Curve
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences

_MOST_LEVELS = 20
_MOST_LEVELS_WITH_ROWS = 12
_GOLDEN_RATIO = 0.618034  # its multiples spread rows evenly across a strip, the same way on every run


def relation_picture(
    voice: Voice, effect: Effect, height: float | None = None, half: bool = False
) -> Picture:
    """`height` is given where the page has only so much room."""
    name, categories = effect.variable, voice.fit.design.categories
    partner = _partner(voice, effect)
    if name not in categories:
        chart, caption = _against_number(
            voice, name, partner, height or (marks.HALF_HEIGHT if half else 190), half
        )
    elif partner and partner not in categories and len(categories[name]) <= MOST_SERIES:
        chart, caption = _against_number(
            voice, partner, name, height or (marks.HALF_HEIGHT if half else 190), half
        )
    else:
        is_drawable = partner in categories and len(categories[partner or ""]) <= MOST_SERIES
        partner = partner if is_drawable else None
        chart, caption = _by_level(voice, name, partner, height, half)
    is_adjusted = len(voice.formula.predictors) > 1 + bool(partner) and not half
    caption = sentences(caption, voice.say("caption.adjusted") if is_adjusted else None)
    return Picture(_title(voice, effect), caption, effect_sentence(voice, effect), chart)


def _partner(voice: Voice, effect: Effect) -> str | None:
    """The predictor that gets a line for each of its values."""
    categories = voice.fit.design.categories
    candidates = [moderation.variable for moderation in effect.moderations]
    ancova = voice.estimation.ancova
    if ancova and len(voice.formula.predictors) == 2 and effect.variable != ancova.variable:
        candidates.append(ancova.variable)
    return next((name for name in candidates if len(categories.get(name, ())) <= MOST_SERIES), None)


def _title(voice: Voice, effect: Effect) -> str:
    x, overall = voice.label(effect.variable), effect.overall.estimate
    if moderation := next((m for m in effect.moderations if voice.is_clear(m.test)), None):
        return voice.say("picture.relation.depends", x=x, other=voice.label(moderation.variable))
    if voice.is_unreliable:
        return voice.say("picture.relation.face_value", x=x)
    is_single = len(effect.comparisons) == 1
    if is_single and is_negligible(voice, effect, overall):
        return voice.say("picture.relation.negligible", x=x)
    if not (overall.is_clear if is_single else voice.is_clear(effect.test)):
        return voice.say("picture.relation.unclear", x=x)
    if effect.shape in ("category", "curve"):
        return voice.say(f"picture.relation.{effect.shape}", x=x)
    return voice.say(f"picture.relation.{'up' if overall.value > 0 else 'down'}", x=x)


def _against_number(
    voice: Voice, name: str, partner: str | None, height: float, half: bool
) -> tuple[Chart, str]:
    inference, sample = voice.estimation.inference, voice.sample
    x, y = sample.dataset[name], marks.adjusted_response(voice, sample, list(filter(None, [name, partner])))
    summary = voice.fit.design.numbers[name]
    curve = Curve(voice, inference, name, marks.grid([summary.low, summary.high]), {})
    layers: list[Layer]
    if partner in voice.fit.design.categories:
        layers, caption = (
            lines_by_level(voice, inference, name, partner or "", x, y),
            "caption.lines_by_group",
        )
    elif partner:
        other = voice.quantity(partner)
        layers, caption = [marks.cloud(x, y, "faint")], "caption.lines_by_value"
        for i, value in enumerate(low_middle_high(sample.dataset[partner])):
            label = f"{other.label}: {other.value(value)}"
            layers.append(Curve(voice, inference, name, curve.x, {partner: value}).line(i, label))
    elif half:
        layers, caption = [curve.band(None), marks.cloud(x, y), curve.line("ink", None)], "caption.line"
    else:
        middle = "typical" if voice.is_log else "average"
        layers, caption = (
            [
                curve.band(voice.say("legend.cases"), for_cases=True),
                curve.band(voice.say(f"legend.mean_range.{middle}")),
                marks.cloud(x, y),
                curve.line("ink", voice.say(f"legend.line.{middle}")),
                *_straight_line(voice, curve),
                *_predictions(voice, curve),
            ],
            "caption.bands",
        )
    layers += (
        [] if half else marks.flagged(voice, marks.flagged_rows(voice), x, y, voice.say("legend.unusual"))
    )
    caption = sentences(None if half else marks.cloud_caption(voice), voice.say(caption))
    return marks.response_chart(voice, name, layers, height, half), caption


def lines_by_level(
    voice: Voice, inference: Inference, name: str, category: str, x: Array, y: Array
) -> list[Layer]:
    """The sample's rows and a fitted line for each of the largest levels."""
    levels, codes = inference.fit.design.categories[category], voice.sample.dataset[category]
    largest = np.sort(levels.codes[np.argsort(-levels.counts, kind="stable")[:MOST_SERIES]])
    series = [(levels.column.levels[code], codes == code, {category: float(code)}) for code in largest]
    return series_layers(voice, inference, name, x, y, series)


def series_layers(
    voice: Voice,
    inference: Inference,
    name: str,
    x: Array,
    y: Array,
    series: Sequence[tuple[str, Array, dict[str, float]]],
) -> list[Layer]:
    """Each series is a label, a mask of its rows, and the values that its line is drawn for."""
    is_crowded = len(x) > marks.MOST_POINTS
    dots: list[Layer] = [marks.cloud(x, y, "faint")] if is_crowded else []
    lines: list[Layer] = []
    for i, (label, mask, given) in enumerate(entry for entry in series if entry[1].any()):
        dots += [] if is_crowded else [Points(x[mask], y[mask], i, label, among=len(x))]
        lines.append(Curve(voice, inference, name, marks.grid(x[mask]), given).line(i, label))
    return dots + lines


def _straight_line(voice: Voice, curve: Curve) -> list[Layer]:
    if voice.estimation.effects[curve.variable].shape == "line" or not voice.straight:
        return []
    return [replace(curve, inference=voice.straight).line("muted", voice.say("legend.straight"), dashed=True)]


def _predictions(voice: Voice, curve: Curve) -> list[Layer]:
    cases = [p for p in voice.estimation.predictions if p.estimate is not None and p.case_range]
    if not cases or len(voice.formula.predictors) > 1:
        return []
    at = np.array([case.at[curve.variable] for case in cases], float)
    low, high = np.array([case.case_range for case in cases]).T
    layers: list[Layer] = []
    for ends in ((at.min(), curve.x[0]), (curve.x[-1], at.max())):
        if ends[0] < ends[1]:
            beyond = Curve(voice, curve.inference, curve.variable, marks.grid(ends), {})
            layers.append(beyond.line("muted", voice.say("legend.beyond"), dashed=True))
    estimates = np.array([case.estimate for case in cases])
    return [*layers, Ranges(at, estimates, low, high, "ink", voice.say("legend.prediction"), upright=True)]


def _by_level(
    voice: Voice, name: str, partner: str | None, height: float | None, half: bool
) -> tuple[Chart, str]:
    inference, design, sample = voice.estimation.inference, voice.fit.design, voice.sample
    levels = design.categories[name]
    codes, names = levels.codes, list(levels.names)
    others = design.categories[partner].codes.tolist() if partner else [None]
    room = max(int((height - 50) / 12 / len(others) ** 0.5), 4) if height else _MOST_LEVELS
    if len(codes) > _MOST_LEVELS_WITH_ROWS or len(codes) > room:
        order = np.argsort(-(design.rows({name: codes}) @ voice.fit.coefficients))
        order = order if len(order) <= room else np.append(order[: room // 2], order[-(room // 2) :])
        codes, names = codes[order], [names[i] for i in order]
    layers: list[Layer] = []
    shows_rows = len(levels) == len(codes) <= _MOST_LEVELS_WITH_ROWS and not partner
    if shows_rows:
        place = (sample.dataset[name][:, None] == codes).argmax(axis=1)
        jitter = 0.5 * (np.arange(sample.n) * _GOLDEN_RATIO % 1 - 0.5)
        layers.append(marks.cloud(marks.adjusted_response(voice, sample, [name]), place + jitter, "faint"))
    values = marks.extent(layers, "x")
    for i, other in enumerate(others):
        given = {partner: other} if partner and other is not None else {}
        means = inference.means(design.rows({name: codes, **given}))
        value, low, high = marks.natural(voice, np.array([(m.value, m.low, m.high) for m in means])).T
        at = np.arange(len(codes)) + 0.7 * ((i + 0.5) / len(others) - 0.5)
        label = voice.quantity(partner).value(other) if partner and other is not None else None
        layers.append(Ranges(at, value, low, high, i if partner else "accent", label))
        values += [low, high]
    x = quantity_axis(voice.words, voice.response, values, grid=True, ticks=4 if half else 7)
    natural_height = height_for(names) + 18 + (14 + 6 * len(others) * len(codes) if partner else 0)
    chart_height = (
        min(height, natural_height + 45 * len(codes))
        if height
        else min(natural_height + 25 * shows_rows, 600)
    )
    chart = Chart(x, name_axis(names, voice.quantity(name).label), tuple(layers), chart_height, half)
    return chart, sentences(
        voice.say(f"caption.means.{'typical' if voice.is_log else 'average'}"),
        voice.say("caption.grey_rows") if shows_rows else None,
        voice.say("caption.some_levels", len(levels), shown=str(len(codes)))
        if len(codes) < len(levels)
        else None,
    )
