"""The three lengths, the descriptive statistics, and a course's working done again by hand."""

import io
import math
import re
from pathlib import Path

import docx
import numpy as np
import polars as pl
import pytest
from matplotlib.ft2font import FT2Font
from scipy import stats

import reportgen
from reportgen.assets import FONT_FILES
from reportgen.document.appendix.figures import column
from reportgen.language.words import Words
from tests.report.reading import pdf_pages, saved, words_of
from tests.report.scenarios import SCENARIOS, build

COURSE = Path(__file__).parents[1] / "course"
AS_COURSE = {"output": {"length": "course"}}


def blocks(report, section, kind):
    return [block for block in report._renderer.document.sections[section].blocks if block.kind == kind]


def number(text):
    return float(text.replace(",", "").replace("−", "-"))


def by_hand(side):
    """The value of a side of an equation that has only figures; None for a formula."""
    if not re.fullmatch(r"[\d.,−+×/()√² ]+", side):
        return None
    side = re.sub(r"√([\d.]+)", r"√(\1)", side.replace(",", ""))
    return eval(side.translate(str.maketrans({"−": "-", "×": "*", "√": "sqrt", "²": "**2"})), vars(math))


def steps(report):
    lines = (line for block in blocks(report, "working", "equations") for line in block.lines)
    return [
        (name, [value for side in chain.split("=") if (value := by_hand(side.strip())) is not None])
        for name, _, chain in (line.partition(": ") for line in lines)
    ]


def course(name, y, *predictors, **more):
    spec = {"response": y, "predictors": list(predictors)} | AS_COURSE | more
    return reportgen.build(spec, COURSE / f"{name}.csv"), pl.read_csv(COURSE / f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "y", "x"),
    [("cars", "price", "weight"), ("tv", "tv_time", "age"), ("grades_tied", "statistics", "maths")],
)
def test_the_working_of_a_line_has_the_right_figures(name, y, x):
    report, table = course(name, y, x)
    x, y = table[x].to_numpy(), table[y].to_numpy()
    line, found = stats.linregress(x, y), steps(report)
    residuals = y - line.intercept - line.slope * x
    expected = {
        "Mean": [x.mean(), y.mean()],
        "Variance": [x.var(), y.var()],
        "Codeviance": [len(x) * np.cov(x, y, ddof=0)[0, 1]],
        "Correlation": [line.rvalue],
        "Slope": [line.slope],
        "Intercept": [line.intercept],
        "Proportional reduction in error": [line.rvalue**2],
        "Mean error (divisor n)": [residuals.std()],
        "The F statistic": [(line.slope / line.stderr) ** 2],
        "Standard error of the slope": [line.stderr],
        "Spearman’s ρ": [stats.spearmanr(x, y).statistic],
    }
    for step, values in expected.items():
        assert [sides[-1] for title, sides in found if title == step] == pytest.approx(values, rel=1e-5), step
    cells = {
        title: [number(row[i]) for row in grid.rows[:-1]]
        for grid in blocks(report, "working", "table")
        for i, title in enumerate(grid.head)
        if i
    }
    assert cells["e = y − ŷ"] == pytest.approx(residuals, abs=1e-5 * np.abs(residuals).max())
    assert cells["R(x)"] == stats.rankdata(x).tolist()


@pytest.mark.parametrize(
    "name",
    [
        *("plain", "log_both", "peak", "missed_peak", "slopes_by_group", "two_numbers_crossed", "perfect"),
        *(
            "only_a_category",
            "weighted_through_zero",
            "dates_as_predictor",
            "three_rows",
            "two_categories_crossed",
        ),
    ],
)
def test_each_step_follows_from_the_figures_printed(name):
    report = build(name, **AS_COURSE)
    worked = [(title, sides) for title, sides in steps(report) if len(sides) > 1]
    assert len(worked) >= 8
    for title, (first, *others) in worked:
        assert others == pytest.approx([first] * len(others), rel=2e-4, abs=1e-5), title
    assert dict(worked)["Coefficient of determination"][-1] == pytest.approx(report.model.r_squared, rel=1e-5)


@pytest.mark.parametrize("predictor", ["x", "poly(x, 2)"])
def test_a_lines_residuals_stand_beside_the_curves(predictor):
    report, table = course("curve", "y", predictor)
    grid = next(grid for grid in blocks(report, "working", "table") if "e² (curve)" in grid.head)
    expected = [np.polyfit(table["x"], table["y"], degree, full=True)[1][0] for degree in (1, 2)]
    assert [number(cell) for cell in grid.rows[-1][-2:]] == pytest.approx(expected, rel=1e-5)


