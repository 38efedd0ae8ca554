"""Where pictures are painted and PDFs set: here, or in a second process that loaded the library meanwhile."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol, TypeVar

from reportgen.errors import MachineError

T = TypeVar("T")


class Place(Protocol):
    def __call__(self, work: Callable[[], T], /) -> T: ...


def here(work: Callable[[], T]) -> T:
    return work()


@dataclass(frozen=True)
class Press:
    page: Place = here  # paints the pictures and fills the HTML
    pdf: Place = here


HERE = Press()


def warm_up_for_pages() -> None:
    from reportgen.figures import lettering, paint  # noqa: F401
    from reportgen.render import html, report  # noqa: F401

    lettering.font()
    html.compile_templates()


def warm_up_for_pdf() -> None:
    from reportgen.render import html, pdf, report  # noqa: F401

    html.compile_templates()
    with suppress(MachineError):  # it is raised again when the PDF is asked for
        pdf.load_weasyprint()
