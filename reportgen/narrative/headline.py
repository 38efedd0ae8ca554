"""The question and its answer. A serious finding rewrites the answer; some cautions qualify it."""

from dataclasses import replace

from reportgen.checks import finding as kinds
from reportgen.checks.finding import Finding
from reportgen.model.retest import Retest
from reportgen.narrative.effects import effect_sentence
from reportgen.narrative.findings import finding_name
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences

# Koo and Li's (2016) bands for an intraclass correlation.
_AGREEMENT = ((0.9, "excellent"), (0.75, "good"), (0.5, "moderate"), (float("-inf"), "poor"))


def title(voice: Voice) -> str:
    design = voice.spec.study.design
    question = voice.spec.title or voice.say(f"question.{design}")
    group = voice.table.group
    return question if group is None else voice.say("title.group", title=question, group=group)


def leading_warning(voice: Voice) -> Finding | None:
    return next((finding for finding in voice.judgement.findings if finding.is_warning), None)


def headline(voice: Voice) -> str:
    lead = leading_warning(voice)
    if lead and lead.severity == "serious":
        return _rewritten(voice, lead)
    if voice.estimation.retest:
        return _agreement(voice, voice.estimation.retest)
    caveats = (_caveat(voice, finding) for finding in voice.judgement.findings if finding.is_warning)
    return sentences(effect_sentence(voice, voice.estimation.focus), next(filter(None, caveats), None))


def _rewritten(voice: Voice, finding: Finding) -> str:
    match evidence := finding.evidence:
        case kinds.InfluentialPoint() | kinds.Outlier():
            outcome = {"vanishes": "rests", "undefined": "rests", "reverses": "reverses", "appears": "hides"}
            key = f"headline.rows.{outcome.get(finding.consequence, 'size')}"
            few = (
                voice.say("single_row")
                if evidence.count == 1
                else voice.say("few_rows", rows=voice.rows(evidence.count))
            )
            return voice.say(key, few=few)
        case kinds.Curvature():
            return voice.say("headline.curvature", x=voice.label(evidence.variable))
        case kinds.SharedTrend():
            return voice.say("headline.shared_trend", x=voice.label(evidence.variable))
        case kinds.HiddenVariable() if finding.consequence == "vanishes":
            return voice.say("headline.explained_away", other=voice.label(evidence.column))
        case kinds.HiddenVariable():
            return voice.say("headline.hidden_variable", clause=_once_allowed_for(voice, finding, evidence))
        case kinds.StructuralBreak():
            return voice.say(
                "headline.structural_break", when=voice.quantity(evidence.time).value(evidence.at)
            )
        case kinds.UnequalSlopes():
            return voice.say(
                "headline.unequal_slopes",
                x=voice.label(evidence.variable),
                other=voice.label(evidence.category),
            )
        case kinds.Collinearity():
            return voice.say("headline.collinearity", names=voice.labels(finding.variables))
        case kinds.PerfectFit():
            return voice.say("headline.perfect_fit")
    return voice.say("headline.unreliable", problem=finding_name(voice, finding))


def _caveat(voice: Voice, finding: Finding) -> str | None:
    """A headline travels alone, so it carries any caution that changes what it means."""
    focus = voice.table.plan.focus
    match evidence := finding.evidence:
        case kinds.HiddenVariable():
            return voice.say("caveat.hidden_variable", clause=_once_allowed_for(voice, finding, evidence))
        case kinds.Curvature() if evidence.variable == focus:
            return voice.say("caveat.curvature")
        case kinds.UnequalSlopes() if focus in (evidence.variable, evidence.category):
            other = evidence.category if evidence.variable == focus else evidence.variable
            return voice.say("caveat.unequal_slopes", other=voice.label(other))
        case kinds.SharedTrend():
            return voice.say("caveat.shared_trend")
        case kinds.StructuralBreak():
            return voice.say("caveat.structural_break", when=voice.quantity(evidence.time).value(evidence.at))
        case kinds.InfluentialPoint() if focus in finding.variables:
            return voice.say("caveat.influential_point", few=voice.rows(evidence.count))
        case kinds.PerfectFit():
            return voice.say("caveat.perfect_fit")
    return None


def _once_allowed_for(voice: Voice, finding: Finding, evidence: kinds.HiddenVariable) -> str:
    known = ("shrinks", "grows", "vanishes", "appears", "reverses")
    outcome = finding.consequence if finding.consequence in known else "moves"
    return voice.say(f"allowing.{outcome}", other=voice.label(evidence.column))


def _agreement(voice: Voice, retest: Retest) -> str:
    low, high = (next(name for bound, name in _AGREEMENT if not icc < bound) for icc in retest.icc_range)
    grade = voice.say(f"agreement.{low}")
    if low != high:
        grade = voice.say("agreement.between", low=grade, high=voice.say(f"agreement.{high}"))
    limits = replace(retest.shift, low=retest.limits[0], high=retest.limits[1])
    return voice.say("headline.retest", grade=grade, range=voice.signed_range(limits))
