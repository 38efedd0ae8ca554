"""The files that list a batch."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any

from msgspec import Struct

from reportgen.document.blocks import Picture
from reportgen.document.booklet import MOST_PAGES, bound_in
from reportgen.document.index import Index
from reportgen.language.words import Words
from reportgen.output.fingerprints import NO_ANALYSIS, with_fingerprint
from reportgen.output.formats import INDEX_NAMES
from reportgen.output.look import Look
from reportgen.output.pages.booklet import FirstPage, booklet_pdf
from reportgen.output.pages.drawings import on_screen, paint
from reportgen.output.pages.html import render_template
from reportgen.output.pages.processes import RenderProcesses
from reportgen.output.text.junit import index_junit
from reportgen.output.text.markdown import index_markdown
from reportgen.spec.schema import Format


class IndexRenderer(Struct, frozen=True, eq=False, dict=True):
    index: Index
    words: Words
    look: Look
    name: str
    date: datetime
    first_pages: Mapping[str, FirstPage]  # by the link to their report
    processes: RenderProcesses

    def formats_among(self, wanted: Collection[Format]) -> list[Format]:
        """The page is always written. With no report there is nothing to bind, and perhaps no library."""
        kept = {"html", *wanted} - (set() if self.index.lines else {"pdf", "docx"})
        return [format for format in INDEX_NAMES if format in kept]

    def render(self, format: Format) -> bytes:
        return with_fingerprint(self._content(format), PurePath(INDEX_NAMES[format]).suffix, NO_ANALYSIS)

    def _content(self, format: Format) -> bytes:
        index = self.index
        context = {"index": index, "language": index.language, "logo_label": self.words("frame.logo")}
        pictures = [index.picture] if index.picture else []
        match format:
            case "pdf":
                # A name that no font has may be why its report failed, and must not stop the others'.
                names = frozenset("".join(gap.name + gap.why for gap in (*index.failures, *index.gone)))
                context["what_follows"] = self._what_follows
                return self.processes.pdf(
                    partial(booklet_pdf, self.look, pictures, self._pages, names, context)
                )
            case "docx":
                from reportgen.output.word.index import index_word_file

                documents = [page.document for page in self._pages.values()]
                return index_word_file(index, documents, self._what_follows, self.words, self.look, self.date)
            case "md":
                return index_markdown(index).encode()
            case "junit":
                return index_junit(index, self.name, self.date)
        # Where workers drew the reports, this process would first have to load the plotting library.
        return self.processes.warm(partial(_index_page, self.look, pictures, context))

    @cached_property
    def _pages(self) -> dict[str, FirstPage]:
        """In the order of the index's table."""
        links = [line.link for line in self.index.lines if line.link and line.link in self.first_pages]
        pages = ((link, self.first_pages[link]) for link in links[:MOST_PAGES])
        return {link: page.with_document(bound_in(page.document, self.index)) for link, page in pages}

    @property
    def _what_follows(self) -> str:
        is_cut_short = len(self.first_pages) > MOST_PAGES
        return self.words("index.first_pages", MOST_PAGES) if is_cut_short else self.words("index.pages")


def _index_page(look: Look, pictures: Sequence[Picture], context: Mapping[str, Any]) -> bytes:
    drawings = on_screen(paint(pictures, look), look)
    return render_template("index.html.j2", look, drawings, False, (), anchors={}, **context).encode()
