"""The files that list a batch."""

from collections.abc import Collection
from datetime import datetime

from reportgen.document.index import Index
from reportgen.render.html import render_page
from reportgen.render.junit import index_junit
from reportgen.render.look import Look
from reportgen.render.markdown import index_markdown
from reportgen.spec.schema import Format

INDEX_PAGE = "index.html"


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
        files["index.md"] = index_markdown(index).encode()
    if "junit" in formats:
        files["junit.xml"] = index_junit(index, name, date)
    return files
