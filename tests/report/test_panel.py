"""The panel for trying values, against `predict`, in a real browser."""

import re

import numpy as np
import polars as pl
import pytest

import reportgen
from tests.report.reading import opened, pdf_pages, saved
from tests.report.scenarios import build

FIGURES = {
    "estimate": "estimate",
    "mean-low": "ci_low",
    "mean-high": "ci_high",
    "single-low": "pi_low",
    "single-high": "pi_high",
}
NASTY = '</script><img src=x onerror="alert(1)">'
CASES = [
    {"x": 4.5, "z": 5, "g": "a", "w": 2},
    {"x": 10.5, "z": 1, "g": NASTY, "w": 0.5},  # each value occurs, but not together
    {"x": 14, "z": 13, "g": "c", "w": 1},
    {"x": 0.3, "z": 1.5, "g": "c", "w": 9},
]


def table():
    rng = np.random.default_rng(11)
    x, g, w, noise = (
        rng.uniform(1, 11, 150),
        rng.integers(3, size=150),
        rng.uniform(0.5, 4, 150),
        rng.normal(size=150),
    )
    z = x + rng.normal(size=150)
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "g": np.array(["a", NASTY, "c"])[g],
            "w": w,
            "line": 3 + 2 * x + 2 * noise,
            "growth": np.exp(1 + 0.7 * np.log(x) + 0.2 * noise),
            "square": (2 + np.sqrt(x) + 0.3 * noise) ** 2,
            "arch": 60 - (x - 6) ** 2 + 2 * noise,
            "fans": 30 + (1 + g) * x + 2 * noise,
            "weighed": 30 + 2 * x + 3 * noise / np.sqrt(w),
            "uneven": 60 + 2 * x + x * noise,
            "happened": (x - 6 + 4 * noise > 0).astype(int),
            "events": np.round(np.exp(0.2 * x + 0.5 * noise)),
        }
    )


def enter(page, values):
    for field, value in zip(page.locator("#panel :is(input, select)").all(), values, strict=True):
        field.select_option(label=value) if field.locator("option").count() else field.fill(str(value))


def shown(page):
    return {
        key: float(value) if (value := page.get_attribute(f"#panel-{name}", "value")) else None
        for name, key in FIGURES.items()
    }


@pytest.mark.parametrize(
    ("response", "predictors", "inputs", "more"),
    [
        ("line", ["x"], "x", {}),
        ("line", ["x", "z"], "xz", {"model": {"standard_errors": "hc3", "confidence": 0.8}}),
        ("line", ["x"], "x", {"variables": {"line": {"plausible": [0, 28]}}}),
        ("log(growth)", ["log(x)", "g"], "xg", {}),
        ("arch", ["poly(x, 3)"], "x", {}),
        ("arch", ["spline(x)", "g"], "xg", {}),
        ("sqrt(square)", ["sqrt(x)"], "x", {}),
        ("fans", ["x * g", "z"], "xgz", {}),
        ("weighed", ["x", "z"], "xzw", {"model": {"weights": "w"}}),
        ("fans", ["g * x"], "gx", {"model": {"intercept": False}}),
        ("uneven", ["x", "g"], "xg", {}),
    ],
)
def test_the_panels_numbers_are_predicts(browser, response, predictors, inputs, more, tmp_path):
    cases = [{name: case[name] for name in inputs} for case in CASES]
    columns = [re.findall(r"\w+", response)[-1], *inputs]
    spec = {"response": response, "predictors": predictors, "predict": cases} | more
    report = reportgen.build(spec, table().select(columns))
    page = opened(browser, report, tmp_path)
    assert response != "uneven" or report.model.standard_errors == "hc3"
    for case, expected in zip(cases, report.to_dict()["predictions"], strict=True):
        enter(page, case.values())
        for key, figure in shown(page).items():
            assert (
                figure is None if expected[key] is None else figure == pytest.approx(expected[key], rel=1e-6)
            )
        notes = page.inner_text("#panel-notes")
        assert "No prediction" in notes if expected["withheld"] else bool(notes) == expected["extrapolation"]
    assert not page.locator("#panel img").count()
    page.close()


@pytest.mark.parametrize(
    ("response", "model", "per"), [("happened", {}, 100), ("events", {"exposure": "w"}, 1)]
)
def test_the_panel_gives_predicts_chances_and_rates(browser, response, model, per, tmp_path):
    spec = {"response": response, "predictors": ["x"], "model": model, "predict": [{"x": 4.5}]}
    report = reportgen.build(spec, table().select(response, "x", "w"))
    page = opened(browser, report, tmp_path)
    enter(page, [4.5])
    (expected,) = report.to_dict()["predictions"]
    for name, key in list(FIGURES.items())[:3]:
        assert float(page.get_attribute(f"#panel-{name}", "value")) == pytest.approx(
            per * expected[key], rel=1e-6
        )
    assert not page.locator("#panel-single-low").count()
    page.close()


def test_the_panel_speaks_the_reports_language_and_refuses_what_it_cannot_take(browser, tmp_path):
    report = build("log_both", "it", predict=[{"x": 5}])
    page = opened(browser, report, tmp_path)
    enter(page, [5])
    figure = page.inner_text("#panel-estimate")
    assert re.fullmatch(r"[\d.]+(,\d+)?", figure)
    assert float(figure.replace(".", "").replace(",", ".")) == pytest.approx(
        shown(page)["estimate"], rel=0.02
    )
    assert "Per un singolo caso, tra" in page.inner_text("#panel")
    for value in (-1, ""):
        enter(page, [value])
        assert set(shown(page).values()) == {None} and "non ammette" in page.inner_text("#panel-notes")
    assert "Prova con altri" not in " ".join(pdf_pages(saved(report, tmp_path, "pdf")))


def test_a_date_is_entered_as_one(browser, tmp_path):
    name = build("dates_as_predictor").to_dict()["effects"][0]["variable"]
    report = build("dates_as_predictor", predict=[{name: "2023-06-01"}])
    page = opened(browser, report, tmp_path)
    enter(page, ["2023-06-01"])
    assert shown(page)["pi_low"] == pytest.approx(report.to_dict()["predictions"][0]["pi_low"])


def test_the_panel_does_not_grow_with_the_rows_and_is_absent_from_a_model_that_fails():
    def numbers(rows):
        report = reportgen.build(
            {"response": "uneven", "predictors": ["x"]}, table().select("x", "uneven")[:rows]
        )
        return len(re.findall(r"\d+\.\d+", str(report._renderer.document.panel.data)))

    assert max(numbers(100), numbers(150)) < 60
    assert build("one_row_carries_it")._renderer.document.panel is None


def test_a_series_gets_predicts_ranges_and_grouped_rows_get_none_that_could_differ(browser, tmp_path):
    for name, keys in (("autocorrelated", FIGURES.values()), ("panel", ["estimate"])):
        report = build(name, predict=[{"x": 1.5}])
        assert report.model.standard_errors in ("hac", "cluster")
        page, expected = opened(browser, report, tmp_path), report.to_dict()["predictions"][0]
        enter(page, [1.5])
        figures = page.locator("#panel data").evaluate_all("all => all.map(one => Number(one.value))")
        assert figures == pytest.approx([expected[key] for key in keys], rel=1e-6)
