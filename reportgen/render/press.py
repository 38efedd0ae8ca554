"""Where pages are painted and typeset: here, or in a second process that loads the libraries meanwhile."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Protocol, TypeVar

from reportgen.errors import MachineError

T = TypeVar("T")

PAGE_FORMATS = frozenset(["html", "pdf"])


class Press(Protocol):
    def __call__(self, work: Callable[[], T], /) -> T: ...


def here(work: Callable[[], T]) -> T:
    return work()


def warm_up(formats: Collection[str]) -> None:
    """Loading these takes about as long as reading a small table and fitting it."""
    from reportgen.figures import lettering, paint  # noqa: F401
    from reportgen.render import html, pdf, report  # noqa: F401

    lettering.font()
    html.compile_templates()
    if "pdf" in formats:
        with suppress(MachineError):  # it is raised again when the PDF is asked for
            pdf.load_weasyprint()
