"""The response against one predictor, with the others held at their typical values."""

from collections.abc import Sequence

import numpy as np

from reportgen.data.store import Array
from reportgen.design.steps import low_middle_high
from reportgen.document.blocks import Picture
from reportgen.document.chart import Chart, Layer, Points, Ranges
from reportgen.document.explanations.analysis import compared_category
from reportgen.document.pictures.annotations import marked_step
from reportgen.document.pictures.groups import group_chart, groups_of
from reportgen.document.pictures.layers import (
    HALF_HEIGHT,
    MOST_POINTS,
    MOST_SERIES,
    Curve,
    cloud,
    cloud_caption,
    even_steps,
    flagged_layers,
    flagged_rows,
    response_chart,
)
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.document.sentences.effects import is_linked, is_negligible, short_statement
from reportgen.inference.effects import Effect
from reportgen.inference.views import ModelView
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result


def relation_picture(
    voice: Voice, result: Result, effect: Effect, height: float | None = None, half: bool = False
) -> Picture:
    """`height` is given where the page has only so much room."""
    name, partner = effect.variable, _partner(voice, result, effect)
    groups, others = groups_of(voice, result, name), groups_of(voice, result, partner) if partner else None
    line_height = height or (HALF_HEIGHT if half else 190)
    if groups is None:
        chart, caption = _against_number(voice, result, name, partner, line_height, half)
    elif partner and others is None and len(groups) <= MOST_SERIES:
        chart, caption = _against_number(voice, result, partner, name, line_height, half)
    else:
        partner = partner if others and len(others) <= MOST_SERIES else None
        chart, caption = group_chart(voice, result, name, partner, height, half)
    is_adjusted = len(voice.formula.predictors) + len(voice.formula.within) > 1 + bool(partner) and not half
    caption = sentences(caption, voice.say("caption.adjusted") if is_adjusted else None)
    return Picture(_title(voice, result, effect), caption, short_statement(voice, result, effect), chart)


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

    if is_negligible(voice, result, effect):
        return voice.say("picture.relation.negligible", x=x)
    if not is_linked(result, effect):
        return voice.say("picture.relation.unclear", x=x)
    if effect.shape == "curve":
        return voice.say("picture.relation.curve", x=x)
    if effect.shape == "category" or effect.is_two_valued:
        return voice.say("picture.relation.category", x=x)
    way = "up" if overall.value > 0 else "down"
    if voice.quantity(effect.variable).is_time and voice.is_clock(effect.variable):
        return voice.say(f"picture.relation.time.{way}")
    return voice.say(f"picture.relation.{way}", x=x)


def _against_number(
    voice: Voice, result: Result, name: str, partner: str | None, height: float, half: bool
) -> tuple[Chart, str]:
    model, sample = result.model, result.sample
    (x, y), summary = sample.points(name, partner), result.model.numbers[name]
    curve = Curve(model, name, even_steps(x if model.formula.within else [summary.low, summary.high]), {})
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
                *(
                    []
                    if model.events or model.formula.within
                    else [curve.band(voice.say("legend.cases"), for_cases=True)]
                ),
                curve.band(voice.say(f"legend.mean_range.{middle}")),
                cloud(x, y),
                curve.line("ink", None),
                *_marked_answer(voice, result, name),
                *_predictions(voice, result, curve),
            ],
            "caption.bands",
        )
    layers += (
        []
        if half
        else flagged_layers(
            voice, result, flagged_rows(result.judgement.warnings), x, y, voice.say("legend.unusual")
        )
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
    is_drawn = ~np.isnan(y)
    is_crowded = is_drawn.sum() > MOST_POINTS
    dots: list[Layer] = [cloud(x, y, "faint")] if is_crowded else []
    lines: list[Layer] = []
    for i, (label, mask, given) in enumerate(entry for entry in series if entry[1].any()):
        dots += (
            []
            if is_crowded
            else [Points(x[mask & is_drawn], y[mask & is_drawn], i, label, among=int(is_drawn.sum()))]
        )
        lines.append(Curve(model, name, even_steps(x[mask]), given).line(i, label))
    return dots + lines


def _marked_answer(voice: Voice, result: Result, name: str) -> list[Layer]:
    effect = result.effects[name]
    if name != voice.plan.focus or result.is_unreliable:
        return []
    compared = effect.swing or effect.overall
    x = [compared.contrast.start, compared.contrast.end]
    text = sentences(voice.amounts.signed(compared.estimate), step_phrase(voice, effect, compared.contrast))
    return marked_step(x, result.model.curve({name: x})[0].tolist(), text)


def _predictions(voice: Voice, result: Result, curve: Curve) -> list[Layer]:
    cases = [
        p for p in result.predictions if p.estimate is not None and p.case_range and not curve.model.events
    ]
    if not cases or len(voice.formula.predictors) > 1 or voice.formula.units:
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
