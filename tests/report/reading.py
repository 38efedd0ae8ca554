"""Reading a report as its reader would."""

import io
import re
from html.parser import HTMLParser

from pypdf import PdfReader

BROKEN = re.compile(r"\b(None|nan|inf)\b|[{}]|(?<![\d.,])−0(?![.,\d])|\(\)| [,;.](?= )|[a-z]\.\.")
JARGON = re.compile(r"\bp\s?[<=]|p-value|\bbeta\b|leverage|Cook|heterosced|\de[-−+]?\d", re.IGNORECASE)
CAUSAL = re.compile(r"\b(effect of|drives|increases|leads to|raises|lowers)\b")


class _Text(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.parts, self._skipping = [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self._skipping = tag in ("style", "script", "pre")

    def handle_endtag(self, tag):
        self._skipping = False

    def handle_data(self, data):
        if not self._skipping:
            self.parts.append(data)


def saved(report, folder, suffix):
    path = folder / f"report.{suffix}"
    report.save(path)
    return path.read_bytes()


def words_of(html):
    return " ".join(" ".join(_Text(html).parts).split())


def page_one(html):
    return words_of(html[html.index("<body") : html.index('id="page-one-end"')] + ">")


def pdf_pages(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(pdf)).pages]


def warned(report):
    """The severity of each finding that is more than a note, by its code, the most important first."""
    return {finding.code: finding.severity for finding in report.findings if finding.severity != "note"}


def opened(browser, report, folder, width=375, **options):
    report.save(folder / "report.html")
    page = browser.new_page(viewport={"width": width, "height": 700}, **options)
    page.goto((folder / "report.html").as_uri())
    return page
