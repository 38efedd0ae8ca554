"""PDF/UA from HTML, through a WeasyPrint that can fetch nothing but our fonts and inline data."""

import contextlib
import io
import logging
import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import Any

from reportgen.assets import FONT_FILES
from reportgen.errors import MachineError, SpecError
from reportgen.render.html import FONT_SCHEME
from reportgen.render.look import Look

PAGE_ONE_END = "page-one-end"
_SIGN_BEFORE_MONEY = re.compile("(?<=[+−])(?=[$€£¥₹₩₽₺])")  # where a line would otherwise break
_PANGO_HINT = (
    "A PDF needs Pango. Install it with `apt install libpango-1.0-0 libpangoft2-1.0-0`, "
    "`dnf install pango` or `brew install pango`, or use --format html."
)


def to_pdf(attempts: Iterable[str], look: Look) -> bytes:
    """The first of these pages whose page one stays on one page, or else the last."""
    weasyprint = load_weasyprint()
    try:
        with _failing_on_lost_content():
            for html in attempts:
                page = weasyprint.HTML(
                    string=_SIGN_BEFORE_MONEY.sub("\u2060", html),
                    url_fetcher=_fetcher(),
                    base_url="unavailable:/",
                )
                document = page.render(
                    font_config=_fonts(tuple(look.templates.values())), pdf_variant="pdf/ua-1"
                )
                if not any(PAGE_ONE_END in later.anchors for later in document.pages[1:]):
                    break
            return bytes(document.write_pdf(pdf_variant="pdf/ua-1"))
    except weasyprint.urls.FatalURLFetchingError as error:
        raise SpecError(
            f"{str(error)[:200]}: a report may load nothing from outside. Embed it as a data: URL.",
            ("output",),
        ) from None


@cache
def load_weasyprint() -> Any:
    try:
        # Without Pango, the import prints a long notice before it fails.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        raise MachineError(_PANGO_HINT) from None
    return weasyprint


@lru_cache(maxsize=1)
def _fonts(_templates: tuple[str, ...]) -> Any:
    """Each new configuration leaks memory, but one that a template added fonts to must not serve another."""
    return load_weasyprint().text.fonts.FontConfiguration()


def _fetcher() -> Any:
    urls = load_weasyprint().urls
    fonts = {f"{FONT_SCHEME}{weight}": path for weight, path in FONT_FILES.items()}

    class Fetcher(urls.URLFetcher):  # type: ignore[name-defined,misc]
        def fetch(self, url: str, headers: Any = None) -> Any:
            if url in fonts:
                return urls.URLFetcherResponse(url, fonts[url].read_bytes())
            return super().fetch(url, headers)

    return Fetcher(allowed_protocols={"data"}, fail_on_errors=True)


@contextlib.contextmanager
def _failing_on_lost_content() -> Iterator[None]:
    """WeasyPrint only logs an image that it could not draw, or a letter that no font has."""
    faults: list[logging.LogRecord] = []

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR or "notdef" in str(record.msg):
            faults.append(record)
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield
    finally:
        logger.removeFilter(note)
    if faults and faults[0].levelno >= logging.ERROR:
        raise SpecError(
            f"The PDF would lose content: {faults[0].getMessage()[:200]}. Check the logo and templates.",
            ("output",),
        )
    if faults:
        raise MachineError(
            f"No font on this machine has a character that the PDF needs ({faults[0].getMessage()[:120]}). "
            "Install one that does, such as fonts-noto, or give that text another label."
        )
