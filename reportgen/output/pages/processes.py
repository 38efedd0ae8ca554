"""Which process draws the pictures and which typesets the PDF, and the imports that warm one up."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from msgspec import Struct

from reportgen.errors import MachineError

T = TypeVar("T")


class Runner(Protocol):
    """Calls a function, in this process or another, and returns its result."""

    def __call__(self, work: Callable[[], T], /) -> T: ...


def run_here(work: Callable[[], T]) -> T:
    return work()


class RenderProcesses(Struct, frozen=True):
    """Where each of the two slow rendering steps runs."""

    page: Runner = run_here  # paints the pictures and fills the HTML
    pdf: Runner = run_here

    @property
    def warm(self) -> Runner:
        """The worker that does either step, if one does."""
        return self.pdf if self.page is run_here else self.page


IN_PROCESS = RenderProcesses()


def warm_up_for_pages() -> None:
    from reportgen.output.charts import lettering, paint  # noqa: F401 - loading it is the point
    from reportgen.output.pages import fonts, html

    lettering.font()
    fonts.load_faces()
    html.compile_templates()
    gc.freeze()  # or the first page would wait while the libraries are searched for garbage


def warm_up_for_pdf() -> None:
    from reportgen.output.pages import html, pdf

    html.compile_templates()
    with suppress(MachineError):  # it is raised again when the PDF is asked for
        pdf.load_weasyprint()
    gc.freeze()
