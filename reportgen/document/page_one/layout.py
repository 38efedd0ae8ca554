"""Page one, complete in itself."""

import math
from collections.abc import Iterator

from reportgen.document.blocks import Alert, PageOne, Paragraph, Picture
from reportgen.document.explanations.analysis import own_answer
from reportgen.document.explanations.finding import (
    explain_serious,
    explain_warnings,
    finding_name,
    pictured_warning,
)
from reportgen.document.page_one.gates import failed_gates_paragraph
from reportgen.document.page_one.headline import headline, title
from reportgen.document.pictures.relation import relation_picture
from reportgen.document.sections.cause import cause_sentence
from reportgen.document.sections.fit import fit_sentences
from reportgen.document.sections.history import changes_paragraph
from reportgen.document.sentences.effects import MOST_NAMED_AS_HELD
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences
from reportgen.results.result import Result

_MOST_ALERTS = 3
# In points. The picture takes the room that the words leave, within limits.
_ROOM = {"A4": 565, "Letter": 515}
_LOGO_HEIGHT = 38
_PICTURE_HEIGHTS = (140, 350)


def page_one(voice: Voice, result: Result) -> PageOne:
    warnings = explain_warnings(voice, result)
    alerts = tuple(
        Alert(one.finding.severity, capitalised(one.name), one.text()) for one in warnings[:_MOST_ALERTS]
    )
    rest = [one.name for one in warnings[_MOST_ALERTS:]]
    answer, detail = headline(voice, result), sentences(*_detail(voice, result))
    gates, changes = failed_gates_paragraph(voice, result), changes_paragraph(voice, result)
    fit = Paragraph(sentences(*fit_sentences(voice, result)), voice.say("summary.fit"))
    cause = Paragraph(cause_sentence(voice, result), voice.say("summary.cause"))
    reason = _reason(voice, result)
    paragraphs = [part.text for part in (*alerts, gates, changes, fit, cause) if part]
    height = _picture_height(voice, result, answer, [detail, reason, *paragraphs, " ".join(rest)])
    return PageOne(
        basis=_basis(voice, result),
        headline=answer,
        detail=detail,
        verdict=result.judgement.verdict,
        verdict_label=voice.say(f"verdict.{result.judgement.verdict}"),
        verdict_reason=reason,
        failed_gates=gates,
        changes=changes,
        picture=_picture(voice, result, height),
        fit=fit,
        alerts=alerts,
        more_alerts=voice.say("summary.more", len(rest), names=voice.words.listed(rest)) if rest else None,
        cause=cause,
    )


def _picture_height(voice: Voice, result: Result, answer: str, paragraphs: list[str]) -> float:
    def height(text: str, characters_per_line: int, line_height: float) -> float:
        return math.ceil(len(text) / characters_per_line) * line_height

    output = voice.spec.output
    words = height(title(voice, result), 44, 25.5) + height(answer, 66, 19)
    words += sum(height(" " * 25 + text, 100, 14.7) + 8 for text in paragraphs if text)
    room = _ROOM[output.paper] - _LOGO_HEIGHT * bool(output.logo) - words
    return min(max(room, _PICTURE_HEIGHTS[0]), _PICTURE_HEIGHTS[1])


def _picture(voice: Voice, result: Result, height: float) -> Picture:
    if (warning := pictured_warning(voice, result)) and (picture := warning.picture(height)):
        return picture
    if answer := own_answer(voice, result):
        return answer.picture(height)
    return relation_picture(voice, result, result.focus, height)


def _basis(voice: Voice, result: Result) -> str:
    table, time = result.table, voice.spec.time
    used = voice.rows(result.model.n)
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


def _detail(voice: Voice, result: Result) -> Iterator[str]:
    focus = result.focus
    if answer := own_answer(voice, result):
        yield answer.detail
        return
    if (serious := explain_serious(voice, result)) and (detail := serious.detail()):
        yield detail
    others = [name for name in voice.formula.predictors if name != focus.variable]
    if len(others) > MOST_NAMED_AS_HELD or (others and result.is_unreliable):
        yield voice.say("summary.others", names=voice.labels(others))
    if summary := result.model.numbers.get(focus.variable):
        yield voice.say("covers", range=voice.focus.span(summary.low, summary.high))
    if not result.is_unreliable and result.model.ss_residual:
        yield voice.say("summary.ranges")


def _reason(voice: Voice, result: Result) -> str:
    warnings = result.judgement.warnings
    worst = [finding_name(voice, f.code) for f in warnings if f.severity == warnings[0].severity]
    accepted = [finding_name(voice, f.code) for f in result.judgement.findings if f.acknowledged]
    key = f"verdict.{result.judgement.verdict}.why" + (".otherwise" if accepted and not warnings else "")
    return sentences(
        voice.say(key, len(worst), names=voice.words.listed(worst, 4)),
        voice.say("verdict.accepted", names=voice.words.listed(accepted)) if accepted else None,
    )
