"""Each predictor, in words and in a picture."""

from collections.abc import Iterator

from reportgen.model.effects import Effect
from reportgen.model.inference import Estimate
from reportgen.narrative.document import Block, Bullets, Gallery, Grid, Heading, Paragraph
from reportgen.narrative.effects import (
    comparison_clause,
    doubtful_moderation,
    effect_sentence,
    given_phrase,
    step_phrase,
)
from reportgen.narrative.pictures import overview
from reportgen.narrative.pictures.relation import relation_picture
from reportgen.narrative.sections import groups
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised, sentences

_MOST_PICTURED = 30
_MOST_LEVELS_IN_WORDS = 4
_MOST_LEVELS_IN_HALF = 6
_MOST_LEVELS_IN_TABLE = 40
_MOST_HEADINGS = 6


def blocks(voice: Voice) -> Iterator[Block]:
    effects = sorted(voice.estimation.effects.values(), key=lambda e: e is not voice.estimation.focus)
    if voice.is_unreliable:
        yield Paragraph(voice.say("predictors.face_value"), voice.say("predictors.face_value.lead"))
    if len(effects) > 1:
        yield Paragraph(voice.say("predictors.adjustments" if voice.is_experiment else "predictors.several"))
    for effect in effects:
        name = capitalised(voice.quantity(effect.variable).label)
        text = sentences(effect_sentence(voice, effect), *_remarks(voice, effect))
        if 1 < len(effects) <= _MOST_HEADINGS:
            yield Heading(name)
        yield Paragraph(text, f"{name}." if len(effects) > _MOST_HEADINGS else None)
        yield from _details(voice, effect)
    yield Paragraph(sentences(*_starting_point(voice)))
    yield from _pictures(voice, effects)
    yield from groups.blocks(voice)
    if len(effects) > 1:
        yield from _side_by_side(voice)


def _remarks(voice: Voice, effect: Effect) -> Iterator[str]:
    for moderation in effect.moderations:
        if not voice.is_clear(moderation.test):
            yield doubtful_moderation(voice, effect, moderation)
    if effect.bend and not voice.is_clear(effect.bend):
        yield voice.say("curve.bend_unclear")
    if summary := voice.fit.design.numbers.get(effect.variable):
        span = voice.quantity(effect.variable).span(summary.low, summary.high)
        yield voice.say("covers", x=voice.label(effect.variable), range=span)


def _details(voice: Voice, effect: Effect) -> Iterator[Block]:
    """The comparisons that one sentence cannot hold."""
    say = voice.say
    crossed = [compared for moderation in effect.moderations for compared in moderation.comparisons]
    if not crossed and effect.shape == "category" and 1 < len(effect.comparisons) <= _MOST_LEVELS_IN_WORDS:
        # Where the groups as a whole cannot be told apart, one that seems to stand out may be chance.
        if voice.is_clear(effect.test) and not voice.estimation.ancova:
            clauses = (
                comparison_clause(voice, effect, c) for c in effect.comparisons if c is not effect.overall
            )
            yield Bullets(tuple(Paragraph(say("statement", clause=clause)) for clause in clauses))
        return
    listed = crossed or effect.comparisons
    if len(listed) < 3 or (effect.shape == "category" and voice.estimation.ancova):
        return
    rows = tuple(
        (
            capitalised(
                sentences(
                    step_phrase(voice, effect, c.contrast),
                    c.contrast.given and given_phrase(voice, c.contrast.given),
                )
            ),
            voice.signed(c.estimate),
            voice.signed_range(c.estimate),
        )
        for c in (listed if crossed else listed[:_MOST_LEVELS_IN_TABLE])
    )
    head = (say("head.comparison"), say("head.difference"), say("head.range"))
    note = say("table.rest_in_appendix") if len(rows) < len(listed) else None
    yield Grid(say("table.comparisons", x=voice.label(effect.variable)), head, rows, note=note)


