"""The table of the ranking, with the way in which the response goes with each predictor."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from reportgen.analyses.importance.compute import Importance, Standing
from reportgen.document.blocks import Grid
from reportgen.document.sentences.effects import is_linked
from reportgen.inference.effects import Effect
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences, shortened
from reportgen.results.result import Result

_MOST_LISTED = 30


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


def ranking_table(
    voice: Voice, result: Result, figures: Importance, direction: Callable[[Standing], Direction]
) -> Grid:
    say, words, standings = voice.say, voice.words, figures.standings
    listed, is_linear = standings[:_MOST_LISTED], not result.model.events
    rows = [
        (
            capitalised(voice.quantity(one.variable).label),
            direction(one).text,
            _span(voice, *map(words.integer, one.places)),
            _percent(voice, one.part.value),
            range_text(voice, one.part, 1),
            *[_percent(voice, one.share.value)] * is_linear,
        )
        for one in listed
    ]
    rest = standings[_MOST_LISTED:]
    for name, some in ((say("importance.others", len(rest)), rest), (say("importance.total"), standings)):
        part = sum(one.part.value for one in some)
        share = _percent(voice, part * figures.explained)
        rows += [(name, "", "", _percent(voice, part), "", *[share] * is_linear)] * bool(some)
    head = (say("head.predictor"), *(say(f"importance.head.{key}") for key in ("way", "place", "part")))
    return Grid(
        say("importance.table.face_value" if result.is_unreliable else "importance.table"),
        (*head, say("head.range"), *[say("importance.head.share")] * is_linear),
        tuple(rows),
        text_columns=2,
        note=sentences(say("importance.note"), *_method(voice, result, figures)),
        marks={len(rows) - 1: "total"},
    )


def _method(voice: Voice, result: Result, figures: Importance) -> Iterator[str]:
    say, formula = voice.say, voice.formula
    basis = "deviance" if figures.is_refitted else "approximate"
    yield say(f"importance.method.{basis}" if result.model.events else "importance.method")
    if figures.orders:
        yield say("importance.method.sampled", figures.orders)
    if any(len(term) > 1 for term in formula.terms):
        yield say("importance.method.crossed")
    if formula.random:
        yield say("importance.method.random", other=voice.label(formula.random))
    column = figures.resampling.column
    other = voice.label(column) if column else ""
    yield say(f"importance.method.{figures.resampling.kind}", figures.replicates, other=other)
    if figures.tables > 1:
        yield say("importance.method.imputed", figures.tables)


def range_text(voice: Voice, part: Estimate, places: int = 0) -> str:
    places += round(100 * part.low, places) == round(100 * part.high, places)
    return _span(voice, _percent(voice, part.low, places), _percent(voice, part.high, places))


def _percent(voice: Voice, share: float, places: int = 1) -> str:
    return voice.words("percent", number=voice.words.fixed(round(100 * share, places), places))


def _span(voice: Voice, low: str, high: str) -> str:
    return low if low == high else voice.say("range", low=low, high=high)
