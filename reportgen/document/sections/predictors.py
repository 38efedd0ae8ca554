"""Each predictor, in words and in a picture."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Bullets, Gallery, Grid, Heading, Paragraph
from reportgen.document.explanations.analysis import analysis_blocks, compared_category
from reportgen.document.explanations.finding import pictured_warning
from reportgen.document.pictures import overview
from reportgen.document.pictures.relation import relation_picture
from reportgen.document.sentences.effects import (
    comparison_clause,
    doubtful_moderation,
    effect_sentence,
    given_phrase,
    step_phrase,
)
from reportgen.inference.effects import Effect
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_MOST_PICTURED = 30
_MOST_LEVELS_IN_WORDS = 4
_MOST_LEVELS_IN_HALF = 6
_MOST_LEVELS_IN_TABLE = 40
_MOST_HEADINGS = 6


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    effects = sorted(result.effects.values(), key=lambda e: e is not result.focus)
    if result.is_unreliable:
        yield Paragraph(voice.say("predictors.face_value"), voice.say("predictors.face_value.lead"))
    if len(effects) > 1:
        yield Paragraph(
            voice.say("predictors.adjustments" if voice.plan.is_experiment else "predictors.several")
        )
    for effect in effects:
        name = capitalised(voice.quantity(effect.variable).label)
        text = sentences(effect_sentence(voice, result, effect), *_remarks(voice, result, effect))
        if 1 < len(effects) <= _MOST_HEADINGS:
            yield Heading(name)
        yield Paragraph(text, f"{name}." if len(effects) > _MOST_HEADINGS else None)
        yield from _details(voice, result, effect)
    yield Paragraph(sentences(*_starting_point(voice, result)))
    yield from _pictures(voice, result, effects)
    yield from analysis_blocks(voice, result, "predictors")
    if len(effects) > 1:
        yield from _side_by_side(voice, result)


def _remarks(voice: Voice, result: Result, effect: Effect) -> Iterator[str]:
    for moderation in effect.moderations:
        if not result.is_clear(moderation.test):
            yield doubtful_moderation(voice, result, effect, moderation)
    if effect.bend and not result.is_clear(effect.bend):
        yield voice.say("curve.bend_unclear")
    if summary := result.model.numbers.get(effect.variable):
        span = voice.quantity(effect.variable).span(summary.low, summary.high)
        yield voice.say("covers", x=voice.label(effect.variable), range=span)


def _details(voice: Voice, result: Result, effect: Effect) -> Iterator[Block]:
    """The comparisons that one sentence cannot hold."""
    say = voice.say
    crossed = [compared for moderation in effect.moderations for compared in moderation.comparisons]
    if not crossed and effect.shape == "category" and 1 < len(effect.comparisons) <= _MOST_LEVELS_IN_WORDS:
        # Where the groups as a whole cannot be told apart, one that seems to stand out may be chance.
        if result.is_clear(effect.test) and not compared_category(voice, result):
            clauses = (
                comparison_clause(voice, result, effect, c)
                for c in effect.comparisons
                if c is not effect.overall
            )
            yield Bullets(tuple(Paragraph(say("statement", clause=clause)) for clause in clauses))
        return
    listed = crossed or effect.comparisons
    if len(listed) < 3 or (effect.shape == "category" and compared_category(voice, result)):
        return
    rows = tuple(
        (
            capitalised(
                sentences(
                    step_phrase(voice, result, effect, c.contrast),
                    c.contrast.given and given_phrase(voice, c.contrast.given),
                )
            ),
            voice.amounts.signed(c.estimate),
            voice.amounts.signed_range(c.estimate),
        )
        for c in (listed if crossed else listed[:_MOST_LEVELS_IN_TABLE])
    )
    head = (say("head.comparison"), say("head.difference"), say("head.range"))
    note = say("table.rest_in_appendix") if len(rows) < len(listed) else None
    yield Grid(say("table.comparisons", x=voice.label(effect.variable)), head, rows, note=note)


def _starting_point(voice: Voice, result: Result) -> Iterator[str]:
    """The intercept where zero is among the data; otherwise the expected value in the middle of them."""
    model, formula = result.model, voice.formula
    numeric = [name for name in formula.predictors if name in model.numbers]
    has_zero = all(model.numbers[name].low <= 0 <= model.numbers[name].high for name in numeric)
    if not formula.intercept:
        yield voice.say("intercept.none")
    elif has_zero:
        references = [voice.group(name, levels.codes[0]) for name, levels in model.categories.items()]
        places = [voice.say("at.zero", names=voice.labels(numeric, 4))] * bool(numeric)
        places += [voice.say("at.groups", names=voice.words.listed(references, 4))] * bool(references)
        yield _expect(voice, ", ".join(places), result.coefficients[0].estimate)
    elif len(formula.predictors) == 1:
        # At the average as it is printed, so that the two figures belong together.
        summary = model.numbers[numeric[0]]
        mean = round(summary.mean, voice.focus.places(summary.mean))
        place = voice.say("at.average", value=voice.focus.value(mean))
        yield _expect(voice, place, result.model.expected({numeric[0]: mean})[0])
    else:
        yield _expect(voice, voice.say("at.averages"), result.model.expected({})[0])
    if formula.weights:
        yield voice.say("weights", other=voice.label(formula.weights))


def _expect(voice: Voice, place: str, estimate: Estimate) -> str:
    figures = voice.amounts.expected(estimate)
    doubt = voice.say("plausibly", low=figures.low, high=figures.high) if estimate.std_error else ""
    return voice.say(f"intercept.{voice.scale.centre}", place=place, value=figures.value, doubt=doubt)


def _pictures(voice: Voice, result: Result, effects: list[Effect]) -> Iterator[Block]:
    # Page one has the focus's picture, unless a warning's proof took its place.
    is_displaced = pictured_warning(voice, result) is not None
    shown = effects[0 if is_displaced else 1 : _MOST_PICTURED]
    categories = result.model.categories
    is_grouped = compared_category(voice, result) and len(effects) == 2
    halves = [
        e
        for e in shown
        if not (e.moderations or is_grouped) and len(categories.get(e.variable, ())) <= _MOST_LEVELS_IN_HALF
    ]
    halves = halves[len(halves) % 2 :]
    drawn = (
        {frozenset([effects[0].variable, *voice.formula.moderators_of(effects[0].variable)])}
        if not is_displaced
        else set()
    )
    for effect in shown:
        together = frozenset([effect.variable, *voice.formula.moderators_of(effect.variable)])
        if not any(effect is half for half in halves) and together not in drawn:
            drawn.add(together)
            yield relation_picture(voice, result, effect)
    if halves:
        yield Gallery(tuple(relation_picture(voice, result, effect, half=True) for effect in halves))
    if len(effects) > _MOST_PICTURED:
        yield Paragraph(voice.say("predictors.some_pictured", _MOST_PICTURED), small=True)


def _side_by_side(voice: Voice, result: Result) -> Iterator[Block]:
    say = voice.say
    yield Heading(say("predictors.together"))
    yield from overview.differences_pictures(voice, result)
    rows = tuple(
        (
            capitalised(step_phrase(voice, result, effect)),
            voice.amounts.signed(effect.overall.estimate.moved_to(effect.alone)),
            voice.amounts.signed(effect.overall.estimate),
            voice.amounts.signed_range(effect.overall.estimate),
        )
        for effect in result.effects.values()
    )
    head = (say("head.comparison"), say("head.alone"), say("head.adjusted"), say("head.range"))
    yield Grid(say("table.alone"), head, rows, note=say("table.alone.note"))
    pictures = tuple(
        filter(None, (overview.beta_picture(voice, result), overview.correlation_picture(voice, result)))
    )
    yield from [Gallery(pictures)] if overview.has_small_overview(voice, result) else pictures
