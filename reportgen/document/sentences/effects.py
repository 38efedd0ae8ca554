"""What is said of one predictor: a short sentence with its figure, and what must follow it."""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.document.sentences.comparisons import (
    comparison_clause,
    either_way,
    frame_of,
    given_phrase,
    plausible_range,
    step_phrase,
)
from reportgen.document.sentences.units import within_units
from reportgen.inference.effects import Effect, Moderation
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.schema import percentage
from reportgen.spec.terms import lag_series
from reportgen.spec.time_terms import Season, Shift

_MOST_NAMED_AS_HELD = 4
_RAW_DIFFERS = 0.25  # of the larger figure
_PACE_DIFFERS = 1.5  # the steepest step over the flattest


class Statement(Struct, frozen=True):
    sentence: str
    doubt: str = ""  # its range, which goes wherever the sentence goes
    further: str = ""
    estimate: Estimate | None = None  # the figure that it quotes
    figure_for: str = ""
    is_clear: bool = False


def statement(voice: Voice, result: Result, effect: Effect) -> Statement:
    answer = result.answer if effect is result.focus else None
    clear = next((one for one in effect.moderations if result.is_clear(one.test)), None)
    if moderation := (answer and answer.interaction) or clear:
        crossed = _interaction(voice, result, effect, moderation)
        if answer and answer.source == "refit" and crossed.is_clear and _keeps_direction(effect):
            return _led_by_direction(voice, result, effect, moderation, crossed)
        return crossed
    told = _main(voice, result, effect)
    asides = (_interaction(voice, result, effect, moderation) for moderation in effect.moderations[:2])
    return replace(told, further=sentences(told.further, *(sentences(a.sentence, a.doubt) for a in asides)))


def short_statement(voice: Voice, result: Result, effect: Effect) -> str:
    """For a list with a line for each predictor."""
    compared = effect.swing or effect.overall
    if result.model.is_impossible(compared.estimate):
        return voice.say("line.impossible", x=voice.label(effect.variable))
    if moderation := next((one for one in effect.moderations if result.is_clear(one.test)), None):
        return _interaction(voice, result, effect, moderation).sentence
    told = _main(voice, result, effect)
    if not _has_range(result, compared.estimate):
        return told.sentence
    if compared.estimate.is_clear and told.is_clear:
        key = "line.clearest" if effect.shape == "category" and not effect.is_two_valued else "line.clear"
        return voice.say(
            key,
            x=voice.label(effect.variable),
            sentence=told.sentence.rstrip("."),
            range=plausible_range(voice, compared.estimate),
        )
    figures = {
        "size": voice.amounts.signed(compared.estimate),
        "range": voice.amounts.signed_range(compared.estimate),
    }
    return voice.say("line.unclear", None, sentence=told.sentence.rstrip("."), per=told.figure_for, **figures)


def held_equal(voice: Voice, result: Result, effect: Effect) -> str | None:
    """What the comparison allows for, and the figure without that where it differs much."""
    varied = [effect.variable, *(one.variable for one in effect.moderations)]
    others = [name for name in voice.formula.predictors if name not in varied]
    alike = [name for name in others if name in result.model.categories or not voice.is_clock(name)]
    estimate, raw = effect.overall.estimate, None
    differs = abs(effect.alone - estimate.value) > max(
        _RAW_DIFFERS * max(abs(effect.alone), abs(estimate.value)), estimate.std_error
    )
    if (others or voice.formula.within) and differs and not (effect.moderations or effect.swing):
        raw = voice.say("held.raw", size=voice.amounts.signed(estimate.moved_to(effect.alone)))
    if _is_one_of_lags(voice, effect):
        raw = voice.say("held.one_lag")  # the figure without the other lags would hold a part of theirs
        # That sentence stands for the lags, whose names are long.
        others, alike = ([name for name in names if not _is_lag(voice, name)] for names in (others, alike))
    if voice.formula.units:
        return sentences(
            *within_units(voice, alike), voice.say("held.time") if alike != others else None, raw
        )
    if not alike:
        return sentences(voice.say("held.time") if others else None, raw)
    key = "held.alike" if len(alike) == len(others) else "held.alike_and_time"
    return sentences(voice.say(key, others=_held_names(voice, alike)), raw)


