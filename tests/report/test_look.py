import io
import re
from pathlib import Path

import polars as pl
import pytest
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.assets import TEMPLATES
from reportgen.document.chart import Axis, Chart
from reportgen.language.words import Words
from reportgen.output.charts.lettering import shaped_outline
from reportgen.output.charts.paint import paint_svg
from tests.report.reading import page_one, pdf_pages, saved, words_of
from tests.report.scenarios import build

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*/spec.yaml"))
EXTEND = '{% extends "reportgen/report.html.j2" %}'


def with_template(folder, text, name="report.html.j2", **more):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return build("plain", output={"templates": str(folder)}, **more)


@pytest.mark.parametrize(
    "spec",
    [spec for spec in EXAMPLES if not re.search("(?m)^(each|questions):", spec.read_text("utf-8"))],
    ids=lambda p: p.parent.name,
)
def test_every_example_builds_with_page_one_on_one_page(spec, tmp_path):
    first, second, *_ = pdf_pages(saved(reportgen.build(spec), tmp_path, "pdf"))
    assert re.search("Does it show a cause|causa-effetto", first)
    openings = "What the (model says|checks found)|Che cosa dice il modello|Before and after the start"
    openings += "|The full ranking"
    assert re.search(openings, second, re.IGNORECASE)


def test_an_overfull_page_one_is_set_smaller(tmp_path):
    pdf = saved(build("long_names", "it", output={"paper": "Letter"}), tmp_path, "pdf")
    assert "causa-effetto" in pdf_pages(pdf)[0]
    assert [float(side) for side in PdfReader(io.BytesIO(pdf)).pages[0].mediabox[2:]] == [612, 792]


def test_the_pdf_has_a_title_a_language_bookmarks_and_tags(tmp_path):
    pdf = PdfReader(io.BytesIO(saved(build("plain", "it", title="Vendite"), tmp_path, "pdf")))
    catalog = pdf.trailer["/Root"]
    assert (pdf.metadata.title, catalog["/Lang"], pdf.outline[0].title) == ("Vendite", "it", "Vendite")
    assert "/StructTreeRoot" in catalog
    assert len(pdf.pages) <= 5


def test_users_text_stays_text(tmp_path):
    nasty = '<script>a()</script> $x$ {{ 7*7 }} {y} %(z)s & "q" id="k"'
    table = pl.DataFrame(
        {nasty: range(30), "g": ["_a $$", "<b>"] * 15, "y": [i + i * i % 7 for i in range(30)]}
    )
    report = reportgen.build({"title": nasty, "response": "y", "predictors": [nasty, "g"]}, data=table)
    html = saved(report, tmp_path, "html").decode()
    assert "<script>a" not in html and "<b>" not in html
    assert page_one(html).count(nasty) >= 4  # the title, the headline, the picture's title and its axis
    assert "_a $$" in page_one(html)
    assert "<script>a()</script>" in pdf_pages(saved(report, tmp_path, "pdf"))[0]


def test_a_logo_is_embedded_and_a_pale_colour_darkened(tmp_path):
    Image.new("RGB", (90, 30), "navy").save(tmp_path / "logo.png")
    report = build("plain", output={"logo": str(tmp_path / "logo.png"), "colour": "#ff0"})
    html = saved(report, tmp_path, "html").decode()
    assert "data:image/png;base64" in html
    assert re.search(r"\.masthead { color: #([67]\w)\1(00)", html)
    assert len(PdfReader(io.BytesIO(saved(report, tmp_path, "pdf"))).pages[0].images) == 1


def test_a_damaged_logo_is_refused(tmp_path):
    (tmp_path / "logo.png").write_text("not a picture")
    with pytest.raises(reportgen.ReportgenError, match="logo"):
        saved(build("plain", output={"logo": str(tmp_path / "logo.png")}), tmp_path, "html")


