"""The sentence for each predictor: what it goes with, how much, and how surely."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from reportgen.inference.effects import Comparison, Effect, Moderation
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.language.voice import Voice
from reportgen.results.result import Result

MOST_NAMED_AS_HELD = 2
_MOST_PIECES = 4


def effect_sentence(voice: Voice, result: Result, effect: Effect) -> str:
    """The whole finding for one predictor, with what is held equal."""
    clear = [moderation for moderation in effect.moderations if result.is_clear(moderation.test)]
    if clear:
        return holding(voice, _depends(voice, result, effect, clear[0]), effect.variable, clear[0].variable)
    return holding(voice, effect_clause(voice, result, effect), effect.variable)


def effect_clause(voice: Voice, result: Result, effect: Effect) -> str:
    if effect.shape == "curve":
        return _curve(voice, result, effect)
    if len(effect.comparisons) > 1:
        return _several_groups(voice, result, effect)
    return comparison_clause(voice, result, effect, effect.overall)


def holding(voice: Voice, clause: str, *varied: str) -> str:
    """A clause as a sentence, opened by the other predictors that it holds equal."""
    others = [name for name in voice.formula.predictors if name not in varied]
    if not others:
        return voice.say("statement", clause=clause)
    if len(others) > MOST_NAMED_AS_HELD:
        return voice.say("statement.holding_many", len(others), clause=clause)
    return voice.say("statement.holding", others=voice.labels(others), clause=clause)


def comparison_clause(voice: Voice, result: Result, effect: Effect, comparison: Comparison) -> str:
    """One step, or one level against the reference: clear, unclear, or too small to matter."""
    estimate, contrast = comparison.estimate, comparison.contrast
    values = {"x": voice.label(effect.variable)}
    if effect.shape == "category":
        kind = "group"
        values |= _groups(voice, contrast)
    else:
        kind = "slope"
        values["change"] = _change(voice, result, effect)
    if is_negligible(voice, result, effect, estimate):
        bar = voice.response.amount(voice.spec.variable(voice.formula.response.variable).negligible or 0)
        return voice.say(f"{kind}.negligible", range=voice.amounts.signed_range(estimate), bar=bar, **values)
    if not estimate.is_clear:
        return voice.say(f"{kind}.unclear", **values, **_both_ways(voice, estimate))
    figures = voice.amounts.difference(estimate, unsigned=True)
    doubt = voice.say("plausibly", low=figures.low, high=figures.high) if estimate.std_error else ""
    direction = "up" if estimate.value > 0 else "down"
    key = (
        f"{kind}.causal.{direction}"
        if speaks_of_cause(voice, result, effect)
        else f"{kind}.linked.{direction}"
    )
    return voice.say(key, size=figures.value, doubt=doubt, **values)


def speaks_of_cause(voice: Voice, result: Result, effect: Effect) -> bool:
    return voice.plan.is_experiment and effect.variable == voice.plan.focus and not result.is_unreliable


def is_negligible(voice: Voice, result: Result, effect: Effect, estimate: Estimate) -> bool:
    """Whether the whole range stays under the spec's bar, for the step and for a usual gap in x."""
    bar = voice.spec.variable(voice.formula.response.variable).negligible
    if bar is None:
        return False
    largest = max(-estimate.low, estimate.high)
    if effect.shape == "line":
        largest *= max(result.model.numbers[effect.variable].sd / effect.step / 2, 1)
    typical, higher = voice.scale.to_response([result.model.offset, result.model.offset + largest]).tolist()
    return bool(higher - typical < bar)


def step_phrase(voice: Voice, result: Result, effect: Effect, contrast: Contrast | None = None) -> str:
    """What a figure is for, as in "per 10 years of age". It is the effect's overall one by default."""
    contrast = contrast or effect.overall.contrast
    quantity, x = voice.quantity(effect.variable), voice.label(effect.variable)
    if effect.shape == "category":
        return voice.say("per.group", **_groups(voice, contrast))
    if effect.shape == "curve":
        return voice.say("per.stretch", x=x, range=quantity.span(contrast.start, contrast.end))
    kind, values = _step(voice, result, effect)
    return voice.say(f"per.{kind}", x=x, **values)


def given_phrase(voice: Voice, given: tuple[str, float]) -> str:
    name, value = given
    if voice.quantity(name).column.kind == "category":
        return voice.say("given.group", group=voice.group(name, value))
    return voice.say("given.value", x=voice.label(name), value=voice.quantity(name).value(value))


def doubtful_moderation(voice: Voice, result: Result, effect: Effect, moderation: Moderation) -> str:
    """For an interaction that the data do not bear out."""
    return voice.say(
        "moderation.unclear",
        other=voice.label(moderation.variable),
        **_spread(voice, result, effect, moderation),
    )


def _change(voice: Voice, result: Result, effect: Effect) -> str:
    kind, values = _step(voice, result, effect)
    return voice.say(f"change.{kind}", x=voice.label(effect.variable), **values)


def _step(voice: Voice, result: Result, effect: Effect) -> tuple[str, dict[str, str]]:
    """Which frame suits the step, and its figures."""
    quantity, summary = voice.quantity(effect.variable), result.model.numbers[effect.variable]
    if effect.shape == "ratio":
        return (
            ("doubling", {})
            if effect.step == 2
            else ("percent", {"step": voice.words.percent(effect.step - 1)})
        )
    values = result.sample.dataset[effect.variable]
    if summary.high - summary.low == effect.step and np.isin(values, [summary.low, summary.high]).all():
        return "switch", {"low": quantity.value(summary.low), "high": quantity.value(summary.high)}
    if effect.step == 1 and quantity.lacks_singular and quantity.unit:
        return "one_unit", {"unit": quantity.unit}
    kind = "time" if quantity.is_time else "unit" if quantity.unit else "plain"
    return kind, {"step": quantity.amount(effect.step, 6)}


