"""A report in a few lines, for a terminal, a CI log or the index of a batch."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reportgen.document.blocks import Alert
from reportgen.document.explanations.analysis import leading_presentation, own_answer, told_presentations
from reportgen.document.explanations.finding import explain_warnings
from reportgen.document.page_one.gates import failure_text
from reportgen.document.page_one.headline import headline
from reportgen.document.sections.history import changes_paragraph
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.inference.estimates import Estimate
from reportgen.language.vocabulary import Vocabulary
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.history.snapshot import Question, Status, question_of
from reportgen.results.result import Result
from reportgen.spec.schema import Verdict


class Synopsis(Struct, frozen=True):
    headline: str  # it never names a row
    verdict: Verdict
    verdict_label: str
    corrected: Verdict | None  # of the remedy that the headline comes from, if it does
    rows: int
    question: Question  # what the headline's figure answers
    per: str  # the same in words
    estimate: Estimate
    is_about_focus: bool  # otherwise only the headline can be set beside other reports'
    title: str | None  # of an analysis that asks its own question
    leader: str | None  # the analysis that answers, if any
    digest: object  # what it has to say to an index
    asides: Mapping[str, str]  # further cells for its line there, by their columns' heads
    status: Status | None
    news: str | None
    failed_gates: tuple[tuple[str, str], ...]  # each one's name, and why
    warnings: tuple[Alert, ...]  # these name no row
    vocabulary: Vocabulary  # lends an index its labels, units and rounding


def synopsis(voice: Voice, result: Result) -> Synopsis:
    discreet, focus, words = voice.without_row_names(), result.focus, voice.words
    focus = replace(focus, is_local=False)  # groups are compared per step, wherever each takes its own
    named = filter(
        None, [voice.formula.response.variable, voice.plan.focus, voice.spec.each, voice.formula.size]
    )
    news, own = changes_paragraph(voice, result), own_answer(voice, result)
    # A remedy's figure may be on another scale, so the index keeps to the model as specified.
    effect, leading = result.own_effect, leading_presentation(voice, result)
    return Synopsis(
        headline=headline(discreet, result),
        verdict=result.judgement.verdict,
        verdict_label=words(f"verdict.{result.judgement.verdict}"),
        corrected=result.remedy.judgement.verdict if result.remedy else None,
        rows=result.model.n,
        question=question_of(focus, focus.overall.contrast, result.model.categories),
        per=(own and own.per) or step_phrase(voice, focus),
        estimate=effect.estimate if effect else focus.overall.estimate,
        is_about_focus=not result.leader or effect is not None,
        title=own.title if own else None,
        leader=result.leader,
        digest=leading.digest() if leading else None,
        asides=dict(filter(None, (one.index_cell() for one in told_presentations(voice, result)))),
        status=result.changes.status if result.changes else None,
        news=sentences(news.lead, news.text) if news else None,
        failed_gates=tuple((gate.name, failure_text(voice, gate)) for gate in result.failed_gates),
        warnings=tuple(
            Alert(one.finding.severity, one.name, one.text()) for one in explain_warnings(discreet, result)
        ),
        vocabulary=voice.vocabulary.only([*named, *voice.formula.units]),
    )