def _held_names(voice: Voice, names: list[str]) -> str:
    """Several lags are told as one, since each has a long name."""
    lags = [name for name in names if _is_lag(voice, name)]
    if len(lags) < 2:
        return voice.labels(names, _MOST_NAMED_AS_HELD + 1)
    rest = (voice.label(name).bare for name in names if name not in lags)
    return voice.words.listed([*rest, voice.say("held.lags")], _MOST_NAMED_AS_HELD + 1)


def _is_lag(voice: Voice, name: str) -> bool:
    return isinstance(term := voice.quantity(name).column.derived, Shift) and bool(term.lag)


def is_linked(result: Result, effect: Effect) -> bool:
    tests = (effect.test, *(moderation.test for moderation in effect.moderations))
    is_whole = len(effect.comparisons) > 1 or bool(effect.moderations)
    return effect.overall.estimate.is_clear or (is_whole and any(map(result.is_clear, tests)))


def speaks_of_cause(voice: Voice, result: Result, effect: Effect) -> bool:
    is_assigned = voice.plan.is_experiment and effect.variable == voice.plan.focus
    return is_assigned and not (result.is_unreliable or doubts_assignment(result))


def doubts_assignment(result: Result) -> bool:
    return any(one.code == "imbalance" and one.is_warning for one in result.judgement.findings)


def is_negligible(voice: Voice, result: Result, effect: Effect) -> bool:
    """Whether every range stays under the spec's bar, for the step and for a usual gap in x."""
    bar = voice.spec.variable(voice.formula.response.variable).negligible
    if bar is None:
        return False
    compared = [effect.overall] if effect.is_chosen else [*effect.comparisons, effect.swing or effect.overall]
    largest = max(max(-one.estimate.low, one.estimate.high) for one in compared)
    if effect.shape == "line" and not effect.is_chosen:
        largest *= max(result.model.numbers[effect.variable].sd / effect.step / 2, 1)
    middle = result.model.expected({})[0].value
    if isinstance(bar, str) and voice.scale.is_ratio:
        return float(voice.scale.difference(largest)) < percentage(bar)
    typical, higher = voice.scale.to_response([middle, middle + largest]).tolist()
    return bool(
        higher - typical
        < (abs(typical) * percentage(bar) / 100 if isinstance(bar, str) else _quoted(voice, bar))
    )


def _quoted(voice: Voice, bar: float) -> float:
    """Nobody calls over 20 points negligible, so for a chance a bar over 0.2 is in points already."""
    return bar if voice.response.unit == "%" and bar > 0.2 else bar * voice.scale.per


def _has_range(result: Result, estimate: Estimate) -> bool:
    return bool(estimate.std_error) and not result.model.has_only_rounding


def _main(voice: Voice, result: Result, effect: Effect) -> Statement:
    compared, x = effect.swing or effect.overall, voice.label(effect.variable)
    estimate, per = compared.estimate, step_phrase(voice, effect, compared.contrast)
    is_pair = effect.shape == "category" and (effect.is_two_valued or effect.is_chosen)
    kind, words = frame_of(voice, effect, compared.contrast)
    subject = "pair" if is_pair and kind == "groups" else "groups" if effect.shape == "category" else "number"
    told = Statement("", estimate=estimate, figure_for=per)
    if is_negligible(voice, result, effect):
        doubt = voice.say(
            "negligible.because", per=per, range=voice.amounts.signed_range(estimate), bar=_bar(voice)
        )
        return replace(told, sentence=voice.say(f"negligible.{subject}", None, x=x, **words), doubt=doubt)
    clause = comparison_clause(
        voice, effect, compared, speaks_of_cause(voice, result, effect) and estimate.is_clear
    )
    if not estimate.is_clear:
        differs = len(effect.comparisons) > 1 and not effect.is_chosen and result.is_clear(effect.test)
        subject_here = "one_lag" if not differs and _is_one_of_lags(voice, effect) else subject
        sentence = voice.say(f"{'differs' if differs else 'unclear'}.{subject_here}", None, x=x, **words)
        lead = "unclear.widest" if subject == "groups" and not is_pair else "unclear.estimate"
        lead = "unclear.nil" if estimate.is_nil and not effect.is_local else lead
        doubt = voice.say(lead, clause=clause, per=per, range=either_way(voice, estimate))
        doubt = doubt if _has_range(result, estimate) else ""
        return replace(
            told, sentence=sentence, doubt=sentences(doubt, _lift(voice, result, effect)), is_clear=differs
        )
    size, span = voice.amounts.difference(estimate, unsigned=True), plausible_range(voice, estimate)
    if effect.is_local:  # the gap has just given the unit
        span = voice.amounts.range_of(replace(size, high=size.high.split()[0]))
    is_down = estimate.value < 0 and not (effect.is_local or voice.amounts.is_multiple(estimate))
    doubt = (
        voice.say("doubt.down" if is_down else "doubt", range=span, size=size.value)
        if _has_range(result, estimate)
        else ""
    )
    if effect.is_local and size.low == size.high.split()[0]:
        doubt = voice.say("doubt.none", size=size.value)
    doubt = sentences(doubt, _lift(voice, result, effect))
    told = replace(told, sentence=voice.say("statement", clause=clause), doubt=doubt, is_clear=True)
    if effect.is_chosen or effect.is_two_valued:
        return told
    if effect.shape == "category":
        levels = len(result.model.categories[effect.variable])
        key = "clearest_pair.season" if _is_season(voice, effect) else "clearest_pair"
        return replace(told, further=voice.say(key, levels, x=x))
    return _curve(voice, result, effect, told) if effect.shape == "curve" else told


