"""The index of a batch as a Word file, with each report's page one behind it."""

from collections.abc import Sequence
from datetime import datetime

from reportgen.document.blocks import Document, Grid
from reportgen.document.booklet import front_blocks
from reportgen.document.index import Index
from reportgen.language.words import Words, sentences
from reportgen.output.fingerprints import NO_ANALYSIS
from reportgen.output.look import Look
from reportgen.output.word.writer import WordWriter

_WIDTHS_WITH_HEADLINES = (27.0, 18.0, 55.0)  # in percent: the name, the verdict and the answer


def index_word_file(
    index: Index, pages: Sequence[Document], what_follows: str, words: Words, look: Look, date: datetime
) -> bytes:
    writer = WordWriter(index.title, index.language, index.metadata, look, date, NO_ANALYSIS)
    writer.masthead(index.date, words("frame.logo"))
    writer.paragraph(index.title, "Title")
    writer.paragraph(sentences(index.overview, index.byline), "Subtitle")
    if index.answer:
        writer.paragraph(index.answer.lead or "", "Headline")
    for block in front_blocks(index):
        if isinstance(block, Grid) and not index.answer:
            writer.table(block, _WIDTHS_WITH_HEADLINES)
        else:
            writer.block(block)
    writer.paragraph(what_follows, "Small")
    for document in pages:
        writer.report(document, is_bound_in=True)
    return writer.content()
