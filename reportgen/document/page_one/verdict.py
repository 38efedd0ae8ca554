"""What can be relied on, what the checks found, and what to do next."""

from typing import Any

from reportgen.document.explanations.analysis import own_answer
from reportgen.document.explanations.finding import CautionExplanation, explain_warnings, finding_name
from reportgen.document.narrator import answering
from reportgen.document.page_one.headline import caveat_of
from reportgen.document.sections.cause import cause_kind
from reportgen.document.sentences.effects import is_linked, is_negligible
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result

MOST_ALERTS = 3
_FIRM = 0.5  # a range's half-width over its estimate


def page_warnings(voice: Voice, result: Result) -> list[CautionExplanation[Any]]:
    """Where a corrected model answers: the gravest problem that it mends, and those that remain in it."""
    own = explain_warnings(voice, result)
    if result.suggestion is None or not result.remedy:
        return own
    remaining = explain_warnings(*answering(voice, result))
    left = {one.finding.code for one in remaining}
    asked = (one for one in own if one.finding.code in result.suggestion.because)
    mended = [one for one in asked if one.finding.code not in left]
    # Others went as a side effect of the remedy.
    mended.sort(
        key=lambda one: one.finding.severity != "serious" and voice.plan.focus not in one.finding.variables
    )
    return [*mended[:1], *remaining]


def verdict_reason(voice: Voice, result: Result) -> str:
    judgement = result.judgement
    accepted = [finding_name(voice, f.code) for f in judgement.findings if f.acknowledged]
    note = voice.say("verdict.accepted", names=voice.words.listed(accepted)) if accepted else None
    if result.remedy:
        left = [finding_name(voice, finding.code) for finding in result.remedy.judgement.warnings]
        state = voice.say(
            "verdict.remedied.but" if left else "verdict.remedied", names=voice.words.listed(left, 3)
        )
        return sentences(state, voice.say(f"verdict.remedied.{judgement.verdict}"), note)
    if (own := own_answer(voice, result)) and own.verdict_reason:
        return sentences(own.verdict_reason, note)
    if not judgement.warnings:
        return sentences(
            voice.say("verdict.usable.why.otherwise" if accepted else "verdict.usable.why"), note
        )
    gravest = (f for f in judgement.warnings if f.severity == judgement.warnings[0].severity)
    names = [finding_name(voice, finding.code) for finding in gravest]
    return sentences(
        voice.say(f"verdict.{judgement.verdict}.why", len(names), names=voice.words.listed(names, 4)), note
    )


def next_step(voice: Voice, result: Result) -> str:
    own = own_answer(voice, result)
    if result.remedy:
        is_qualified = any(caveat_of(own, one) for one in explain_warnings(*answering(voice, result)))
        return next_step(*answering(voice, result)) if is_qualified else voice.say("next.adopt")
    if warnings := explain_warnings(voice, result):
        # One that qualifies the answer itself matters more than one about another predictor.
        pressing = (one for one in warnings if one.finding.severity == "serious" or caveat_of(own, one))
        return next(pressing, warnings[0]).next_step()
    if own:
        return own.next_step
    if is_negligible(voice, result, result.focus):
        return voice.say("next.negligible")
    if not is_linked(result, result.focus):
        return voice.say("next.more_data")
    if voice.plan.is_experiment:
        estimate = result.focus.overall.estimate
        return voice.say("next.act" if estimate.half_width < _FIRM * abs(estimate.value) else "next.confirm")
    return voice.say(f"next.{cause_kind(voice)}")