def _is_one_of_lags(voice: Voice, effect: Effect) -> bool:
    """Whether its figure is one period's part of a link that spreads over several."""
    series = lag_series(voice.formula, voice.plan.derived)
    is_shared = any(effect.variable in lags.values() and len(lags) > 1 for lags in series[1:])
    is_response = effect.variable in series[0].values()
    is_fed_back = len(series[0]) > 1 and effect.shape != "category" and not voice.is_clock(effect.variable)
    return is_shared or (is_fed_back and not is_response)


def _is_season(voice: Voice, effect: Effect) -> bool:
    return isinstance(voice.quantity(effect.variable).column.derived, Season)


def _lift(voice: Voice, result: Result, effect: Effect) -> str | None:
    if not (effect.log_ratio and speaks_of_cause(voice, result, effect)) or effect.swing:
        return None
    relative = voice.amounts.relative
    return voice.say(
        "lift", size=relative.signed(effect.log_ratio), range=relative.signed_range(effect.log_ratio)
    )


def _bar(voice: Voice) -> str:
    bar = voice.spec.variable(voice.formula.response.variable).negligible or 0.0
    if isinstance(bar, str):
        return voice.words("percent", number=voice.words.number(percentage(bar)))
    return voice.response.amount(_quoted(voice, bar))


def _curve(voice: Voice, result: Result, effect: Effect, told: Statement) -> Statement:
    quantity, x = voice.quantity(effect.variable), voice.label(effect.variable)
    if swing := effect.swing:
        ends = (swing.contrast.end, swing.contrast.start)
        is_peak = ends[0] not in (effect.overall.contrast.start, effect.overall.contrast.end)
        turn = min(effect.turning_points, key=lambda point: abs(point.at - ends[not is_peak]))
        at = quantity.figures(turn.at, turn.low, turn.high, difference=False)
        size = voice.amounts.difference(swing.estimate, unsigned=True).value
        way = "times" if voice.amounts.is_multiple(swing.estimate) else "up"
        lowest, highest = voice.amounts.sides(swing.estimate) if effect.is_local else ("", "")
        sentence = voice.say(
            "turn.peak" if is_peak else "turn.trough",
            lowest=lowest,
            highest=highest,
            x=x,
            at=quantity.value(ends[not is_peak]),
            other=quantity.value(ends[is_peak]),
            more=voice.say(f"link.more.{way}", size=size),
            than=voice.say(f"link.than.{way}"),
        )
        where = voice.say("turn.where", range=voice.amounts.range_of(at)) if result.model.ss_residual else ""
        return replace(told, sentence=sentence, further=where)
    is_asked_for = result.answer is None or result.answer.source == "model"
    if is_asked_for and effect.bend and not result.is_clear(effect.bend):
        return replace(told, further=voice.say("curve.bend_unclear"))
    return replace(told, further=_pace(voice, result, effect))


