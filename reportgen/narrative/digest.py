"""A report in a few lines, for a terminal, a CI log or the index of a batch."""

from dataclasses import dataclass

from reportgen.assessment.snapshot import Question, Status, question_of
from reportgen.model.inference import Estimate
from reportgen.narrative.changes import changes_paragraph
from reportgen.narrative.document import Alert
from reportgen.narrative.effects import step_phrase
from reportgen.narrative.findings import finding_name, finding_text
from reportgen.narrative.gates import failure_text
from reportgen.narrative.headline import headline
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences
from reportgen.spec.schema import Verdict


@dataclass(frozen=True)
class Digest:
    headline: str  # it never names a row
    verdict: Verdict
    verdict_label: str
    rows: int
    question: Question  # what the headline's figure answers
    per: str  # the same in words
    estimate: Estimate
    status: Status | None
    news: str | None
    failed_gates: tuple[tuple[str, str], ...]  # each one's name, and why
    warnings: tuple[Alert, ...]  # these name no row


def digest(voice: Voice, discreet: Voice) -> Digest:
    """`discreet` is the same voice with `name_rows` off."""
    analysis, focus, words = voice.analysis, voice.estimation.focus, voice.words
    news = changes_paragraph(voice)
    return Digest(
        headline=headline(discreet),
        verdict=voice.judgement.verdict,
        verdict_label=words(f"verdict.{voice.judgement.verdict}"),
        rows=voice.fit.n,
        question=question_of(focus, focus.overall.contrast, voice.fit.design),
        per=step_phrase(voice, focus),
        estimate=focus.overall.estimate,
        status=analysis.changes.status if analysis.changes else None,
        news=sentences(news.lead, news.text) if news else None,
        failed_gates=tuple((gate.name, failure_text(voice, gate)) for gate in analysis.failed_gates),
        warnings=tuple(
            Alert(finding.severity, finding_name(voice, finding), finding_text(discreet, finding))
            for finding in voice.judgement.findings
            if finding.is_warning
        ),
    )
