"""How well the model fits, and against which yardstick."""

from collections.abc import Iterator
from itertools import groupby

from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import presentations
from reportgen.document.pictures.calibration import calibration_picture
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.judgement import Rating
from reportgen.results.result import Result

_EVENTS_TO_GRADE = 10  # with fewer, an AUC is uncertain by two grades or more
_AUC_GRADES = ((0.9, "excellent"), (0.8, "good"), (0.7, "fair"), (0.0, "poor"))  # Hosmer and Lemeshow's
_LEVELS = ("high", "usual", "low")


def fit_sentences(voice: Voice, result: Result) -> Iterator[str]:
    """For page one."""
    model, rating, say, size = (
        result.model,
        result.judgement.fit_rating,
        voice.say,
        voice.amounts.residual_size,
    )
    if model.events:
        yield from _of_events(voice, result)
        return
    share = voice.words.percent(model.r_squared)
    if not model.formula.intercept:
        yield say("fit.uncentred", share=share, miss=size(model.residual_sd))
        return
    if result.is_unreliable:
        yield say("fit.share.unreliable", share=share)
        return
    if len(result.effects) == 1:
        yield say("fit.share.alone", share=share)
    else:
        own = sum(
            term.unique_share
            for term in result.terms
            if term.term in model.formula.terms_with(voice.plan.focus)
        )
        yield say(
            "fit.share.together", len(result.effects), share=share, own=voice.words.percent(max(own, 0))
        )
    if chosen := rating.chosen:
        yield say(f"fit.rating.{chosen.level}", field=_field(voice, chosen), range=_usual(voice, chosen))
    if model.has_only_rounding:
        yield say("fit.exact")
    elif rating.is_weak:
        yield say("fit.weak", miss=size(model.residual_sd))
    else:
        yield say(
            f"fit.miss.{voice.scale.centre}", miss=size(model.residual_sd), baseline=size(model.baseline_sd)
        )


def has_only_arms(voice: Voice, result: Result) -> bool:
    """A trial of events with no other predictor: its arms say all that there is."""
    return bool(result.model.events and voice.plan.is_experiment and len(result.effects) == 1)


def auc_grade(auc: float) -> str:
    return next(name for bar, name in _AUC_GRADES if auc >= bar)


def _of_events(voice: Voice, result: Result) -> Iterator[str]:
    model, say = result.model, voice.say
    assert model.events and model.calibration
    totals, auc = model.events.totals, model.calibration.auc
    overall = totals.mean * voice.scale.per
    yield say("fit.overall", value=voice.amounts.level(overall, overall / 5))
    if has_only_arms(voice, result):
        return
    if auc is not None:
        grade = auc_grade(auc) if totals.rarer >= _EVENTS_TO_GRADE else "rough"
        yield say("fit.auc", share=voice.words.percent(auc), grade=say(f"fit.auc.{grade}"))
    elif model.df_residual:
        share = voice.words.percent(max(1 - model.deviance / (totals.null_deviance or 1.0), 0))
        yield say(
            "fit.deviance" if len(result.effects) > 1 else "fit.share.alone", len(result.effects), share=share
        )


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    say, percent = voice.say, voice.words.percent
    if result.model.events:
        # A model with a figure of its own for every bin matches them all, whatever the data.
        can_miss = len(result.effects) > 1 or not (result.model.categories or result.focus.is_two_valued)
        is_a_proof = any(one.code == "poor_calibration" for one in result.judgement.warnings)
        if can_miss and not is_a_proof:
            yield calibration_picture(voice, result)
        return
    curved = result.sample if result.is_sampled else result.model
    if straight := curved.straight:
        yield Paragraph(
            say(
                "fit.straight",
                share=percent(straight.r_squared, 1),
                curved=percent(curved.r_squared, 1),
            )
        )
    if len(result.terms) == 1:
        return
    terms = sorted(result.terms, key=lambda term: -term.unique_share)
    names = (" × ".join(voice.quantity(factor.variable).label for factor in term.term) for term in terms)
    shares = [(capitalised(name), term.unique_share) for name, term in zip(names, terms, strict=True)]
    shares += [(say("fit.shared"), result.shared_share), (say("fit.unexplained"), 1 - result.model.r_squared)]
    note = sentences(
        say("fit.shares.note"),
        say("fit.shares.negative") if round(result.shared_share, 3) < 0 else None,
        *(one.shares_note() for one in presentations(voice, result)),
    )
    rows = tuple((name, percent(round(share, 3), 1)) for name, share in shares)
    yield Grid(say("fit.shares"), (say("head.source"), say("head.share")), rows, note=note)


def other_fields(voice: Voice, result: Result) -> str | None:
    """For the appendix: how this r² would count elsewhere, when the spec names no yardstick."""
    others = sorted(result.judgement.fit_rating.others, key=lambda rating: _LEVELS.index(rating.level))
    if not others or result.is_unreliable:
        return None
    verdicts = (
        voice.say(
            f"fit.would_be.{level}",
            fields=voice.words.listed((f"{_field(voice, r)} ({_usual(voice, r)})" for r in ratings), 9),
        )
        for level, ratings in groupby(others, lambda rating: rating.level)
    )
    return voice.say(
        "fit.no_yardstick", share=voice.words.percent(result.model.r_squared), verdicts="; ".join(verdicts)
    )


def _field(voice: Voice, rating: Rating) -> str:
    return voice.say(f"field.{rating.field or 'own'}")


def _usual(voice: Voice, rating: Rating) -> str:
    return voice.say("range", low=voice.words.percent(rating.low), high=voice.words.percent(rating.high))
