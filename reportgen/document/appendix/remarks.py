"""What only a statistician or the spec's author needs: spec lines, other yardsticks, and robustness."""

from collections.abc import Iterator

from reportgen.document.appendix.model import own_method
from reportgen.document.blocks import Block, Code, Paragraph
from reportgen.document.explanations.finding import explain_warnings
from reportgen.document.sections.cause import robustness
from reportgen.document.sections.fit import other_fields
from reportgen.document.sections.warnings import shows_diagnostics
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.record import recorded
from reportgen.spec.write import as_yaml


def spec_changes(voice: Voice, result: Result) -> Iterator[Block]:
    suggestion = result.suggestion
    if suggestion:
        shown = result.table.shown_spec
        before, after = recorded(shown), recorded(suggestion.applied_to(shown))
        yield Paragraph(voice.say("appendix.suggested"), small=True)
        yield Code(
            "\n".join(f"{key}: {as_yaml(value)}" for key, value in after.items() if value != before.get(key))
        )
    for warning in explain_warnings(voice, result):
        is_covered = suggestion and warning.finding.code in suggestion.because
        if not is_covered and (lines := warning.advice().spec_lines):
            yield Paragraph(voice.say("appendix.for_finding", name=warning.name), small=True)
            yield Code(lines)


def context(voice: Voice, result: Result) -> Iterator[Block]:
    if own_method(voice, result) or not shows_diagnostics(result):
        return
    if text := sentences(other_fields(voice, result), robustness(voice, result)):
        yield Paragraph(text, small=True)