def test_beta_weights_are_the_slopes_of_standardised_columns():
    columns, _ = SCENARIOS["two_numbers_crossed"](np.random.default_rng(7))
    y, (a, b) = columns.pop("y"), columns.values()
    design = stats.zscore(np.column_stack([a, b, a * b]))
    grids = blocks(build("two_numbers_crossed", **AS_COURSE), "working", "table")
    rows = next(grid for grid in grids if "β × r" in grid.head).rows[:-1]
    assert [number(row[3]) for row in rows] == pytest.approx(
        np.linalg.lstsq(design, stats.zscore(y))[0], abs=1e-5
    )


def test_the_italian_working_has_the_courses_terms_and_needs_no_other_font(tmp_path):
    report = course("cars", "price", "weight", language="it")[0]
    html = saved(report, tmp_path, "html").decode()
    text = words_of(html[html.index('id="working"') : html.index('id="appendix"')]).lower()
    terms = (
        "retta di regressione, codevianza, baricentro, devianza spiegata, coefficiente di alienazione, ranghi"
    )
    assert [term for term in terms.split(", ") if term not in text] == []
    assert set(map(ord, text)) <= FT2Font(FONT_FILES[400]).get_charmap().keys()


def test_only_a_course_lists_rows_and_only_those_of_a_small_table():
    assert "working" not in build("three_rows")._renderer.document.sections
    assert max(len(grid.rows) for grid in blocks(build("plain", **AS_COURSE), "working", "table")) < 10


@pytest.mark.parametrize(
    ("name", "language"), [("gaps", "en"), ("many_predictors", "it"), ("long_names", "it")]
)
def test_a_brief_report_has_two_pages(name, language, tmp_path):
    pages = pdf_pages(
        saved(
            build(name, language, output={"length": "brief"}, commentary="Much to say. " * 200),
            tmp_path,
            "pdf",
        )
    )
    assert len(pages) == 2
    assert re.search("(Descriptive|descrittive).*Coefficient.*(Used|[uU]sate)", pages[1])


def test_the_appendix_of_a_simple_analysis_takes_two_pages_at_most(tmp_path):
    only = '{% extends "reportgen/report.html.j2" %}'
    only += "{% block style %}#appendix { break-before: page }{% endblock %}"
    (tmp_path / "report.html.j2").write_text(only)
    pages = pdf_pages(saved(build("plain", "it", output={"templates": str(tmp_path)}), tmp_path, "pdf"))
    assert "Appendice" in pages[-2] and "Glossario" in pages[-1]


def test_descriptives_and_the_equation_use_the_rows_and_labels():
    report = build("peak", variables={"x": {"label": "dose"}})
    x = SCENARIOS["peak"](np.random.default_rng(7))[0]["x"]
    expected = {
        "mean": x.mean(),
        "sd": x.std(ddof=1),
        "variance": x.var(ddof=1),
        "min": x.min(),
        "max": x.max(),
    }
    assert report.to_dict()["descriptives"][1] == pytest.approx({"variable": "x"} | expected)
    name, *figures = blocks(report, "appendix", "table")[0].rows[1]
    assert name == "Dose" and list(map(number, figures)) == pytest.approx(list(expected.values()), rel=5e-3)
    assert re.fullmatch(r"y = .*×\sdose .*×\sdose²", blocks(report, "appendix", "code")[0].text)


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1234.567, -0.0456, 0, None], ["1,234.567", "−0.046", "0.000", ""]),
        ([3, 10.5, 1e-15], ["3.0", "10.5", "0.0"]),
        ([2e21, 3e-9, math.nan], ["2.000e21", "3.000e−9", "–"]),
    ],
)
def test_a_column_has_one_format(values, texts):
    assert column(Words("en"), values) == texts


def test_the_word_file_has_the_working_and_marks_a_failed_assumption(tmp_path):
    word = docx.Document(io.BytesIO(saved(build("fan", **AS_COURSE), tmp_path, "docx")))
    assert any(
        "Slope: b" in paragraph.text and "\nIntercept: a" in paragraph.text for paragraph in word.paragraphs
    )
    assumptions = next(table for table in word.tables if table.cell(0, 0).text == "Assumption")
    runs = [cell.paragraphs[0].runs[0] for cell in assumptions.columns[1].cells[1:]]
    assert {bool(run.bold) for run in runs if run.text.startswith(("Fails", "Doubtful"))} == {True}
    assert not any(run.bold for run in runs if run.text == "Holds")


def test_a_brief_report_has_every_prediction(tmp_path):
    cases = [{"x": x} for x in (2.25, 3.25, 4.25, 5.25, 6.25, 7.25)]
    html = saved(build("plain", output={"length": "brief"}, predict=cases), tmp_path, "html").decode()
    assert all(f"x {case['x']}" in words_of(html) for case in cases)
