"""A document as an HTML page and as a PDF, from one set of templates and pictures.

Each step imports its own libraries, since another process may be the one that takes it.
"""

import math
from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from reportgen.document.blocks import Document
from reportgen.output.look import Look
from reportgen.output.pages.drawings import Canvases, Drawings, in_print, on_screen, paint

if TYPE_CHECKING:
    from reportgen.output.pages.pdf import Pdf

# Very long names can overfill page one. It is then set again, smaller, as is a brief report's second page.
_PAGE_ONE_SCALES = (1.0, 0.9, 0.8, 0.68)
_BRIEF_PAGES = 2


class Manuscript(Struct, frozen=True, eq=False, dict=True):
    document: Document
    look: Look
    results: Mapping[str, Any]  # for users' templates

    def html(self, index_link: str | None) -> bytes:
        return self.filled(on_screen(self._canvases, self.look), False, index_link=index_link).encode()

    def typeset(self) -> "Typeset":
        return Typeset(self, in_print(self._canvases))

    def filled(
        self,
        drawings: Drawings,
        for_print: bool,
        scale: float = 1.0,
        later_scale: float = 1.0,
        index_link: str | None = None,
        template: str = "report.html.j2",
    ) -> str:
        from reportgen.output.pages.html import render_template

        return render_template(
            template,
            self.look,
            drawings,
            for_print,
            self.document.glossary,
            index_link=index_link,
            document=self.document,
            language=self.document.language,
            results=self.results,
            scale=scale,
            later_scale=later_scale,
        )

    @cached_property
    def _canvases(self) -> Canvases:
        return paint(self.document.pictures(), self.look)


class Typeset(Struct, frozen=True, eq=False):
    """With its pictures drawn for print."""

    manuscript: Manuscript
    drawings: Drawings

    def pdf(self, incidental: frozenset[str]) -> "Pdf":
        from reportgen.output.pages.pdf import to_pdf

        document, look = self.manuscript.document, self.manuscript.look
        # What a user's template adds has no limit.
        most_pages = _BRIEF_PAGES if document.is_brief and not look.templates else math.inf
        page = partial(self.manuscript.filled, self.drawings, True)
        return to_pdf(page, _PAGE_ONE_SCALES, look, incidental, most_pages)