def _pace(voice: Voice, result: Result, effect: Effect) -> str:
    """Where a curve that keeps its direction is steepest, as the picture shows it."""
    whole = effect.overall.contrast
    heights = result.model.curve({effect.variable: np.linspace(whole.start, whole.end, 4)})[0]
    steps = np.diff(heights) * np.sign(heights[-1] - heights[0])
    if steps.max() < _PACE_DIFFERS * steps.min():
        return ""
    way, where = "up" if heights[-1] > heights[0] else "down", ("low", "middle", "high")[int(steps.argmax())]
    when = ".time" if voice.quantity(effect.variable).is_time else ""
    x = voice.label(effect.variable)
    stops = voice.say("pace.stops", where=voice.say(f"pace.high{when}", x=x)) if steps[-1] <= 0 else None
    return sentences(voice.say(f"pace.{way}", where=voice.say(f"pace.{where}{when}", x=x)), stops)


def _interaction(voice: Voice, result: Result, effect: Effect, moderation: Moderation) -> Statement:
    first, second = moderation.ends
    assert first.contrast.given and second.contrast.given
    words = {
        "x": voice.label(effect.variable),
        "other": voice.label(moderation.variable),
        "per": step_phrase(voice, effect, first.contrast),
        "first": voice.amounts.signed(first.estimate),
        "second": voice.amounts.signed(second.estimate),
        "here": given_phrase(voice, first.contrast.given),
        "there": given_phrase(voice, second.contrast.given),
        "gap": voice.amounts.signed(moderation.gap),
        "range": voice.amounts.signed_range(moderation.gap),
    }
    for name, compared in (("first", first), ("second", second)) if effect.is_local else ():
        before, after = voice.amounts.sides(compared.estimate)
        words[name] = voice.say("sides.aside", size=words[name], before=before, after=after)
    is_clear = result.is_clear(moderation.test)
    state = "unclear" if not is_clear else "causal" if speaks_of_cause(voice, result, effect) else "clear"
    sentence = voice.say(f"interaction.{state}", None, **words)
    if voice.scale.is_ratio:  # the gap is the ratio of the two, so it is not one less the other
        words["gap"] = voice.say("interaction.relative", gap=words["gap"])
    doubt = voice.say("interaction.gap" if is_clear else "interaction.unclear.gap", None, **words)
    if is_clear and not moderation.gap.is_clear:
        doubt = sentences(doubt, voice.say("interaction.only_as_a_whole"))
    further = "" if is_clear or not effect.overall.estimate.is_clear else _overall(voice, result, effect)
    return Statement(
        sentence, doubt, further, moderation.gap, voice.say("interaction.figure_for", None, **words), is_clear
    )


def _keeps_direction(effect: Effect) -> bool:
    """Whether the link with a number goes the same way at every value of the others."""
    overall = effect.overall.estimate
    if effect.shape == "category" or effect.is_two_valued or effect.swing or not overall.is_clear:
        return False
    crossed = (one for moderation in effect.moderations for one in moderation.comparisons)
    return all(one.estimate.value * overall.value > 0 for one in crossed) and not effect.is_chosen


def _led_by_direction(
    voice: Voice, result: Result, effect: Effect, moderation: Moderation, crossed: Statement
) -> Statement:
    """Where only a remedy crossed the focus, the question was still which way its link goes."""
    overall = effect.overall
    way = "up" if overall.estimate.value > 0 else "down"
    link = voice.say(f"picture.relation.{way}", x=voice.label(effect.variable))
    return replace(
        crossed,
        sentence=voice.say("interaction.in_size", link=link, other=voice.label(moderation.variable)),
        doubt=sentences(_overall(voice, result, effect), crossed.doubt),
        estimate=overall.estimate,
        figure_for=step_phrase(voice, effect, overall.contrast),
    )


def _overall(voice: Voice, result: Result, effect: Effect) -> str:
    clause = comparison_clause(voice, effect, effect.overall, speaks_of_cause(voice, result, effect))
    return voice.say(
        "interaction.overall", clause=clause, range=plausible_range(voice, effect.overall.estimate)
    )
