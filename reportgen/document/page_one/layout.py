"""Page one, complete in itself."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from reportgen.document.blocks import Alert, KeyFigure, PageOne, Paragraph
from reportgen.document.explanations.analysis import own_answer, standing_answer, told_presentations
from reportgen.document.explanations.finding import CautionExplanation
from reportgen.document.narrator import answering
from reportgen.document.page_one.gates import failed_gates_paragraph
from reportgen.document.page_one.headline import answer_statement, title
from reportgen.document.page_one.lines import prediction_lines, predictor_lines
from reportgen.document.page_one.picture import lead_picture
from reportgen.document.page_one.verdict import MOST_ALERTS, next_step, page_warnings, verdict_reason
from reportgen.document.sections.cause import cause_sentence
from reportgen.document.sections.fit import fit_sentences, has_only_arms
from reportgen.document.sections.history import changes_paragraph
from reportgen.language.voice import Voice
from reportgen.language.words import capitalised, sentences, shortened
from reportgen.results.result import Result

# In points. The picture takes the room that the words leave, within limits.
_ROOM = {"A4": 595, "Letter": 545}
_LOGO_HEIGHT = 38
_PICTURE_HEIGHTS = (135, 290)
_MOST_SCALES_TOLD = 2


def page_one(voice: Voice, result: Result) -> PageOne:
    told_in, told = answering(voice, result)
    said, warnings = answer_statement(voice, result), page_warnings(voice, result)
    alerts = tuple(_alert(result, one) for one in warnings[:MOST_ALERTS])
    rest = [one.name for one in warnings[MOST_ALERTS:]]
    own, standing = own_answer(voice, result), standing_answer(voice, result)
    detail = sentences(said.doubt, said.further, None if own else _coverage(told_in, told))
    gates, changes = failed_gates_paragraph(voice, result), changes_paragraph(voice, result)
    lines = (
        *(line for one in told_presentations(voice, result) for line in one.lines()),
        *predictor_lines(told_in, told, result),
        *prediction_lines(told_in, told),
    )
    fit = (own and own.fit) or Paragraph(
        sentences(*fit_sentences(told_in, told)),
        told_in.say("summary.overall" if has_only_arms(told_in, told) else "summary.fit"),
    )
    cause = Paragraph(cause_sentence(told_in, told, result), voice.say("summary.cause"))
    step, reason = (
        Paragraph(next_step(voice, result), voice.say("summary.next")),
        verdict_reason(voice, result),
    )
    paragraphs = [part.text for part in (*alerts, gates, changes, fit, cause, step) if part]
    height = _picture_height(
        voice, result, said.sentence, [detail, reason, *paragraphs, " ".join(rest)], lines
    )
    return PageOne(
        basis=_basis(voice, result),
        headline=said.sentence,
        figure=KeyFigure(told_in.amounts.signed(said.estimate), said.figure_for, said.is_clear)
        if said.estimate
        else (standing.figure if standing else None),
        detail=detail,
        verdict=result.judgement.verdict,
        verdict_label=voice.say(
            "verdict.corrected" if result.remedy else f"verdict.{result.judgement.verdict}"
        ),
        verdict_tone=told.judgement.verdict,
        verdict_reason=reason,
        failed_gates=gates,
        changes=changes,
        picture=lead_picture(voice, result, height),
        lines=lines,
        fit=fit,
        alerts=alerts,
        more_alerts=voice.say("summary.more", len(rest), names=voice.words.listed(rest)) if rest else None,
        cause=cause,
        next_step=step,
    )


def _alert(result: Result, warning: CautionExplanation[Any]) -> Alert:
    severity = warning.finding.severity
    if result.remedy and warning.result is result:
        return Alert("note", warning.say("summary.mended", name=warning.name), warning.seen())
    # The headline has told what the first serious one does to the answer.
    is_told = severity == "serious" and result.answer and warning.finding is result.judgement.warnings[0]
    return Alert(severity, capitalised(warning.name), warning.seen() if is_told else warning.text())


def _coverage(voice: Voice, result: Result) -> str | None:
    summary, focus = result.model.numbers.get(voice.plan.focus), result.focus
    if summary is None or focus.is_two_valued or voice.plan.focus == voice.spec.time or result.is_unreliable:
        return None
    return voice.say("covers", range=voice.focus.span(summary.low, summary.high))


def _picture_height(
    voice: Voice, result: Result, answer: str, paragraphs: list[str], lines: Sequence[Paragraph]
) -> float:
    def height(text: str, characters_per_line: int, line_height: float) -> float:
        return math.ceil(len(text) / characters_per_line) * line_height

    output = voice.spec.output
    words = height(title(voice, result), 48, 23) + max(height(answer, 50, 19), 60)
    words += sum(height(" " * 22 + text, 108, 14) + 8 for text in paragraphs if text)
    words += sum(height(sentences(line.lead, line.text), 104, 14) + 3 for line in lines)
    room = _ROOM[output.paper] - _LOGO_HEIGHT * bool(output.logo) - words
    return min(max(room, _PICTURE_HEIGHTS[0]), _PICTURE_HEIGHTS[1])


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
    if voice.formula.trials and result.model.events:
        size = voice.words.integer(round(result.model.events.totals.size))
        basis = sentences(basis, voice.say("basis.trials", size=size, name=voice.label(voice.formula.trials)))
    counts = dict.fromkeys(("missing", "excluded", "part_period", "no_exposure", "alone", "no_events"), 0)
    for dropped in table.dropped:
        if dropped.reason in counts:
            counts[dropped.reason] += dropped.count
    size_name = voice.label(voice.formula.size) if voice.formula.size else ""
    return sentences(
        basis,
        *(voice.say(f"basis.{reason}", count, name=size_name) for reason, count in counts.items() if count),
        *_codings(voice),
    )


def _codings(voice: Voice) -> Iterator[str]:
    """How words became numbers, where no label says so."""
    words, alike = voice.words, dict[tuple[tuple[str, int], ...], list[str]]()
    for name, scores in voice.plan.scores.items():
        alike.setdefault(tuple(scores.items()), []).append(name)
    if len(alike) > _MOST_SCALES_TOLD:
        yield voice.say("basis.scored.many", len(voice.plan.scores))
        alike.clear()
    for ((first, low), *_, (last, high)), names in alike.items():
        ends = {"first": words("level", name=shortened(first)), "last": words("level", name=shortened(last))}
        key = "basis.scored.several" if names[1:] else "basis.scored"
        yield voice.say(
            key,
            None,
            name=voice.labels(names, 2) if names[1:] else voice.label(names[0]),
            low=str(low),
            high=str(high),
            **ends,
        )
    for name, events in voice.plan.events.items():
        if name in voice.formula.variables and (
            name in voice.formula.predictors or not voice.scale.is_averaged
        ):
            levels = words("outcome.or").join(words("level", name=shortened(event)) for event in events)
            yield voice.say("basis.coded", name=voice.label(name), events=levels)
