"""One analysis in each of the output formats. A format's libraries load only when it is asked for."""

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from reportgen.data.export import Export
from reportgen.document.blocks import Document
from reportgen.document.sections.history import changes_paragraph
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.output.fingerprints import fingerprint, with_fingerprint
from reportgen.output.look import Look
from reportgen.output.pages.glyphs import incidental_characters
from reportgen.output.pages.processes import IN_PROCESS, RenderProcesses
from reportgen.output.pages.typeset import Manuscript
from reportgen.output.text.results_json import results, to_json
from reportgen.results.exports import scored_rows, used_rows
from reportgen.results.history.changes import Changes, Move
from reportgen.results.result import Result
from reportgen.spec.schema import Format
from reportgen.version import __version__

if TYPE_CHECKING:
    from reportgen.output.pages.booklet import FirstPage

FILE_NAMES: Mapping[Format, str] = {
    "html": "report.html",
    "pdf": "report.pdf",
    "docx": "report.docx",
    "md": "report.md",
    "xlsx": "report.xlsx",
    "json": "results.json",
    "rows": "rows.csv",
    "junit": "junit.xml",
}
PREDICTIONS = "predictions.csv"  # written whenever the spec names a file to score
INDEX_NAMES: Mapping[Format, str] = {
    "html": "index.html",
    "pdf": "index.pdf",
    "docx": "index.docx",
    "md": "index.md",
    "junit": "junit.xml",
}
INDEX_PAGE = INDEX_NAMES["html"]


class Renderer:
    def __init__(
        self,
        voice: Voice,
        result: Result,
        look: Look,
        name: str,
        processes: RenderProcesses = IN_PROCESS,
        index_link: str | None = None,
    ) -> None:
        self._voice, self._result, self._look = voice, result, look
        self._name, self._processes, self._index_link = name, processes, index_link
        self._page_one_scale = 1.0

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self._result)

    def content(self, format: Format) -> bytes | Export:
        """As `render`, but rows are left to be written a block at a time."""
        return self._rows if format == "rows" else self.render(format)

    @cached_property
    def predictions(self) -> Export | None:
        scored = scored_rows(self._result)
        return None if scored is None else Export(scored)

    def render(self, format: Format) -> bytes:
        return with_fingerprint(self._content(format), PurePath(FILE_NAMES[format]).suffix, self.fingerprint)

    def _content(self, format: Format) -> bytes:
        match format:
            case "html":
                return self._processes.page(partial(self._manuscript.html, self._index_link))
            case "pdf":
                typeset = self._processes.page(self._manuscript.typeset)
                content, self._page_one_scale = self._processes.pdf(
                    partial(typeset.pdf, incidental_characters(self._result.table))
                )
                return content
            case "json":
                return to_json(self.results())
            case "md":
                from reportgen.output.text.markdown import report_markdown

                return report_markdown(self.document, self._provenance()).encode()
            case "docx":
                from reportgen.output.word.writer import word_file

                return word_file(self.document, self._look, self._result.date, self.fingerprint)
            case "rows":
                return b"".join(self._rows)
            case "xlsx":
                return self._workbook()
            case "junit":
                from reportgen.output.text.junit import report_junit

                return report_junit(self._voice, self._result, self._name)

    def first_page(self) -> "FirstPage":
        """For the index of a batch. Ask for it after the PDF, which finds the scale at which it fits."""
        from reportgen.document.booklet import only_page_one
        from reportgen.output.pages.booklet import FirstPage

        typeset = self._processes.page(
            replace(self._manuscript, document=only_page_one(self.document)).typeset
        )
        return FirstPage(typeset, self._page_one_scale, incidental_characters(self._result.table))

    def results(self) -> dict[str, Any]:
        """What results.json holds."""
        result = self._result
        gates = [
            {"name": gate.name, "passed": gate.passed, "required": gate.required, "found": gate.found}
            for gate in result.gates
        ]
        changes = result.changes and _changes(self._voice, self._result, result.changes)
        return {
            **results(self._voice, self._result),
            "gates": gates,
            "changes": changes,
            "fingerprint": self.fingerprint,
        }

    @cached_property
    def _rows(self) -> Export:
        return Export(used_rows(self._result))

    def _workbook(self) -> bytes:
        from reportgen.document.compose import compose
        from reportgen.output.sheets.numbers import RememberingWords
        from reportgen.output.sheets.workbook import workbook

        words, rows = self._voice.words, {}
        document = compose(Voice(RememberingWords(words), self._voice.vocabulary), self._result)
        if "rows" in self._voice.spec.output.formats:
            rows = {FILE_NAMES["rows"]: self._rows} | (
                {PREDICTIONS: self.predictions} if self.predictions else {}
            )
        return workbook(document, rows, words, self._look, self._result.date, self.fingerprint)

    def _provenance(self) -> str:
        date, sha256 = self.document.date, self._result.table.sha256
        return self._voice.say("markdown.provenance", date=date, version=__version__, hash=sha256)

    @cached_property
    def document(self) -> Document:
        from reportgen.document.compose import compose

        return compose(self._voice, self._result)

    @cached_property
    def _manuscript(self) -> Manuscript:
        return Manuscript(self.document, self._look, self.results() if self._look.templates else {})


def _changes(voice: Voice, result: Result, changes: Changes) -> dict[str, Any]:
    paragraph = changes_paragraph(voice, result)
    news = changes.repeated or changes
    return {
        "status": changes.status,
        "text": paragraph and sentences(paragraph.lead, paragraph.text),
        "since": changes.since.isoformat(),
        "rows_before": changes.previous.rows,
        "rows_added": changes.rows_added,
        "rows_removed": changes.rows_gone,
        "verdict_before": changes.previous.verdict,
        "repeats": changes.repeated and changes.repeated.status,
        "estimates": [_move(move) for move in news.moves],
        "drift": [_move(move) for move in news.drift],
        "warnings_added": list(changes.warnings_added),
        "warnings_gone": list(changes.warnings_gone),
        "spec": list(changes.spec_keys),
        "damaged": list(changes.damaged),
    }


def _move(move: Move) -> dict[str, Any]:
    question = move.before.question
    return {
        "variable": question and question.variable,
        "figure": move.before.name,
        "from": question and question.start,
        "to": question and question.end,
        "since": move.since.isoformat(),
        "before": move.before.value,
        "after": move.after.value,
        "new_rows": move.new_rows and move.new_rows.value,
        "p_value": move.p_value,
        "beyond_noise": move.beyond_noise,
    }
