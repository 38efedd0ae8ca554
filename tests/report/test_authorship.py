import io

import docx
import pytest
from pypdf import PdfReader

import reportgen
from tests.report.reading import page_one, pdf_pages, saved, words_of
from tests.report.scenarios import build

OWN = {
    "author": "Finance <b>team</b>",
    "source": "Till records.",
    "commentary": "Prices rose\nin May.\n\nThe slope {x} & <i>all</i> that.",
}


def test_the_authors_words_are_in_every_format_and_its_metadata(tmp_path):
    report = build("plain", **OWN)
    html, pdf, word = (saved(report, tmp_path, suffix) for suffix in ("html", "pdf", "docx"))
    word = docx.Document(io.BytesIO(word))
    for text in (
        page_one(html.decode()),
        pdf_pages(pdf)[0],
        " ".join(paragraph.text for paragraph in word.paragraphs),
        saved(report, tmp_path, "md").decode().replace("\\", ""),
    ):
        assert "By Finance <b>team</b>. Source: Till records. " in " ".join(text.split())
        assert text.index("Prices rose in May.") < text.index("The slope {x} & <i>all</i> that.")
    assert b"<b>" not in html and b"<i>" not in html
    metadata, properties = PdfReader(io.BytesIO(pdf)).metadata, word.core_properties
    assert metadata.author == properties.author == OWN["author"]
    assert metadata.subject == properties.comments == " ".join(OWN["commentary"].split())
    assert properties.subject == OWN["source"]
    assert b'value="Till records."' in saved(report, tmp_path, "xml")
    assert OWN.items() <= report.to_dict()["run"]["spec"].items()


def test_a_long_commentary_follows_page_one_whole(tmp_path):
    report = build("plain", commentary="Much to say. " * 200 + "The end.")
    html = saved(report, tmp_path, "html").decode()
    assert "Much to say" not in page_one(html) and "It follows" in page_one(html)
    assert "Much to say. The end." in words_of(html)
    assert "The end." in saved(report, tmp_path, "md").decode()
    with pytest.raises(reportgen.ReportgenError, match="5,000"):
        build("plain", commentary="x" * 5001)
