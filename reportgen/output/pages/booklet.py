"""The index of a batch as a PDF, with each report's page one behind it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from reportgen.document.blocks import Document, Picture
from reportgen.output.look import Look
from reportgen.output.pages.drawings import in_print, paint
from reportgen.output.pages.html import render_template
from reportgen.output.pages.pdf import to_pdf
from reportgen.output.pages.typeset import Typeset


class FirstPage(Struct, frozen=True, eq=False):
    """A report's page one, already drawn, so that an index has only to set it."""

    typeset: Typeset
    scale: float  # at which it fitted its own PDF
    incidental: frozenset[str]  # the characters that it can do without

    @property
    def document(self) -> Document:
        return self.typeset.manuscript.document

    def with_document(self, document: Document) -> "FirstPage":
        manuscript = replace(self.typeset.manuscript, document=document)
        return replace(self, typeset=replace(self.typeset, manuscript=manuscript))

    def html(self) -> Markup:
        manuscript, drawings = self.typeset.manuscript, self.typeset.drawings
        return Markup(manuscript.filled(drawings, True, self.scale, template="sections/first_page.html.j2"))


def booklet_pdf(
    look: Look,
    pictures: Sequence[Picture],
    pages: Mapping[str, FirstPage],
    incidental: frozenset[str],
    context: Mapping[str, Any],
) -> bytes:
    """`pages` go by the link to their report."""
    html = render_template(
        "booklet.html.j2",
        look,
        in_print(paint(pictures, look)),
        for_print=True,
        pages=[page.html() for page in pages.values()],
        anchors={link: f"report-{number}" for number, link in enumerate(pages, 1)},
        **context,
    )
    incidental = incidental.union(*(page.incidental for page in pages.values()))
    return to_pdf(lambda *_: html, [1.0], look, incidental, math.inf).content
