"""The pieces from which one comparison is told: what is compared, by how much, and how surely."""

import math
import re

from reportgen.data.column_names import is_group_name
from reportgen.data.notation.answers import plain_event
from reportgen.inference.effects import Comparison, Effect
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.language.labels import is_cryptic
from reportgen.language.voice import Voice
from reportgen.spec.time_terms import Season, Shift

Frame = tuple[str, dict[str, str]]
"""The kind of sentence that suits a comparison, and the words to put in it."""


def frame_of(voice: Voice, effect: Effect, contrast: Contrast) -> Frame:
    quantity = voice.quantity(effect.variable)
    ends = {"start": quantity.value(contrast.start), "end": quantity.value(contrast.end)}
    if isinstance(quantity.column.derived, Season):
        return "groups", ends
    if effect.shape == "category":
        quoted = {name: voice.words("level", name=level) for name, level in ends.items()}
        # The title names the focus, and a category of several levels is named with its clearest gap.
        is_unnamed = effect.is_two_valued and effect.variable != voice.plan.focus
        return "values" if is_unnamed or any(map(is_cryptic, ends.values())) else "groups", quoted
    if (
        effect.shape == "curve"
        or effect.is_two_valued
        or effect.is_local
        or (effect.is_chosen and contrast not in _steps(effect))
    ):
        return "dates" if quantity.is_time and voice.is_clock(effect.variable) else "values", ends
    if effect.shape == "ratio":
        return (
            ("doubling", {})
            if effect.step == 2
            else ("percent", {"step": voice.words.percent(effect.step - 1)})
        )
    step = quantity.amount(effect.step, 6)
    if quantity.is_time:
        is_clock = voice.is_clock(effect.variable)
        return ("time", {"step": re.sub(r"^1\s", "", step)}) if is_clock else ("later", {"step": step})
    if effect.step == 1 and quantity.one:
        return "unit", {"step": quantity.one}
    if effect.step == 1 and quantity.lacks_singular:
        return "one_unit", {"unit": quantity.unit or ""}
    is_growth = isinstance(quantity.column.derived, Shift) and quantity.column.derived.is_logged
    return "units" if quantity.unit or is_growth else "plain", {"step": step}


def _as_treatment(voice: Voice, effect: Effect, contrast: Contrast) -> Frame | None:
    """For a focus that was assigned as 1 or 0, or as yes or no."""
    focus, ends = voice.focus, (contrast.start, contrast.end)
    if not (voice.plan.is_experiment and effect.variable == voice.plan.focus and effect.is_two_valued):
        return None
    off, on = map(focus.value, ends)
    if plain_event([off, on]) != on:
        return None
    if is_group_name(focus.label):  # "arm" is no thing to get
        start, end = (voice.group(effect.variable, code) for code in ends)
        return "groups", {"start": start, "end": end}
    if voice.spec.variable(effect.variable).label:
        return "given", {"name": focus.noun}
    return "assigned", {"name": voice.words("level", name=focus.label)}  # a bare name may be no noun


def _steps(effect: Effect) -> list[Contrast]:
    return [compared.contrast for compared in effect.comparisons]


def step_phrase(voice: Voice, effect: Effect, contrast: Contrast | None = None) -> str:
    """What a figure is for, as in "per 10 years of age". It is the effect's overall one by default."""
    contrast = contrast or effect.overall.contrast
    kind, words = _as_treatment(voice, effect, contrast) or frame_of(voice, effect, contrast)
    kind = "numbers" if kind == "values" and effect.shape != "category" else kind
    kind = "given" if kind == "assigned" else kind
    return voice.say(f"figure_for.{kind}", None, x=voice.label(effect.variable), **words)


def given_phrase(voice: Voice, given: tuple[str, float]) -> str:
    name, value = given
    quantity = voice.quantity(name)
    shown = quantity.value(value)
    if isinstance(season := quantity.column.derived, Season):
        return voice.say(f"season.when.{season.cycle}", name=shown)
    if quantity.column.kind == "category":
        is_clear_alone, shown = not is_cryptic(shown), voice.words("level", name=shown)
        if is_clear_alone:
            return voice.say("given.group", group=shown)
    return voice.say("given.value", x=voice.label(name), value=shown)


def comparison_clause(voice: Voice, effect: Effect, compared: Comparison, is_causal: bool = False) -> str:
    """As in "for each extra year of age, TV time is about 13 minutes higher"."""
    kind, words = frame_of(voice, effect, compared.contrast)
    estimate, x = compared.estimate, voice.label(effect.variable)
    size = voice.amounts.difference(estimate, unsigned=True).value
    way = "times" if voice.amounts.is_multiple(estimate) else "up" if estimate.value > 0 else "down"
    before, after = voice.amounts.sides(estimate) if effect.is_local else ("", "")
    if is_causal:
        kind, words = _as_treatment(voice, effect, compared.contrast) or (kind, words)
        verb = f"sides.{way}" if effect.is_local else f"effect.does.{way}"
        does = voice.say(verb, size=size, before=before, after=after, subject=x if kind == "given" else "")
        return voice.say(f"effect.{kind}", None, x=x, does=does, **words)
    if effect.is_local:
        return voice.say(f"sides.{kind}", None, x=x, before=before, after=after, **words)
    if kind == "time":
        return voice.say(f"link.time.{way}", None, size=size, **words)
    compares = {"more": voice.say(f"link.more.{way}", size=size), "than": voice.say(f"link.than.{way}")}
    if isinstance(season := voice.quantity(effect.variable).column.derived, Season):
        kind, words = (
            "season",
            {end: voice.say(f"season.when.{season.cycle}", name=words[end]) for end in words},
        )
    return voice.say(f"link.{kind}", None, x=x, **compares, **words)


def plausible_range(voice: Voice, estimate: Estimate) -> str:
    """For a clear difference whose direction a sentence has given."""
    figures = voice.amounts.difference(estimate, unsigned=True)
    span = voice.amounts.range_of(figures)
    return voice.say("times.range", range=span) if voice.amounts.is_multiple(estimate) else span


def either_way(voice: Voice, estimate: Estimate) -> str:
    """The range of a difference that is not clear, as in "from 2 lower to 9 higher"."""
    if not math.isfinite(estimate.half_width):
        return voice.say("either_way.unknown")
    figures = voice.amounts.difference(estimate, low_has_unit=True)
    if voice.amounts.is_multiple(estimate):
        return voice.say("either_way.times", low=figures.low, high=figures.high)
    ends = (figures.low, figures.high)
    less, more = map(voice.amounts.bare, ends) if voice.formula.exposure else ends  # the rates gave the unit
    return voice.say("either_way", less=less.lstrip("−"), more=more)
