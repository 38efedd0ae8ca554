"""The index of a batch as one document: the answers side by side, the commentary, then each page one."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from reportgen.document.authorship import byline, commentary, metadata, with_lead
from reportgen.document.blocks import Block, Bullets, Document, Grid, Heading, Paragraph
from reportgen.document.index import Entry, Index, plain_index
from reportgen.language.words import Words, sentences
from reportgen.spec.schema import Spec

MOST_PAGES = 200  # each costs the typesetter about 2 MB until the last is done


class _SpecAuthor(Struct, frozen=True, eq=False):
    spec: Spec
    words: Words

    def say(self, key: str, count: int | None = None, /, **values: str) -> str:
        return self.words(key, count, **values)


def questions_index(words: Words, spec: Spec, date: datetime, entries: Sequence[Entry]) -> Index:
    index, author = plain_index(words, spec.title, date, entries), _SpecAuthor(spec, words)
    return replace(
        index,
        head=(words("index.column.question"), *index.head[1:]),
        labels={**index.labels, "reports": words("index.label.answers")},
        byline=byline(author),
        metadata=metadata(author),
        commentary=with_lead(author, commentary(author)),
    )


def only_page_one(document: Document) -> Document:
    """With the commentary that was too long for it, which it promises."""
    sections = {key: section for key, section in document.sections.items() if key == "commentary"}
    return replace(document, sections=sections, glossary=(), panel=None)


def bound_in(document: Document, index: Index) -> Document:
    """A page one as it stands behind an index, which has already given any commentary that they share."""
    if document.metadata.get("description") != index.metadata.get("description"):
        return document
    return replace(document, summary=replace(document.summary, commentary=()), sections={})


def front_blocks(index: Index) -> Iterator[Block]:
    """What follows the title and the overview, for a format that has no template."""
    if index.answer:
        yield Paragraph(index.answer.text)
        yield from filter(None, [index.picture])
        yield from filter(None, [*index.commentary, index.cause])
    for label, gaps in (("failures", index.failures), ("stale", index.gone)):
        if gaps:
            yield Heading(index.labels[label])
            yield Bullets(tuple(Paragraph(gap.why, f"{gap.name}:") for gap in gaps))
    if index.lines:
        rows = tuple(line.as_row for line in index.lines)
        note = sentences(index.note, index.chance, index.test.text if index.test else None)
        yield Grid(index.labels["reports"], index.head, rows, index.text_columns, note)
    if held := [Paragraph(line.failed_gates, f"{line.name}:") for line in index.lines if line.failed_gates]:
        yield Bullets(tuple(held))
    if not index.answer:
        yield from index.commentary
