import io
import re

import pytest
from pypdf import PdfReader

from reportgen.output.charts.svg import SvgCanvas
from reportgen.output.charts.theme import Style
from reportgen.output.look import load_look
from reportgen.output.pages.pdf import to_pdf
from reportgen.spec.schema import Output
from tests.report.reading import saved
from tests.report.scenarios import build


def test_a_template_that_changes_nothing_gives_the_same_pages(tmp_path):
    def pages(**output):
        pdf = PdfReader(io.BytesIO(saved(build("plain", output=output), tmp_path, "pdf")))
        return [page.get_contents().get_data() for page in pdf.pages[:2]]

    (tmp_path / "report.html.j2").write_text('{% extends "reportgen/report.html.j2" %}')
    assert pages() == pages(templates=str(tmp_path))


def test_joined_labels_stand_where_the_renderer_would_set_each(tmp_path):
    def letters(svg):
        pdf = to_pdf(
            lambda *_: f"<html lang=en><title>Labels</title>{svg}",
            [1.0],
            load_look(Output(), tmp_path),
            frozenset(),
            1,
        )
        content = PdfReader(io.BytesIO(pdf.content)).pages[0].get_contents().get_data().decode()
        return [float(x) for x in re.findall(r"(\S+) \S+ Tm", content)]

    canvas = SvgCanvas(200, 50)
    canvas.text(10, 30, ["Wide  <i> & narrow"], "#000")
    canvas.text(20, 10, ["+$5", "−€7"], "#000")
    joined = canvas.content(for_print=True)
    assert joined.count("<text") == 1
    assert letters(joined) == pytest.approx(letters(canvas.content()), abs=0.02)


def test_a_line_loses_only_the_points_that_do_not_bend_it():
    canvas = SvgCanvas(100, 100)
    canvas.line(range(41), [abs(x - 20) for x in range(41)], Style("#000"), 1)
    assert set(re.findall(r"[ML]([\d. ]+)", canvas.content())) == {
        "0.00 80.00",
        "20.00 100.00",
        "40.00 80.00",
    }
