import io
from xml.etree import ElementTree

import docx
import pytest
from markdown_it import MarkdownIt
from PIL import Image

from reportgen.errors import MachineError
from reportgen.output.pages import pdf
from tests.runs.support import contents, out, project, reportgen, results, rows

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> &amp; <!-- x",
        "![a](b.png) [c](d) <e@f.invalid>",
        "*a* _b_ `c` ~~d~~ $e$ \\ snake_case | f",
        "# a #",
        "1. a",
        "- a",
        "+ a",
        "---",
        "> a",
    ],
)
def test_a_label_stays_text_in_markdown(text, tmp_path):
    keys = {"title": text, "variables": {"x": {"label": text}, "y": {"label": text}}, "predict": [{"x": 0}]}
    reportgen("run", spec := project(tmp_path, rows(40), formats=["md", "json"], **keys))
    tokens = MARKDOWN.parse((out(spec) / "report.md").read_text("utf-8"))
    spans = [span for token in tokens for span in token.children or ()]
    assert {span.type for span in spans} == {"text", "strong_open", "strong_close"}
    assert spans[0].content == text
    assert results(out(spec))["headline"] in "".join(span.content for span in spans)
    assert not {token.type for token in tokens} & {"html_block", "ordered_list_open", "blockquote_open"}


def test_markdown_is_short_and_says_where_it_came_from(tmp_path):
    reportgen("run", spec := project(tmp_path, rows(40), formats=["md", "json"]))
    text = (out(spec) / "report.md").read_text("utf-8")
    assert len(text) < 2500
    assert results(out(spec))["data"]["sha256"] in text


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    base = tmp_path_factory.mktemp("word")
    Image.new("CMYK", (300, 100)).save(base / "logo.jpg")
    spec = project(
        base,
        rows(40),
        formats=["docx", "json", "junit"],
        title="<b>Q&A</b>\x0b" + " long" * 60,
        language="it",
        variables={"x": {"label": "a\x01<w:br/>"}},
        gates={"signs": {"x": "negative"}},
        output={"colour": "#7a1fa8", "paper": "Letter", "logo": "logo.jpg"},
    )
    assert reportgen("run", spec).returncode == 3
    return out(spec)


def test_word_has_real_headings_tables_and_described_pictures(folder):
    file = docx.Document(io.BytesIO((folder / "report.docx").read_bytes()))
    by_style = {}
    for paragraph in file.paragraphs:
        by_style.setdefault(paragraph.style.name, []).append(paragraph.text)
    assert by_style["Title"][0].startswith("<b>Q&A</b> ")
    (sentence,) = by_style["Headline"]
    assert results(folder)["headline"].replace("\x01", " ").startswith(sentence)
    assert by_style["Panel Unreliable"][0].startswith("Da non inviare")
    assert len(by_style["Heading 1"]) >= 3
    tables = [table for table in file.tables if table.style.name == "Report Table"]
    assert tables and all(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader") for table in tables)
    assert len(file.inline_shapes) >= 4
    assert all(shape._inline.docPr.get("descr") for shape in file.inline_shapes)


def test_word_follows_the_specs_look_and_language(folder):
    file = docx.Document(io.BytesIO((folder / "report.docx").read_bytes()))
    logo = file.inline_shapes[0]
    assert logo.width / logo.height == pytest.approx(3, rel=0.01)
    assert file.sections[0].page_width.inches == pytest.approx(8.5)
    assert str(file.styles["Heading 1"].font.color.rgb) == "7A1FA8"
    assert file.styles.element.xpath("w:docDefaults//w:lang/@w:val") == ["it"]


def test_a_label_stays_text_in_junit(folder):
    assert "a <w:br/>" in ElementTree.parse(folder / "junit.xml").find(".//failure").get("message")


def test_without_pango_the_other_formats_are_written_unless_they_would_outdate_a_pdf(tmp_path, monkeypatch):
    def no_pango():
        raise MachineError("A PDF needs Pango.")

    monkeypatch.setattr(pdf, "load_weasyprint", no_pango)
    spec = project(tmp_path, rows(40), formats=["html", "pdf"], history="history")
    done = reportgen("run", spec, "--jobs", "1")
    assert (done.returncode, done.stderr) == (1, "error: A PDF needs Pango.\n")
    assert list(contents(out(spec))) == ["report.html"]
    (out(spec) / "report.pdf").write_text("an earlier run's")
    before = contents(out(spec))
    spec = project(tmp_path, rows(50), formats=["html", "pdf"])
    assert reportgen("run", spec, "--jobs", "1").returncode == 1
    assert contents(out(spec)) == before
    assert not (tmp_path / "history").exists()
