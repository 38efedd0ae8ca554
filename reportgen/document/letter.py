"""What a mail says: a report's page one, or the index of a batch."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from reportgen.document.blocks import Alerts, Bullets, Document, Grid, Heading, KeyFigure, Paragraph, Picture
from reportgen.document.index import Index
from reportgen.language.words import Words, sentences
from reportgen.spec.schema import Verdict

_MOST_LINES = 100

LetterPart = tuple[str, Heading | Paragraph | Bullets | Grid | Picture]
"""A role, as page one has them, and its content."""


class Letter(Struct, frozen=True, eq=False):
    language: str
    subject: str
    title: str
    parts: tuple[LetterPart, ...]
    figure: KeyFigure | None = None
    tone: Verdict = "usable"

    @property
    def picture(self) -> Picture | None:
        return next((content for _, content in self.parts if isinstance(content, Picture)), None)


def report_letter(words: Words, document: Document, attached: Sequence[str]) -> Letter:
    def parts() -> Iterator[LetterPart]:
        for part in page.parts:
            if isinstance(alerts := part.content, Alerts):
                more = [Paragraph(alerts.more)] if alerts.more else []
                yield "heading", Heading(document.labels["warnings"])
                yield part.role, Bullets((*(alert.paragraph for alert in alerts.items), *more))
            else:
                yield part.role, alerts
        if commentary := document.sections.get("commentary"):
            yield "heading", Heading(commentary.title)
            yield from (("commentary", block) for block in commentary.blocks if isinstance(block, Paragraph))
        yield _closing(words, document.date, attached)

    page = document.summary
    subject = _subject(words, document.title, page.failed_gates is not None)
    return Letter(document.language, subject, document.title, tuple(parts()), page.figure, page.verdict_tone)


def index_letter(words: Words, index: Index, attached: Sequence[str]) -> Letter:
    def parts() -> Iterator[LetterPart]:
        yield "basis", Paragraph(sentences(index.overview, index.byline))
        held = [line for line in index.lines if line.failed_gates]
        yield from (("gates", Paragraph(line.failed_gates, f"{line.name}:")) for line in held[:_MOST_LINES])
        if index.answer:
            yield "answer", index.answer
        if index.picture:
            yield "picture", index.picture
        rows = tuple(line.as_row for line in index.lines[:_MOST_LINES])
        note = sentences(
            index.note, index.chance, index.labels["cut_short"] * (len(index.lines) > _MOST_LINES)
        )
        yield "table", Grid(index.labels["reports"], index.head, rows, index.text_columns, note or None)
        if index.failures:
            yield "heading", Heading(index.labels["failures"])
            yield (
                "lines",
                Bullets(tuple(Paragraph(gap.why, f"{gap.name}:") for gap in index.failures[:_MOST_LINES])),
            )
        yield from (("point", paragraph) for paragraph in (*index.commentary, index.cause) if paragraph)
        yield _closing(words, index.date, attached)

    subject = _subject(words, index.title, any(line.failed_gates for line in index.lines))
    return Letter(index.language, subject, index.title, tuple(parts()))


def _subject(words: Words, title: str, has_failed: bool) -> str:
    return words("mail.subject.failed", title=title) if has_failed else title


def _closing(words: Words, date: str, attached: Sequence[str]) -> LetterPart:
    files = words("mail.attached", names=words.listed(attached)) if attached else None
    return "basis", Paragraph(sentences(words("mail.made", date=date), files))
