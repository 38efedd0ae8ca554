"""The response against one predictor, with the others held at their typical values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reportgen.data.store import Array
from reportgen.design.steps import low_middle_high
from reportgen.document.blocks import Picture
from reportgen.document.chart import Chart, Layer, Points, Ranges
from reportgen.document.explanations.analysis import compared_category
from reportgen.document.pictures.axes import height_for, name_axis, quantity_axis
from reportgen.document.pictures.layers import (
    HALF_HEIGHT,
    MOST_POINTS,
    MOST_SERIES,
    Curve,
    cloud,
    cloud_caption,
    even_steps,
    extent,
    flagged_layers,
    flagged_rows,
    response_chart,
)
from reportgen.document.sentences.effects import effect_sentence, is_negligible
from reportgen.inference.effects import Effect
from reportgen.inference.views import ModelView
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result

_MOST_LEVELS = 20
_MOST_LEVELS_WITH_ROWS = 12
_GOLDEN_RATIO = 0.618034  # its multiples spread rows evenly across a strip, the same way on every run


def relation_picture(
    voice: Voice, result: Result, effect: Effect, height: float | None = None, half: bool = False
) -> Picture:
    """`height` is given where the page has only so much room."""
    name, categories = effect.variable, result.model.categories
    partner = _partner(voice, result, effect)
    if name not in categories:
        chart, caption = _against_number(
            voice, result, name, partner, height or (HALF_HEIGHT if half else 190), half
        )
    elif partner and partner not in categories and len(categories[name]) <= MOST_SERIES:
        chart, caption = _against_number(
            voice, result, partner, name, height or (HALF_HEIGHT if half else 190), half
        )
    else:
        is_drawable = partner in categories and len(categories[partner or ""]) <= MOST_SERIES
        partner = partner if is_drawable else None
        chart, caption = _by_level(voice, result, name, partner, height, half)
    is_adjusted = len(voice.formula.predictors) > 1 + bool(partner) and not half
    caption = sentences(caption, voice.say("caption.adjusted") if is_adjusted else None)
    return Picture(_title(voice, result, effect), caption, effect_sentence(voice, result, effect), chart)


def _partner(voice: Voice, result: Result, effect: Effect) -> str | None:
    """The predictor that gets a line for each of its values."""
    categories = result.model.categories
    candidates = [moderation.variable for moderation in effect.moderations]
    compared = compared_category(voice, result)
    if compared and len(voice.formula.predictors) == 2 and effect.variable != compared:
        candidates.append(compared)
    return next((name for name in candidates if len(categories.get(name, ())) <= MOST_SERIES), None)


def _title(voice: Voice, result: Result, effect: Effect) -> str:
    x, overall = voice.label(effect.variable), effect.overall.estimate
    if moderation := next((m for m in effect.moderations if result.is_clear(m.test)), None):
        return voice.say("picture.relation.depends", x=x, other=voice.label(moderation.variable))
    if result.is_unreliable:
        return voice.say("picture.relation.face_value", x=x)
    is_single = len(effect.comparisons) == 1
    if is_single and is_negligible(voice, result, effect, overall):
        return voice.say("picture.relation.negligible", x=x)
    if not (overall.is_clear if is_single else result.is_clear(effect.test)):
        return voice.say("picture.relation.unclear", x=x)
    if effect.shape in ("category", "curve"):
        return voice.say(f"picture.relation.{effect.shape}", x=x)
    return voice.say(f"picture.relation.{'up' if overall.value > 0 else 'down'}", x=x)


def _against_number(
    voice: Voice, result: Result, name: str, partner: str | None, height: float, half: bool
) -> tuple[Chart, str]:
    model, sample = result.model, result.sample
    x, y = sample.dataset[name], sample.adjusted_response(list(filter(None, [name, partner])))
    summary = result.model.numbers[name]
    curve = Curve(model, name, even_steps([summary.low, summary.high]), {})
    layers: list[Layer]
    if partner in result.model.categories:
        layers, caption = (
            lines_by_level(model, name, partner or "", sample.dataset[partner or ""], x, y),
            "caption.lines_by_group",
        )
    elif partner:
        other = voice.quantity(partner)
        layers, caption = [cloud(x, y, "faint")], "caption.lines_by_value"
        for i, value in enumerate(low_middle_high(sample.dataset[partner])):
            label = f"{other.label}: {other.value(value)}"
            layers.append(Curve(model, name, curve.x, {partner: value}).line(i, label))
    elif half:
        layers, caption = [curve.band(None), cloud(x, y), curve.line("ink", None)], "caption.line"
    else:
        middle = voice.scale.centre
        layers, caption = (
            [
                curve.band(voice.say("legend.cases"), for_cases=True),
                curve.band(voice.say(f"legend.mean_range.{middle}")),
                cloud(x, y),
                curve.line("ink", voice.say(f"legend.line.{middle}")),
                *_straight_line(voice, result, curve),
                *_predictions(voice, result, curve),
            ],
            "caption.bands",
        )
    layers += (
        []
        if half
        else flagged_layers(voice, result, flagged_rows(voice, result), x, y, voice.say("legend.unusual"))
    )
    caption = sentences(None if half else cloud_caption(voice, result), voice.say(caption))
    return response_chart(voice, name, layers, height, half), caption


def lines_by_level(
    model: ModelView, name: str, category: str, codes: Array, x: Array, y: Array
) -> list[Layer]:
    """The sample's rows and a fitted line for each of the largest levels."""
    levels = model.categories[category]
    largest = np.sort(levels.codes[np.argsort(-levels.counts, kind="stable")[:MOST_SERIES]])
    series = [(levels.column.levels[code], codes == code, {category: float(code)}) for code in largest]
    return series_layers(model, name, x, y, series)


