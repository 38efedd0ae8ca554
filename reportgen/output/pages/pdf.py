"""PDF/UA from HTML, through a WeasyPrint that can fetch nothing but our fonts and inline data."""

import contextlib
import io
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

from reportgen.assets import FONT_FAMILY, FONT_FILES
from reportgen.errors import MachineError, SpecError, needs_temporary_space
from reportgen.messages import Message
from reportgen.output.look import Look
from reportgen.output.pages.html import FONT_SCHEME

PageAtScales = Callable[[float, float], str]  # of page one, and of the later pages
PAGE_ONE_END = "page-one-end"
# Where a line would otherwise break. A picture's text has no lines, and a place for each character.
_SIGN_BEFORE_MONEY = re.compile("([+−±])(?=[$€£¥₹₩₽₺](?![^<]*</text>))")
_STYLE = re.compile("<style>(.*?)</style>", re.DOTALL)
# This rule must stay in the page, or an SVG's own width and height would outrank it.
_PICTURES_SIZE = ".picture > svg { width: 100%; height: auto }"
# The pictures' letters are placed for our typeface, whatever a user's style sheet has.
_PICTURES_FACE = (
    f'@font-face {{ font-family: "{FONT_FAMILY}"; font-weight: 400; src: url("{FONT_SCHEME}400") }}'
)
_PANGO_HINT = Message(
    "A PDF needs Pango. Install it with `apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0`, "
    "`dnf install pango` or `brew install pango`, or use --format html."
)
# On Apple Silicon, Homebrew's libraries are outside the places that are searched by default.
_MACOS_LIBRARIES = "/opt/homebrew/lib:/usr/local/lib:/usr/lib"


class Pdf(NamedTuple):
    content: bytes
    scale: float  # of page one


def to_pdf(
    html_at: PageAtScales,
    scales: Sequence[float],
    look: Look,
    incidental: frozenset[str],
    most_pages: float,
) -> Pdf:
    """At the first scale at which the pages fit. An `incidental` character with no glyph becomes "?"."""
    pdf, missing = _typeset(html_at, scales, look, most_pages)
    if missing and missing <= incidental:
        marks = dict.fromkeys(map(ord, missing), "?")
        pdf, missing = _typeset(
            lambda first, later: html_at(first, later).translate(marks), scales, look, most_pages
        )
    if missing:
        character = min(missing - incidental or missing)
        raise MachineError(
            Message(
                "No font on this machine has {character} (U+{code:04X}), which the PDF needs. Install one "
                "that does, such as fonts-noto, or give that text another label.",
                character=character,
                code=ord(character),
            )
        )

    return pdf


def _typeset(
    html_at: PageAtScales, scales: Sequence[float], look: Look, most_pages: float
) -> tuple[Pdf, set[str]]:
    """The PDF, and the characters that no font has."""
    weasyprint = load_weasyprint()
    try:
        with needs_temporary_space(), _watching_for_lost_content() as missing:
            first, later = list(scales), list(scales)
            while True:
                document = _typesetter(tuple(look.templates.values())).lay_out(html_at(first[0], later[0]))
                overflows = any(PAGE_ONE_END in one.anchors for one in document.pages[1:])
                if overflows and first[1:]:
                    first.pop(0)
                elif len(document.pages) > most_pages and later[1:]:
                    later.pop(0)
                else:
                    break
            return Pdf(bytes(document.write_pdf(pdf_variant="pdf/ua-1")), first[0]), missing
    except weasyprint.urls.FatalURLFetchingError as error:
        raise SpecError(
            Message(
                "{cause}: a report may load nothing from outside. Embed it as a data: URL.",
                cause=str(error)[:200],
            ),
            ("output",),
        ) from None


@cache
def load_weasyprint() -> Any:
    if sys.platform == "darwin":
        os.environ.setdefault("DYLD_FALLBACK_LIBRARY_PATH", _MACOS_LIBRARIES)
    try:
        # Without Pango, the import prints a long notice before it fails.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError:
        raise MachineError(_PANGO_HINT) from None
    return weasyprint


class _Typesetter:
    """What the pages made from one set of templates share: their fonts and their parsed style sheets."""

    def __init__(self, templates: tuple[str, ...]) -> None:
        self._weasyprint, self._has_only_ours = load_weasyprint(), not templates
        self._fonts = self._weasyprint.text.fonts.FontConfiguration()
        self._parsed = lru_cache(maxsize=8)(
            partial(self._weasyprint.CSS, font_config=self._fonts, url_fetcher=_fetcher())
        )
        self._parsed(string=_PICTURES_FACE)

    def lay_out(self, html: str) -> Any:
        sheets = []
        # A sheet given apart ranks below any other in the page, which only a user's template can add.
        if self._has_only_ours and (style := _STYLE.search(html)):
            sheets, html = [self._parsed(string=style[1])], html.replace(style[1], _PICTURES_SIZE, 1)
        page = self._weasyprint.HTML(
            string=_SIGN_BEFORE_MONEY.sub("\\1\u2060", html), url_fetcher=_fetcher(), base_url="unavailable:/"
        )
        return page.render(font_config=self._fonts, stylesheets=sheets, pdf_variant="pdf/ua-1")


# Each new set of fonts leaks memory, but one that a template added to must not serve another.
_typesetter = lru_cache(maxsize=1)(_Typesetter)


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
def _watching_for_lost_content() -> Iterator[set[str]]:
    """WeasyPrint only logs its losses. Raise for an image, and collect the characters with no glyph."""
    faults: list[logging.LogRecord] = []
    missing: set[str] = set()

    def note(record: logging.LogRecord) -> bool:
        if record.levelno >= logging.ERROR:
            faults.append(record)
        elif "notdef" in str(record.msg):
            missing.update(chr(int(code, 16)) for code in re.findall(r"U\+(\w+)", record.getMessage()))
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield missing
    finally:
        logger.removeFilter(note)
    if faults:
        raise SpecError(
            Message(
                "The PDF would lose content: {cause}. Check the logo and templates.",
                cause=faults[0].getMessage()[:200],
            ),
            ("output",),
        )
