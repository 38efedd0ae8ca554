"""How well the model fits, and against which yardstick."""

from collections.abc import Iterator
from itertools import groupby

from reportgen.assessment.judgement import Rating
from reportgen.narrative.document import Block, Grid, Paragraph
from reportgen.narrative.pictures.overview import explained_picture
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised, sentences

_HIGH_ENOUGH_TO_IMPRESS = 0.3
_LEVELS = ("high", "usual", "low")


def fit_sentences(voice: Voice) -> Iterator[str]:
    fit, rating, say = voice.fit, voice.judgement.fit_rating, voice.say
    share, miss = voice.words.percent(fit.r_squared), voice.miss(fit.residual_sd)
    if not fit.formula.intercept:
        yield say("fit.uncentred", share=share, miss=miss)
        return
    yield say("fit.share", share=share)
    if not fit.ss_residual:
        yield say("fit.exact")
    else:
        yield say(
            f"fit.miss.{'typical' if voice.is_log else 'average'}",
            miss=miss,
            baseline=voice.miss(fit.baseline_sd),
        )
    if rating.chosen and not voice.is_unreliable:
        chosen = rating.chosen
        yield say(f"fit.rating.{chosen.level}", field=_field(voice, chosen), range=_usual(voice, chosen))
    if rating.is_weak:
        yield say("fit.weak")
    elif voice.is_unreliable and fit.r_squared > _HIGH_ENOUGH_TO_IMPRESS:
        yield say("fit.no_excuse")


def blocks(voice: Voice) -> Iterator[Block]:
    fit, say, percent = voice.fit, voice.say, voice.words.percent
    yield Paragraph(sentences(*fit_sentences(voice), *_against_straight_line(voice)))
    if (others := voice.judgement.fit_rating.others) and not voice.is_unreliable:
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
    yield explained_picture(voice)
    if len(fit.formula.terms) > 1:
        shared = voice.estimation.shared_share
        terms = sorted(voice.estimation.terms, key=lambda term: -term.unique_share)
        rows = (
            *((capitalised(voice.term_label(term.term)), percent(term.unique_share, 1)) for term in terms),
            (say("fit.shared"), percent(shared, 1)),
            (say("fit.unexplained"), percent(1 - fit.r_squared, 1)),
        )
        note = sentences(
            say("fit.shares.note"),
            say("fit.shares.negative") if shared < 0 else None,
            say("fit.shares.ancova") if voice.estimation.ancova else None,
        )
        yield Grid(say("fit.shares"), (say("head.source"), say("head.share")), rows, note=note)


def _against_straight_line(voice: Voice) -> Iterator[str]:
    if voice.straight:
        straight, curved = (
            voice.words.percent(fit.r_squared, 1) for fit in (voice.straight.fit, voice.sample)
        )
        yield voice.say("fit.straight", share=straight, curved=curved)


def _field(voice: Voice, rating: Rating) -> str:
    return voice.say(f"field.{rating.field or 'own'}")


def _usual(voice: Voice, rating: Rating) -> str:
    return voice.say("range", low=voice.words.percent(rating.low), high=voice.words.percent(rating.high))