def series_layers(
    model: ModelView,
    name: str,
    x: Array,
    y: Array,
    series: Sequence[tuple[str, Array, dict[str, float]]],
) -> list[Layer]:
    """Each series is a label, a mask of its rows, and the values that its line is drawn for."""
    is_crowded = len(x) > MOST_POINTS
    dots: list[Layer] = [cloud(x, y, "faint")] if is_crowded else []
    lines: list[Layer] = []
    for i, (label, mask, given) in enumerate(entry for entry in series if entry[1].any()):
        dots += [] if is_crowded else [Points(x[mask], y[mask], i, label, among=len(x))]
        lines.append(Curve(model, name, even_steps(x[mask]), given).line(i, label))
    return dots + lines


def _straight_line(voice: Voice, result: Result, curve: Curve) -> list[Layer]:
    if result.effects[curve.variable].shape == "line" or not result.sample.straight:
        return []
    return [
        replace(curve, model=result.sample.straight).line("muted", voice.say("legend.straight"), dashed=True)
    ]


def _predictions(voice: Voice, result: Result, curve: Curve) -> list[Layer]:
    cases = [p for p in result.predictions if p.estimate is not None and p.case_range]
    if not cases or len(voice.formula.predictors) > 1:
        return []
    at = np.array([case.at[curve.variable] for case in cases], float)
    low, high = np.array([case.case_range for case in cases]).T
    layers: list[Layer] = []
    for ends in ((at.min(), curve.x[0]), (curve.x[-1], at.max())):
        if ends[0] < ends[1]:
            beyond = Curve(curve.model, curve.variable, even_steps(ends), {})
            layers.append(beyond.line("muted", voice.say("legend.beyond"), dashed=True))
    estimates = np.array([case.estimate for case in cases])
    return [*layers, Ranges(at, estimates, low, high, "ink", voice.say("legend.prediction"), upright=True)]


def _by_level(
    voice: Voice, result: Result, name: str, partner: str | None, height: float | None, half: bool
) -> tuple[Chart, str]:
    model, sample = result.model, result.sample
    levels = model.categories[name]
    codes, names = levels.codes, list(levels.names)
    others = model.categories[partner].codes.tolist() if partner else [None]
    room = max(int((height - 50) / 12 / len(others) ** 0.5), 4) if height else _MOST_LEVELS
    if len(codes) > _MOST_LEVELS_WITH_ROWS or len(codes) > room:
        order = np.argsort(-model.curve({name: codes})[0])
        order = order if len(order) <= room else np.append(order[: room // 2], order[-(room // 2) :])
        codes, names = codes[order], [names[i] for i in order]
    layers: list[Layer] = []
    shows_rows = len(levels) == len(codes) <= _MOST_LEVELS_WITH_ROWS and not partner
    if shows_rows:
        place = (sample.dataset[name][:, None] == codes).argmax(axis=1)
        jitter = 0.5 * (np.arange(sample.n) * _GOLDEN_RATIO % 1 - 0.5)
        layers.append(cloud(sample.adjusted_response([name]), place + jitter, "faint"))
    values = extent(layers, "x")
    for i, other in enumerate(others):
        given = {partner: other} if partner and other is not None else {}
        value, low, high = model.curve({name: codes, **given})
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
        voice.say(f"caption.means.{voice.scale.centre}"),
        voice.say("caption.grey_rows") if shows_rows else None,
        voice.say("caption.some_levels", len(levels), shown=str(len(codes)))
        if len(codes) < len(levels)
        else None,
    )
