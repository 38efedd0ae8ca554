"""What can and cannot be concluded about cause."""

from collections.abc import Iterator
from typing import Literal, get_args

from reportgen.design.traits import is_fixed
from reportgen.document.blocks import Block, Bullets, Paragraph, Picture
from reportgen.document.chart import Arrows, CausalReading, Diagram
from reportgen.document.explanations.analysis import own_answer
from reportgen.document.explanations.finding import explain_all
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.document.sentences.effects import doubts_assignment, is_linked
from reportgen.document.sentences.rollout import rollout_words
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.time_terms import Season

_COULD_BE_CHANCE = 0.001  # a p-value under this leaves chance out of the readings
_MANY_LOST = 0.1  # of a trial's rows: who is missing was not left to chance

CauseKind = Literal["time", "fixed_response", "fixed_focus", "link"]


def cause_kind(voice: Voice) -> CauseKind:
    """Nothing acts on time, or on a trait that is settled beforehand."""
    if voice.is_clock(voice.plan.focus):
        return "time"
    if voice.response.is_time or is_fixed(voice.spec, voice.formula.response.variable):
        return "fixed_response"
    is_calendar = voice.focus.is_time or isinstance(voice.focus.column.derived, Season)
    return "fixed_focus" if is_calendar or is_fixed(voice.spec, voice.plan.focus) else "link"


def cause_sentence(voice: Voice, result: Result, specified: Result) -> str:
    """For page one. `result` gives the answer, and may be a remedy's."""
    if answer := own_answer(voice, specified):
        return answer.cause
    is_clear = is_linked(result, result.focus)
    if voice.plan.is_experiment and result.is_unreliable:
        return voice.say("cause.experiment.unreliable")
    if doubts_assignment(result):
        return voice.say("cause.experiment.imbalance")
    if voice.plan.is_experiment:
        lost = sum(one.count for one in result.table.dropped if one.reason == "missing")
        key = "cause.experiment.gaps" if lost > _MANY_LOST * (lost + result.model.n) else "cause.experiment"
        return voice.say(key if is_clear else "cause.experiment.unclear")
    return voice.say(
        f"cause.{cause_kind(voice)}" if is_clear and not result.is_unreliable else "cause.no_link"
    )


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    say, study = voice.say, voice.spec.study
    told, alike = result.remedy or result, result.judgement.causality.balanced
    if study.design == "observational" and is_linked(told, told.focus) and not told.is_unreliable:
        yield _diagram(voice, told)
    if study.other_explanations:
        yield Paragraph(say("cause.rivals", len(study.other_explanations)))
        yield Bullets(tuple(map(Paragraph, study.other_explanations)))
    yield Paragraph(
        sentences(
            say("cause.experiment.alike", names=voice.labels(alike)) if alike else None,
            say("cause.experiment.trust") if voice.plan.is_experiment else None,
            say("cause.rollout", None, **rollout_words(voice)) if voice.plan.is_rollout else None,
            _with_confounders(voice, result),
            *(_search(voice, result) if study.design == "observational" else ()),
            say(f"sampling.{study.sampling or 'unknown'}")
            if study.sampling or not voice.plan.is_rollout
            else None,
        )
    )


def robustness(voice: Voice, result: Result) -> str | None:
    """For the appendix. The figure assumes that the model is otherwise right."""
    causality, percent = result.judgement.causality, voice.words.percent
    is_doubted = (
        voice.spec.study.goal == "predict"
        or result.is_unreliable
        or result.remedy
        or _has_rival(voice, result)
    )
    if causality.robustness is None or is_doubted or voice.spec.study.design != "observational":
        return None
    unclear = causality.robustness_to_unclear
    return sentences(
        voice.say("cause.robustness", share=percent(causality.robustness)),
        voice.say("cause.robustness.unclear", share=percent(unclear)) if unclear else None,
    )


def _diagram(voice: Voice, result: Result) -> Picture:
    """With only the readings that can hold."""
    kind, tests = cause_kind(voice), (result.focus.test, *(one.test for one in result.focus.moderations))
    can_hold = {
        "forward": kind != "fixed_response",
        "backward": kind in ("link", "fixed_response"),
        "both": kind == "link",
        "third": True,
        "none": not any(test.p_value < _COULD_BE_CHANCE for test in tests),
    }
    readings = tuple(
        CausalReading(voice.say(f"reading.{arrows}"), arrows)
        for arrows in get_args(Arrows)
        if can_hold[arrows]
    )
    is_settled = not can_hold["backward"]
    told = "; ".join(
        voice.say(f"reading.{one.arrows}.told" + ".settled" * (is_settled and one.arrows == "third"))
        for one in readings
    )
    third = voice.say("reading.something")
    diagram = Diagram(voice.focus.label, voice.response.label, third, readings, is_settled=is_settled)
    caption = voice.say("caption.readings", readings=told)
    return Picture(voice.say("picture.readings"), caption, caption, diagram)


def _with_confounders(voice: Voice, result: Result) -> str | None:
    further = result.judgement.causality.with_confounders
    if further is None or _has_rival(voice, result):
        return None
    return voice.say(
        "cause.confounders",
        per=step_phrase(voice, result.focus),
        names=voice.labels(
            [name for name in voice.spec.study.confounders if name not in voice.formula.predictors]
        ),
        before=voice.amounts.signed(result.focus.overall.estimate),
        after=voice.amounts.signed(further),
        range=voice.amounts.signed_range(further),
    )


def _search(voice: Voice, result: Result) -> Iterator[str]:
    causality = result.judgement.causality
    if causality.tried:
        key = "cause.tried.found" if _has_rival(voice, result) else "cause.tried.none"
        yield voice.say(key, len(causality.tried), names=voice.labels(causality.tried, 12))
    else:
        yield voice.say("cause.tried.nothing")
    if causality.untried:
        yield voice.say("cause.untried", causality.untried)


def _has_rival(voice: Voice, result: Result) -> bool:
    return any(explanation.is_rival for explanation in explain_all(voice, result))