def test_a_template_changes_one_block_and_keeps_the_rest(tmp_path):
    blocks = "{% block cause %}{% endblock %}"
    blocks += "{% block closing %}<p>n={{ results.data.rows_used }}</p>{% endblock %}"
    text = words_of(saved(with_template(tmp_path, EXTEND + blocks), tmp_path, "html").decode())
    assert text.endswith("n=120")
    assert "Appendix" in text and "Cause and effect" not in text


@pytest.mark.parametrize(
    "expression",
    [
        "{{ document.__class__.__init__.__globals__ }}",
        "{{ document.summary.picture.chart.layers[0].x.tofile('written') }}",
        "{% include '../pyproject.toml' %}",
        "{{ no_such_name }}",
    ],
)
def test_a_template_cannot_leave_its_sandbox(expression, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(reportgen.ReportgenError, match=r"report\.html\.j2, line 2"):
        saved(with_template(tmp_path, f"<p>\n{expression}"), tmp_path, "html")


def test_the_pdf_renderer_loads_no_file(tmp_path):
    Image.new("RGB", (9, 9)).save(tmp_path / "private.png")
    block = f'{{% block closing %}}<img alt="x" src="{(tmp_path / "private.png").as_uri()}">{{% endblock %}}'
    with pytest.raises(reportgen.ReportgenError, match="nothing from outside"):
        saved(with_template(tmp_path, EXTEND + block), tmp_path, "pdf")


def test_a_third_language_is_a_catalogue_and_no_code(tmp_path):
    for catalogue in (TEMPLATES / "locales/en").rglob("*.po"):
        text = (
            catalogue.read_text("utf-8")
            .replace("Language: en", "Language: de")
            .replace("about {size} higher", "etwa {size} höher")
        )
        (tmp_path / "locales/de").mkdir(parents=True, exist_ok=True)
        (tmp_path / "locales/de" / catalogue.name).write_text(text, "utf-8")
    report = build("plain", "de", output={"templates": str(tmp_path)})
    assert re.search(r"y is etwa 2,0\d höher", report.headline)


def test_a_sentence_that_a_users_language_lacks_is_told_in_english(tmp_path):
    with_template(tmp_path, 'msgid "verdict.usable"\nmsgstr "Brauchbar"\n', "locales/de/mine.po")
    words = Words("de", tmp_path)
    assert (words("verdict.usable"), words("verdict.caution")) == ("Brauchbar", "Use with care")


@pytest.mark.parametrize("suffix", ["html", "docx"])
def test_a_users_matplotlib_settings_do_not_reach_a_report(suffix, tmp_path, monkeypatch):
    import matplotlib as mpl

    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    plain = saved(build("plain", output={"length": "brief"}), tmp_path, suffix)
    with mpl.rc_context({"font.size": 30, "savefig.bbox": "tight", "text.usetex": True, "lines.marker": "x"}):
        assert saved(build("plain", output={"length": "brief"}), tmp_path, suffix) == plain


def test_a_fuzzy_catalogue_entry_is_ignored(tmp_path):
    entries = '#, fuzzy\nmsgid "verdict.usable"\nmsgstr "Guessed"\n\nmsgid "rows"\nmsgstr "cases"\n'
    with_template(tmp_path, entries, "locales/en/mine.po")
    words = Words("en", tmp_path)
    assert (words("verdict.usable"), words("rows")) == (Words("en")("verdict.usable"), "cases")


def test_right_to_left_text_in_a_picture_is_joined_and_starts_on_the_right():
    def tallest(text):
        outline = shaped_outline(text)
        return outline.vertices[outline.vertices[:, 1].argmax(), 0] / outline.get_extents().x1

    alef, seen = "\u0627", "\u0633"  # a tall letter, and a low one
    assert tallest(alef + 3 * seen) > 0.8
    assert shaped_outline(3 * seen).get_extents().x1 < 2.7 * shaped_outline(seen).get_extents().x1
    chart = Chart(Axis(alef + seen, 0, 1, ()), Axis("plain", 0, 1, ()), ())
    assert re.findall(">([^<> ]+)</text>", paint_svg(chart, "#000000").content()) == ["plain"]
