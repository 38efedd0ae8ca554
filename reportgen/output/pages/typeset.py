"""A document as an HTML page and as a PDF, from one set of templates and pictures."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec import Struct

from reportgen.document.blocks import Document
from reportgen.output.look import Look
from reportgen.output.pages.html import Drawings, draw, render_template
from reportgen.output.pages.pdf import Pdf, to_pdf

# Very long names can overfill page one. It is then set again, smaller, as is a brief report's second page.
_PAGE_ONE_SCALES = (1.0, 0.9, 0.8, 0.68)
_BRIEF_PAGES = 2


class Typeset(Struct, frozen=True, eq=False):
    document: Document
    look: Look
    drawings: Drawings
    results: Mapping[str, Any]  # for users' templates

    def html(self, index_link: str | None) -> bytes:
        return self._page(for_print=False, scale=1.0, later_scale=1.0, index_link=index_link).encode()

    def pdf(self, incidental: frozenset[str]) -> Pdf:
        # What a user's template adds has no limit.
        most_pages = _BRIEF_PAGES if self.document.is_brief and not self.look.templates else math.inf
        return to_pdf(partial(self._page, True), _PAGE_ONE_SCALES, self.look, incidental, most_pages)

    def _page(self, for_print: bool, scale: float, later_scale: float, index_link: str | None = None) -> str:
        return render_template(
            "report.html.j2",
            self.look,
            self.drawings,
            for_print,
            self.document.glossary,
            index_link=index_link,
            document=self.document,
            language=self.document.language,
            results=self.results,
            scale=scale,
            later_scale=later_scale,
        )


def typeset(document: Document, look: Look, results: Mapping[str, Any]) -> Typeset:
    return Typeset(document, look, draw(document.pictures(), look), results)
