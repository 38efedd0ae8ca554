"""The files that list a batch."""

from collections.abc import Collection
from datetime import datetime
from pathlib import PurePath

from reportgen.document.index import Index
from reportgen.output.fingerprints import NO_ANALYSIS, with_fingerprint
from reportgen.output.formats import INDEX_MARKDOWN, INDEX_PAGE
from reportgen.output.look import Look
from reportgen.output.pages.html import render_page
from reportgen.output.text.junit import index_junit
from reportgen.output.text.markdown import index_markdown
from reportgen.spec.schema import Format


def index_files(
    index: Index, look: Look, formats: Collection[Format], name: str, date: datetime
) -> dict[str, bytes]:
    pictures = [index.picture] if index.picture else []
    files = {
        INDEX_PAGE: render_page(
            "index.html.j2", look, pictures, index=index, language=index.language
        ).encode()
    }
    if "md" in formats:
        files[INDEX_MARKDOWN] = index_markdown(index).encode()
    if "junit" in formats:
        files["junit.xml"] = index_junit(index, name, date)
    return {
        name: with_fingerprint(content, PurePath(name).suffix, NO_ANALYSIS) for name, content in files.items()
    }