def _groups(voice: Voice, contrast: Contrast) -> dict[str, str]:
    return {
        "group": voice.group(contrast.variable, contrast.end),
        "reference": voice.group(contrast.variable, contrast.start),
    }


def _both_ways(voice: Voice, estimate: Estimate) -> dict[str, str]:
    figures = voice.amounts.difference(estimate, low_has_unit=True)
    return {"less": figures.low.lstrip("−"), "more": figures.high}


def _several_groups(voice: Voice, result: Result, effect: Effect) -> str:
    x, reference = voice.label(effect.variable), _groups(voice, effect.overall.contrast)["reference"]
    estimates = [comparison.estimate for comparison in effect.comparisons]
    lowest, highest = min(e.low for e in estimates), max(e.high for e in estimates)
    widest = Estimate((lowest + highest) / 2, 0, lowest, highest, 1)
    # Two levels on opposite sides of the reference are further apart than either is from it.
    if is_negligible(voice, result, effect, Estimate(0, 0, 0, max(highest, 0) - min(lowest, 0), 1)):
        return voice.say(
            "groups.negligible", x=x, reference=reference, range=voice.amounts.signed_range(widest)
        )
    if not result.is_clear(effect.test):
        return voice.say("groups.unclear", x=x, reference=reference, range=voice.amounts.signed_range(widest))
    if not effect.overall.estimate.is_clear:
        return voice.say("groups.differ_elsewhere", x=x, reference=reference)
    return voice.say("groups.differ", x=x, clause=comparison_clause(voice, result, effect, effect.overall))


def _curve(voice: Voice, result: Result, effect: Effect) -> str:
    quantity, x = voice.quantity(effect.variable), voice.label(effect.variable)
    ends = effect.comparisons[:: max(len(effect.comparisons) - 1, 1)]

    def pieces(comparisons: Sequence[Comparison]) -> str:
        stretches = (quantity.span(c.contrast.start, c.contrast.end) for c in comparisons)
        return _pieces(
            voice, comparisons, [voice.say("given.stretch", x=x, range=stretch) for stretch in stretches]
        )

    if not result.is_clear(effect.test):
        return voice.say("curve.unclear", x=x, pieces=pieces(ends))
    is_bent = effect.bend is None or result.is_clear(effect.bend)
    summary = result.model.numbers[effect.variable]
    turns = [
        point for point in effect.turning_points if summary.low < point.low and point.high < summary.high
    ]
    if is_bent and len(turns) == 1:
        at = quantity.figures(turns[0].at, turns[0].low, turns[0].high, difference=False)
        doubt = voice.say("plausibly", low=at.low, high=at.high) if result.model.ss_residual else ""
        return voice.say(
            "curve.peak" if turns[0].is_peak else "curve.trough",
            x=x,
            at=at.value,
            doubt=doubt,
            pieces=pieces(ends),
        )
    values = [comparison.estimate.value for comparison in effect.comparisons]
    sizes = np.abs(values)
    steepest = effect.comparisons[int(sizes.argmax())].estimate
    against = [c.estimate for c in effect.comparisons if c.estimate.value * steepest.value < 0]
    is_steady = (np.diff(sizes) >= 0).all() or (np.diff(sizes) <= 0).all()
    if turns or not steepest.is_clear or any(e.is_clear for e in against) or (is_bent and not is_steady):
        return voice.say("curve.winding", x=x, pieces=pieces(effect.comparisons))
    pace = "even" if not is_bent or len(values) == 1 else "steepens" if sizes[-1] > sizes[0] else "flattens"
    return voice.say(f"curve.{'up' if steepest.value > 0 else 'down'}.{pace}", x=x, pieces=pieces(ends))


def _depends(voice: Voice, result: Result, effect: Effect, moderation: Moderation) -> str:
    key = "moderation.causal" if speaks_of_cause(voice, result, effect) else "moderation.clear"
    x, other = voice.label(effect.variable), voice.label(moderation.variable)
    return voice.say(key, x=x, other=other, **_spread(voice, result, effect, moderation))


def _spread(voice: Voice, result: Result, effect: Effect, moderation: Moderation) -> dict[str, str]:
    """The comparison that varies most with the other predictor, at each of its values."""
    runs = [list(run) for _, run in groupby(moderation.comparisons, lambda c: c.contrast.end)]
    run = max(runs, key=lambda run: np.ptp([c.estimate.value for c in run]))
    if len(run) > _MOST_PIECES:
        run = [min(run, key=lambda c: c.estimate.value), max(run, key=lambda c: c.estimate.value)]
    places = [given_phrase(voice, c.contrast.given) for c in run if c.contrast.given]
    return {"per": step_phrase(voice, result, effect, run[0].contrast), "pieces": _pieces(voice, run, places)}


def _pieces(voice: Voice, comparisons: Sequence[Comparison], places: Sequence[str]) -> str:
    """Only the first says what its range is."""
    return voice.words.listed(
        voice.say(
            "piece.next" if i else "piece.first",
            size=voice.amounts.signed(compared.estimate),
            range=voice.amounts.signed_range(compared.estimate),
            place=place,
        )
        for i, (compared, place) in enumerate(zip(comparisons, places, strict=True))
    )
