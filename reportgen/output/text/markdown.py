"""Page one, or the index of a batch, as Markdown short enough for a job summary or an email."""

import re
from collections.abc import Iterable, Iterator, Sequence

from reportgen.document.blocks import Alerts, Bullets, Document, Grid, Paragraph, Picture
from reportgen.document.index import Index

_MOST_TABLE_ROWS = 12
_MOST_INDEX_LINES = 100
_SECTIONS_WITH_ANSWERS = ("predictors", "predictions")
_BREAKS = re.compile(r"[\x00-\x20\x7f-\x9f\u2028\u2029]+")
# Only what CommonMark or GitHub would act on, so that the file also reads well as plain text.
_ACTIVE = re.compile(
    r"""[\\`*\[\]<|~$]
    | (?<![^\W_])_ | _(?![^\W_])      # inside a word it is plain
    | &(?=\#?\w+;)
    | :(?=//|[\w+-]+:) | (?<=www)\.   # links and emoji
    | ^[#>] | ^[+-](?=[-\ ]|$) | \#$""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def report_markdown(document: Document, provenance: str) -> str:
    return _joined(_report_blocks(document), _escaped(provenance))


def index_markdown(index: Index) -> str:
    return _joined(_index_blocks(index))


def _joined(blocks: Iterable[str], *closing: str) -> str:
    return "\n\n".join(filter(None, [*blocks, *closing])) + "\n"


def _report_blocks(document: Document) -> Iterator[str]:
    yield f"# {_escaped(document.title)}"
    for part in document.summary.parts:
        match part.content:
            case Paragraph():
                yield "> " * (part.role == "gates") + _paragraph(part.content)
            case Bullets():
                yield _bullets(part.content.items)
            case Alerts():
                yield f"## {_escaped(document.labels['warnings'])}"
                yield _bullets(alert.paragraph for alert in part.content.items)
                yield _escaped(part.content.more or "")
            case Picture():
                pass  # a summary for a log or an email has none
    if commentary := document.sections.get("commentary"):
        yield f"## {_escaped(commentary.title)}"
        yield from (_paragraph(block) for block in commentary.blocks if isinstance(block, Paragraph))
    for section in filter(None, map(document.sections.get, _SECTIONS_WITH_ANSWERS)):
        grid = next((block for block in section.blocks if isinstance(block, Grid)), None)
        if grid and len(grid.rows) <= _MOST_TABLE_ROWS:
            yield f"## {_escaped(grid.caption)}"
            yield _table(grid.head, grid.rows, grid.text_columns)
            yield _escaped(grid.note or "")


def _index_blocks(index: Index) -> Iterator[str]:
    yield f"# {_escaped(index.title)}"
    yield _escaped(f"{index.overview} {index.byline}")
    yield from map(_paragraph, filter(None, [index.answer, *index.commentary, index.cause]))
    for title, gaps in ((index.labels["failures"], index.failures), (index.labels["stale"], index.gone)):
        if gaps:
            yield f"## {_escaped(title)}"
            yield _bullets(Paragraph(gap.why, lead=f"{gap.name}:") for gap in gaps[:_MOST_INDEX_LINES])
    if index.lines:
        # Those held back come first, as a long list is cut short.
        lines = sorted(index.lines, key=lambda line: not line.failed_gates)[:_MOST_INDEX_LINES]
        rows = [(line.name, " · ".join([line.verdict_label, *line.flags]), *line.cells) for line in lines]
        yield f"## {_escaped(index.labels['reports'])}"
        yield _table(index.head, rows, index.text_columns)
        yield from map(
            _escaped, [index.note or "", index.chance or "", index.test.text if index.test else ""]
        )
    if max(len(index.lines), len(index.failures), len(index.gone)) > _MOST_INDEX_LINES:
        yield _escaped(index.labels["cut_short"])


def _paragraph(paragraph: Paragraph) -> str:
    lead = f"**{_escaped(paragraph.lead)}** " if paragraph.lead else ""
    return f"{lead}{_escaped(paragraph.text)}".rstrip()


def _bullets(items: Iterable[Paragraph]) -> str:
    return "\n".join(f"- {_paragraph(item)}" for item in items)


def _table(head: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int) -> str:
    rule = ["---" if i < text_columns else "---:" for i in range(len(head))]
    lines = [map(_escaped, head), rule, *(map(_escaped, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _ACTIVE.sub(r"\\\g<0>", _BREAKS.sub(" ", text).strip()))
