"""Page one, complete in itself."""

import math
from collections.abc import Iterator

from reportgen.checks.finding import Curvature, Finding
from reportgen.model.effects import effect_of
from reportgen.narrative.changes import changes_paragraph
from reportgen.narrative.document import Alert, Paragraph, Picture, Summary
from reportgen.narrative.effects import MOST_NAMED_AS_HELD, effect_clause
from reportgen.narrative.findings import finding_name, finding_text
from reportgen.narrative.gates import failed_gates_paragraph
from reportgen.narrative.headline import headline, leading_warning, title
from reportgen.narrative.pictures.agreement import equality_picture
from reportgen.narrative.pictures.proofs import proof
from reportgen.narrative.pictures.relation import relation_picture
from reportgen.narrative.sections.agreement import shift_sentence
from reportgen.narrative.sections.cause import cause_sentence
from reportgen.narrative.sections.fit import fit_sentences
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import capitalised, sentences

_MOST_ALERTS = 3
# In points. The picture takes the room that the words leave, within limits.
_ROOM = {"A4": 565, "Letter": 515}
_LOGO_HEIGHT = 38
_PICTURE_HEIGHTS = (140, 350)


def summary(voice: Voice) -> Summary:
    warnings = [finding for finding in voice.judgement.findings if finding.is_warning]
    alerts = tuple(
        Alert(finding.severity, capitalised(finding_name(voice, finding)), finding_text(voice, finding))
        for finding in warnings[:_MOST_ALERTS]
    )
    rest = [finding_name(voice, finding) for finding in warnings[_MOST_ALERTS:]]
    answer, detail = headline(voice), sentences(*_detail(voice))
    gates, changes = failed_gates_paragraph(voice), changes_paragraph(voice)
    fit = Paragraph(sentences(*fit_sentences(voice)), voice.say("summary.fit"))
    cause = Paragraph(cause_sentence(voice), voice.say("summary.cause"))
    reason = _reason(voice, warnings)
    paragraphs = [part.text for part in (*alerts, gates, changes, fit, cause) if part]
    height = _picture_height(voice, answer, [detail, reason, *paragraphs, " ".join(rest)])
    return Summary(
        basis=_basis(voice),
        headline=answer,
        detail=detail,
        verdict=voice.judgement.verdict,
        verdict_label=voice.say(f"verdict.{voice.judgement.verdict}"),
        verdict_reason=reason,
        failed_gates=gates,
        changes=changes,
        picture=_picture(voice, height),
        fit=fit,
        alerts=alerts,
        more_alerts=voice.say("summary.more", len(rest), names=voice.words.listed(rest)) if rest else None,
        cause=cause,
    )


def _picture_height(voice: Voice, answer: str, paragraphs: list[str]) -> float:
    def height(text: str, characters_per_line: int, line_height: float) -> float:
        return math.ceil(len(text) / characters_per_line) * line_height

    output = voice.spec.output
    words = height(title(voice), 44, 25.5) + height(answer, 66, 19)
    words += sum(height(" " * 25 + text, 100, 14.7) + 8 for text in paragraphs if text)
    room = _ROOM[output.paper] - _LOGO_HEIGHT * bool(output.logo) - words
    return min(max(room, _PICTURE_HEIGHTS[0]), _PICTURE_HEIGHTS[1])


def _picture(voice: Voice, height: float) -> Picture:
    if voice.pictured_finding and (picture := proof(voice, voice.pictured_finding, height)):
        return picture
    if voice.estimation.retest:
        return equality_picture(voice, height)
    return relation_picture(voice, voice.estimation.focus, height)


def _basis(voice: Voice) -> str:
    table, time = voice.table, voice.spec.time
    used = voice.rows(voice.fit.n)
    if time is None:
        basis = voice.say("basis", used=used)
    else:
        times = table.dataset.values[time]
        period = voice.quantity(time).span(times[:1][0], times[-1:][0])
        is_calendar = voice.quantity(time).is_time
        basis = voice.say(
            f"basis.{'period' if is_calendar else 'order'}", used=used, period=period, time=voice.label(time)
        )
    counts = dict.fromkeys(("missing", "excluded"), 0)
    for dropped in table.dropped:
        if dropped.reason in counts:
            counts[dropped.reason] += dropped.count
    return sentences(
        basis, *(voice.say(f"basis.{reason}", count) for reason, count in counts.items() if count)
    )


def _detail(voice: Voice) -> Iterator[str]:
    focus, lead = voice.estimation.focus, leading_warning(voice)
    if voice.estimation.retest:
        yield shift_sentence(voice, voice.estimation.retest)
        return
    if lead and isinstance(lead.evidence, Curvature) and lead.refit and lead.severity == "serious":
        name, refitted = lead.evidence.variable, lead.refit.inference
        curve = effect_of(refitted, name, voice.spec.variable(name).step, refitted.fit.dataset)
        yield voice.say("summary.with_curve", clause=effect_clause(voice, curve))
    others = [name for name in voice.formula.predictors if name != focus.variable]
    if len(others) > MOST_NAMED_AS_HELD or (others and voice.is_unreliable):
        yield voice.say("summary.others", names=voice.labels(others))
    if summary := voice.fit.design.numbers.get(focus.variable):
        yield voice.say("covers", range=voice.focus.span(summary.low, summary.high))
    if not voice.is_unreliable and voice.fit.ss_residual:
        yield voice.say("summary.ranges")


def _reason(voice: Voice, warnings: list[Finding]) -> str:
    worst = [finding_name(voice, f) for f in warnings if f.severity == warnings[0].severity]
    accepted = [finding_name(voice, f) for f in voice.judgement.findings if f.acknowledged]
    key = f"verdict.{voice.judgement.verdict}.why" + (".otherwise" if accepted and not warnings else "")
    return sentences(
        voice.say(key, len(worst), names=voice.words.listed(worst, 4)),
        voice.say("verdict.accepted", names=voice.words.listed(accepted)) if accepted else None,
    )
