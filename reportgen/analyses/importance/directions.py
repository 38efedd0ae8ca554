"""Which way the response goes with a predictor, the others held equal."""

from typing import NamedTuple

from reportgen.document.sentences.effects import is_linked
from reportgen.inference.effects import Effect
from reportgen.language.voice import Voice
from reportgen.language.words import shortened
from reportgen.results.result import Result


class Direction(NamedTuple):
    kind: str  # as results.json has it
    text: str
    arrow: str = ""


def direction_of(voice: Voice, result: Result, effect: Effect, may_name_levels: bool = True) -> Direction:
    say, estimate = voice.say, effect.overall.estimate
    if crossed := [one.variable for one in effect.moderations if result.is_clear(one.test)]:
        return Direction("depends", say("importance.way.depends", other=voice.labels(sorted(crossed), 3)))
    if not is_linked(result, effect):
        return Direction("unclear", say("importance.way.unclear"))
    if effect.shape == "category":
        text = _highest(voice, effect) if may_name_levels else say("importance.way.varies")
        return Direction("by_level", text)
    if effect.swing or not estimate.is_clear:
        turns = effect.turning_points if effect.swing else ()
        kind = "varies" if len(turns) != 1 else "peak" if turns[0].is_peak else "trough"
        return Direction(kind, say(f"importance.way.{kind}"))
    kind, arrow = ("positive", "↑") if estimate.value > 0 else ("negative", "↓")
    return Direction(kind, say(f"importance.way.{kind}" + ".reversed" * is_reversed(effect)), arrow)


def is_reversed(effect: Effect) -> bool:
    """Whether, taken alone, it plainly points the other way."""
    estimate = effect.overall.estimate
    has_direction = effect.is_two_valued or effect.shape != "category"
    return (
        has_direction
        and estimate.is_clear
        and effect.alone * estimate.value < 0
        and abs(effect.alone) > estimate.half_width
    )


def _highest(voice: Voice, effect: Effect) -> str:
    best = max(effect.comparisons, key=lambda one: one.estimate.value)
    code = best.contrast.end if best.estimate.value > 0 else best.contrast.start
    level = voice.words("level", name=shortened(voice.quantity(effect.variable).value(code)))
    return voice.say(
        "importance.way.higher" if effect.is_two_valued else "importance.way.highest", group=level
    )
