"""Page one answers the question that was asked, with no more and no less doubt than the data leave."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import reportgen
from reportgen.data.column_names import are_sibling_outcomes
from tests.report.reading import page_one, saved, warned, words_of


def build(columns, predictors=("x",), response="y", **keys):
    spec = {"response": response, "predictors": list(predictors)} | keys
    return reportgen.build(spec, data=pd.DataFrame(columns))


def html_of(report, folder):
    return saved(report, folder, "html").decode()


@pytest.mark.parametrize("size", ["exposure", "trials"])
def test_rows_with_nothing_observed_are_set_aside_and_counted(size, tmp_path):
    rng = np.random.default_rng(0)
    x, n = rng.normal(size=60), np.append(np.zeros(4, int), rng.integers(20, 60, 56))
    y = rng.binomial(n, expit(x / 2 - 2))
    report = build({"x": x, "y": y, "n": n}, model={size: "n"})
    without = build({"x": x[4:], "y": y[4:], "n": n[4:]}, model={size: "n"})
    (dropped,) = report.to_dict()["data"]["dropped"]
    assert (dropped["reason"], dropped["count"]) == ("no_exposure", 4)
    assert report.to_dict()["model"]["coefficients"] == without.to_dict()["model"]["coefficients"]
    assert "4 more were left out: n is zero there" in page_one(html_of(report, tmp_path))


def two_slopes(second):
    rng = np.random.default_rng(1)
    x, is_second = rng.uniform(0, 10, 300), np.arange(300) % 2 == 1
    y = np.where(is_second, second, 3) * (x - 5) + rng.normal(size=300)
    return {"x": x, "g": np.where(is_second, "South", "North"), "y": y}


def test_slopes_that_differ_only_in_size_still_give_the_direction():
    headline = build(two_slopes(1), ["x", "g"]).headline
    assert re.match(r"y is higher where x is higher, but by how much depends on g\. .* about 2\.0", headline)
    assert "a gap of" in headline


def test_opposite_slopes_and_a_crossing_that_was_asked_for_lead_with_the_gap():
    for report in (build(two_slopes(-1), ["x", "g"]), build(two_slopes(1), ["x * g"])):
        assert report.headline.startswith("The link between x and y depends on g.")


def test_a_gap_between_two_percentages_is_called_relative():
    columns = two_slopes(1)
    report = build(columns | {"y": np.exp(columns["y"] / 10)}, ["x * g"], "log(y)")
    assert re.search(r"a gap of −\S+% in relative terms", report.headline)


def test_a_curve_that_levels_off_has_no_peak():
    rng = np.random.default_rng(3)
    x = rng.choice(6, 600, p=[0.55, 0.05, 0.05, 0.15, 0.1, 0.1])
    y = rng.negative_binomial(1, 1 / (1 + np.array([0.05, 2.5, 6, 5, 6, 5.5])[x]))
    report = build({"x": x, "y": y}, ["spline(x, 5)"], model={"family": "count"})
    assert "highest" not in report.headline
    assert "where x is 5" in report.headline


def test_a_bend_in_another_predictor_is_not_told_as_the_answers(tmp_path):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 300))
    report = build({"x": x, "z": z, "y": 3 * x + z + 0.5 * z**2 + rng.normal(size=300)}, ["x", "z"])
    assert warned(report) == {"curvature": "caution"}
    assert "Before you use the figure for z" in page_one(html_of(report, tmp_path))


def test_a_short_list_of_kinds_that_barely_agree_is_no_cluster():
    rng = np.random.default_rng(2)
    role = rng.integers(9, size=1500)
    x = rng.normal(size=9)[role] + 0.8 * rng.normal(size=1500)
    y = 0.15 * x + 0.15 * rng.normal(size=9)[role] + rng.normal(size=1500)
    results = build({"x": x, "y": y, "role": np.array(list("ABCDEFGHI"))[role]}).to_dict()
    plain = sm.OLS(y, sm.add_constant(x)).fit()
    assert results["model"]["coefficients"][1]["std_error"] == pytest.approx(plain.bse[1], rel=0.1)


def test_slightly_stray_chances_are_a_warning_only_where_single_cases_are_asked_for():
    rng = np.random.default_rng(0)
    x, a, b = rng.integers(2, size=4000), *rng.normal(size=(2, 4000))
    y = rng.random(4000) < expit(-1.5 + x / 2 + a + b + 0.9 * a * b)
    columns, names = {"x": x, "a": a, "b": b, "y": y.astype(int)}, ["x", "a", "b"]
    assert {one.code: one.severity for one in build(columns, names).findings}["poor_calibration"] == "note"
    assert "poor_calibration" in warned(build(columns, names, predict=[{"x": 1, "a": 0, "b": 0}]))


def forecast_of(name, **keys):
    rng = np.random.default_rng(0)
    values = 100 + 10 * np.sin(np.arange(60) * np.pi / 6) + rng.normal(size=60).cumsum()
    columns = {"month": pd.date_range("2020-01-01", periods=60, freq="MS"), name: values}
    return build(columns, ["month"], name, time="month", forecast={"periods": 6}, **keys)


def test_a_forecast_is_summed_only_where_its_name_says_that_it_adds_up(tmp_path):
    assert "in all" in forecast_of("visits").headline
    assert "in all" in forecast_of("n", variables={"n": {"label": "orders"}}).headline
    unknown = forecast_of("count")
    assert "on average" in unknown.headline
    assert "If the periods add up" in page_one(html_of(unknown, tmp_path))
    assert "in all" not in page_one(html_of(forecast_of("price"), tmp_path))


def test_a_forecast_does_not_diagnose_the_line_that_it_does_not_use(tmp_path):
    report = forecast_of("sales")
    text = words_of(html_of(report, tmp_path))
    assert "seasonality" in {finding.code for finding in report.findings}
    assert "The answer does not use this equation" in text
    assert "Month is counted in days since 1 January 1970" in text
    assert not re.search("repeats with the calendar|Sums of squares|seven assumptions|Leverage", text)


def test_only_the_thresholds_of_what_was_found_are_listed(tmp_path):
    text = words_of(html_of(build(two_slopes(1), ["x", "g"]), tmp_path))
    assert "A link that differs between groups: p < 0.003" in text
    assert "Overlapping predictors: VIF" not in text


def test_levels_are_spaced_for_a_reader_and_kept_for_a_program(tmp_path):
    arm = np.arange(90) % 3
    levels = ["Low", "Very_High", "site_12"]
    columns = {"x": np.array(levels)[arm], "y": arm % 2 + np.random.default_rng(0).normal(size=90)}
    report = build(columns, study={"design": "experiment"})
    text = page_one(html_of(report, tmp_path))
    assert all(f"“{name}”: 30 rows" in text for name in ("Low", "Very High", "site_12"))
    assert sorted(one["arm"] for one in report.to_dict()["arms"]["groups"]) == levels


def test_length_of_life_and_a_valuation_are_siblings_of_what_they_measure():
    assert are_sibling_outcomes("assessed_value", "sale price")
    assert not are_sibling_outcomes("price", "assessed_value")
    assert are_sibling_outcomes("lifeFemale", "infantMortality")
    assert not are_sibling_outcomes("lifeFemale", "income")
