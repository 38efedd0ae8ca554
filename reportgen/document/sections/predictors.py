"""What page one leaves to say of each predictor, with its picture."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.document.blocks import Block, Bullets, Gallery, Grid, Paragraph, Picture
from reportgen.document.explanations.analysis import analysis_blocks, compared_category
from reportgen.document.explanations.finding import pictured_warning
from reportgen.document.page_one.lines import lined_up
from reportgen.document.pictures.relation import relation_picture
from reportgen.document.sentences.comparisons import given_phrase, step_phrase
from reportgen.document.sentences.effects import short_statement
from reportgen.inference.effects import Effect
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_MOST_PICTURED = 30
_MOST_LEVELS_IN_HALF = 6
_MOST_LEVELS_IN_TABLE = 40


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    if result.is_unreliable or result.remedy:
        # Figures that would mislead get no sentence or picture; the appendix keeps them for the record.
        yield from analysis_blocks(voice, result, "predictors") if not result.is_unreliable else ()
        return
    effects = sorted(result.effects.values(), key=lambda effect: effect is not result.focus)
    several = voice.say("predictors.adjustments" if voice.plan.is_experiment else "predictors.several")
    if opening := sentences(several if len(effects) > 1 else None, *_starting_point(voice, result)):
        yield Paragraph(opening)
    halves = [effect for effect in effects[1:_MOST_PICTURED] if _fits_half(voice, result, effect)]
    halves = halves[len(halves) % 2 :]
    drawn = set() if result.leader or pictured_warning(voice, result) else {_together(voice, result.focus)}
    for effect in effects[:_MOST_PICTURED]:
        if effect not in halves and (together := _together(voice, effect)) not in drawn:
            drawn.add(together)
            yield _picture(voice, result, effect, half=False)
        yield from _comparisons(voice, result, effect)
    if halves:
        yield Gallery(tuple(_picture(voice, result, effect, half=True) for effect in halves))
    if len(effects) > _MOST_PICTURED:
        yield Bullets(tuple(Paragraph(short_statement(voice, result, e)) for e in effects[_MOST_PICTURED:]))
    yield from analysis_blocks(voice, result, "predictors")
    if len(effects) > 1:
        yield _before_and_after_adjustment(voice, result)


def _fits_half(voice: Voice, result: Result, effect: Effect) -> bool:
    is_small = len(result.model.categories.get(effect.variable, ())) <= _MOST_LEVELS_IN_HALF
    return (
        is_small
        and not effect.moderations
        and not (compared_category(voice, result) and len(result.effects) == 2)
    )


def _together(voice: Voice, effect: Effect) -> frozenset[str]:
    """The predictors that one picture shows."""
    return frozenset([effect.variable, *voice.formula.moderators_of(effect.variable)])


def _picture(voice: Voice, result: Result, effect: Effect, half: bool) -> Picture:
    """Its title is the predictor's sentence, unless page one has that."""
    picture = relation_picture(voice, result, effect, half=half)
    is_told = (effect is result.focus and not result.leader) or effect in lined_up(voice, result, result)
    return picture if is_told else replace(picture, title=picture.alt)


def _comparisons(voice: Voice, result: Result, effect: Effect) -> Iterator[Block]:
    """Those that one sentence cannot hold."""
    say = voice.say
    crossed = [compared for moderation in effect.moderations for compared in moderation.comparisons]
    rank = voice.quantity(effect.variable).rank
    listed = crossed or sorted(effect.comparisons, key=lambda compared: rank(compared.contrast.end))
    if len(listed) < 2 or effect.variable == compared_category(voice, result):
        return
    rows = tuple(
        (
            capitalised(
                ", ".join(
                    filter(
                        None,
                        [
                            step_phrase(voice, effect, c.contrast),
                            c.contrast.given and given_phrase(voice, c.contrast.given),
                        ],
                    )
                )
            ),
            voice.amounts.signed(c.estimate),
            voice.amounts.signed_range(c.estimate),
        )
        for c in (listed if crossed else listed[:_MOST_LEVELS_IN_TABLE])
    )
    note = sentences(
        say("table.all_pairs" + ".planned" * effect.is_chosen) if listed[0].contrast.among > 2 else None,
        say("table.rest_in_appendix") if len(rows) < len(listed) else None,
    )
    head = (say("head.comparison"), say("head.difference"), say("head.range"))
    yield Grid(say("table.comparisons", x=voice.label(effect.variable)), head, rows, note=note or None)


def _before_and_after_adjustment(voice: Voice, result: Result) -> Grid:
    say, signed = voice.say, voice.amounts.signed
    rows = tuple(
        (
            capitalised(step_phrase(voice, effect)),
            signed(effect.overall.estimate.moved_to(effect.alone)),
            signed(effect.overall.estimate),
            voice.amounts.signed_range(effect.overall.estimate),
        )
        for effect in result.effects.values()
    )
    head = (say("head.comparison"), say("head.alone"), say("head.adjusted"), say("head.range"))
    return Grid(say("table.alone"), head, rows, note=say("table.alone.note"))


def _starting_point(voice: Voice, result: Result) -> Iterator[str]:
    """The intercept where zero is among the data; otherwise the expected value in the middle of them."""
    model, formula = result.model, voice.formula
    numeric = [name for name in formula.predictors if name in model.numbers]
    has_zero = all(model.numbers[name].low <= 0 <= model.numbers[name].high for name in numeric)
    if model.events:
        yield voice.say("averaged") if len(formula.predictors) > 1 else ""
    elif not formula.intercept:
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