def _starting_point(voice: Voice) -> Iterator[str]:
    """The intercept where zero is among the data; otherwise the expected value in the middle of them."""
    design, formula = voice.fit.design, voice.formula
    numeric = [name for name in formula.predictors if name in design.numbers]
    has_zero = all(design.numbers[name].low <= 0 <= design.numbers[name].high for name in numeric)
    if not formula.intercept:
        yield voice.say("intercept.none")
    elif has_zero:
        references = [voice.group(name, levels.codes[0]) for name, levels in design.categories.items()]
        places = [voice.say("at.zero", names=voice.labels(numeric, 4))] * bool(numeric)
        places += [voice.say("at.groups", names=voice.words.listed(references, 4))] * bool(references)
        yield _expect(voice, ", ".join(places), voice.estimation.coefficients[0].estimate)
    elif len(formula.predictors) == 1:
        # At the average as it is printed, so that the two figures belong together.
        summary = design.numbers[numeric[0]]
        mean = round(summary.mean, voice.focus.places(summary.mean))
        place = voice.say("at.average", value=voice.focus.value(mean))
        yield _expect(voice, place, voice.estimation.inference.means(design.rows({numeric[0]: mean}))[0])
    else:
        yield _expect(voice, voice.say("at.averages"), voice.estimation.inference.means(design.rows({}))[0])
    if formula.weights:
        yield voice.say("weights", other=voice.label(formula.weights))


def _expect(voice: Voice, place: str, estimate: Estimate) -> str:
    figures = voice.expected(estimate)
    doubt = voice.say("plausibly", low=figures.low, high=figures.high) if estimate.std_error else ""
    return voice.say(
        f"intercept.{'typical' if voice.is_log else 'average'}", place=place, value=figures.value, doubt=doubt
    )


def _pictures(voice: Voice, effects: list[Effect]) -> Iterator[Block]:
    # Page one has the focus's picture, unless a warning's proof took its place.
    shown = effects[0 if voice.pictured_finding else 1 : _MOST_PICTURED]
    categories = voice.fit.design.categories
    is_grouped = voice.estimation.ancova and len(effects) == 2
    halves = [
        e
        for e in shown
        if not (e.moderations or is_grouped) and len(categories.get(e.variable, ())) <= _MOST_LEVELS_IN_HALF
    ]
    halves = halves[len(halves) % 2 :]
    drawn = (
        {frozenset([effects[0].variable, *voice.formula.moderators_of(effects[0].variable)])}
        if not voice.pictured_finding
        else set()
    )
    for effect in shown:
        together = frozenset([effect.variable, *voice.formula.moderators_of(effect.variable)])
        if not any(effect is half for half in halves) and together not in drawn:
            drawn.add(together)
            yield relation_picture(voice, effect)
    if halves:
        yield Gallery(tuple(relation_picture(voice, effect, half=True) for effect in halves))
    if len(effects) > _MOST_PICTURED:
        yield Paragraph(voice.say("predictors.some_pictured", _MOST_PICTURED), small=True)


def _side_by_side(voice: Voice) -> Iterator[Block]:
    say = voice.say
    yield Heading(say("predictors.together"))
    yield from overview.differences_pictures(voice)
    rows = tuple(
        (
            capitalised(step_phrase(voice, effect)),
            voice.signed(voice.beside(effect.overall.estimate, effect.alone)),
            voice.signed(effect.overall.estimate),
            voice.signed_range(effect.overall.estimate),
        )
        for effect in voice.estimation.effects.values()
    )
    head = (say("head.comparison"), say("head.alone"), say("head.adjusted"), say("head.range"))
    yield Grid(say("table.alone"), head, rows, note=say("table.alone.note"))
    pictures = tuple(filter(None, (overview.beta_picture(voice), overview.correlation_picture(voice))))
    yield from [Gallery(pictures)] if overview.has_small_overview(voice) else pictures
