"""How well the model fits, and against which yardstick."""

from collections.abc import Iterator
from itertools import groupby

from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import presentations
from reportgen.document.pictures.overview import explained_picture
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.judgement import Rating
from reportgen.results.result import Result

_HIGH_ENOUGH_TO_IMPRESS = 0.3
_LEVELS = ("high", "usual", "low")


def fit_sentences(voice: Voice, result: Result) -> Iterator[str]:
    fit, rating, say = result.model, result.judgement.fit_rating, voice.say
    share, miss = voice.words.percent(fit.r_squared), voice.amounts.residual_size(fit.residual_sd)
    if not voice.formula.intercept:
        yield say("fit.uncentred", share=share, miss=miss)
        return
    yield say("fit.share", share=share)
    if not fit.ss_residual:
        yield say("fit.exact")
    else:
        yield say(
            f"fit.miss.{voice.scale.centre}",
            miss=miss,
            baseline=voice.amounts.residual_size(fit.baseline_sd),
        )
    if rating.chosen and not result.is_unreliable:
        chosen = rating.chosen
        yield say(f"fit.rating.{chosen.level}", field=_field(voice, chosen), range=_usual(voice, chosen))
    if rating.is_weak:
        yield say("fit.weak")
    elif result.is_unreliable and fit.r_squared > _HIGH_ENOUGH_TO_IMPRESS:
        yield say("fit.no_excuse")


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    fit, say, percent = result.model, voice.say, voice.words.percent
    yield Paragraph(sentences(*fit_sentences(voice, result), *_against_straight_line(voice, result)))
    if (others := result.judgement.fit_rating.others) and not result.is_unreliable:
        by_level = groupby(
            sorted(others, key=lambda rating: _LEVELS.index(rating.level)), lambda rating: rating.level
        )
        verdicts = (
            say(
                f"fit.would_be.{level}",
                fields=voice.words.listed((f"{_field(voice, r)} ({_usual(voice, r)})" for r in ratings), 9),
            )
            for level, ratings in by_level
        )
        yield Paragraph(say("fit.no_yardstick", share=percent(fit.r_squared), verdicts="; ".join(verdicts)))
    yield explained_picture(voice, result)
    if len(fit.formula.terms) > 1:
        shared = result.shared_share
        terms = sorted(result.terms, key=lambda term: -term.unique_share)
        rows = (
            *((capitalised(voice.term_label(term.term)), percent(term.unique_share, 1)) for term in terms),
            (say("fit.shared"), percent(shared, 1)),
            (say("fit.unexplained"), percent(1 - fit.r_squared, 1)),
        )
        note = sentences(
            say("fit.shares.note"),
            say("fit.shares.negative") if shared < 0 else None,
            *(one.shares_note() for one in presentations(voice, result)),
        )
        yield Grid(say("fit.shares"), (say("head.source"), say("head.share")), rows, note=note)


def _against_straight_line(voice: Voice, result: Result) -> Iterator[str]:
    if result.sample.straight:
        straight, curved = (
            voice.words.percent(fit.r_squared, 1) for fit in (result.sample.straight, result.sample)
        )
        yield voice.say("fit.straight", share=straight, curved=curved)


def _field(voice: Voice, rating: Rating) -> str:
    return voice.say(f"field.{rating.field or 'own'}")


def _usual(voice: Voice, rating: Rating) -> str:
    return voice.say("range", low=voice.words.percent(rating.low), high=voice.words.percent(rating.high))
