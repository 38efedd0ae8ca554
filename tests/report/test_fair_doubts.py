"""Ranges allow for the dependence that is there, and the words claim only what was done."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import reportgen
from tests.report.reading import page_one, saved, warned


def build(columns, predictors=("x",), **keys):
    spec = {"response": "y", "predictors": list(predictors)} | keys
    return reportgen.build(spec, data=pd.DataFrame(columns))


def errors_of(report):
    return report.to_dict()["model"]["standard_errors"]


def slope_of(report):
    return next(one for one in report.to_dict()["model"]["coefficients"] if one["term"] == "x")


def slow_panel(seed, units=3, periods=40):
    x, y = lfilter([1], [1, -0.85], np.random.default_rng(seed).normal(size=(2, units, periods)))
    country, year = np.repeat(list("ABCD")[:units], periods), np.tile(np.arange(1980, 1980 + periods), units)
    return {"x": x.ravel(), "y": y.ravel(), "country": country, "year": year}


def test_errors_that_run_on_within_a_handful_of_units_widen_the_range():
    reports = [build(slow_panel(seed), time="year", model={"within": ["country"]}) for seed in range(20)]
    assert {errors_of(report) for report in reports} <= {"hac", "cluster"}
    assert sum(slope_of(report)["p_value"] < 0.05 for report in reports) <= 3


def in_groups(name, sizes, pull=1.0):
    rng = np.random.default_rng(2)
    codes = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    shifts = np.resize([0, 1, -1, 1.5, -0.5, 0.8], len(sizes))[codes]
    x = pull * shifts + rng.normal(size=len(codes))
    y = x + np.resize([0, -1, -1, 1.5, 1.5], len(sizes))[codes] + rng.normal(size=len(codes))
    return {"x": x, "y": y, name: [f"k{code}" for code in codes]}


@pytest.mark.parametrize(
    ("name", "sizes", "pull", "is_clustered"),
    [
        ("class", [60] * 6, 1.0, False),
        ("class", [20] * 20, 1.0, True),
        ("school", [60] * 6, 1.0, True),
        ("unit", [900, 40, 30, 20, 10], 0.4, False),
        ("unit", [900, 40, 30, 20, 10], 5.0, True),
    ],
)
def test_a_name_alone_does_not_make_a_few_kinds_into_units(name, sizes, pull, is_clustered):
    assert (errors_of(build(in_groups(name, sizes, pull))) == "cluster") == is_clustered


def test_a_recommendation_made_from_the_response_is_neither_a_unit_nor_a_rival():
    rng = np.random.default_rng(3)
    x = rng.normal(size=900)
    y = x + 0.6 * rng.normal(size=900)
    bands = np.digitize(y + 0.4 * rng.normal(size=900), np.linspace(-1.8, 1.8, 8))
    advice = np.array(list("QWERTYUIO"))[bands]
    report = build({"x": x, "y": y, "Recommended": advice, "final decision": advice})
    assert errors_of(report) != "cluster"
    assert not warned(report)
    assert warned(build({"x": x, "y": y, "track": advice}))


@pytest.mark.parametrize("seed", range(8))
def test_two_rates_differ_by_the_gap_that_is_quoted(seed):
    rng = np.random.default_rng(seed)
    x = np.arange(400) % 2
    headline = build({"x": x, "y": rng.poisson(2.9 + 0.6 * x)}, model={"family": "count"}).headline
    after, before, gap = re.search(r"averages (\S+) .* against (\S+) .* about (\S+),", headline).groups()
    assert float(after) - float(before) == pytest.approx(float(gap), abs=0.0501)


def test_nothing_is_said_to_affect_the_season(tmp_path):
    dates = pd.date_range("2015-01-01", periods=72, freq="MS")
    y = 5 * np.cos(np.arange(72) * np.pi / 6) + np.random.default_rng(0).normal(size=72)
    text = page_one(saved(build({"date": dates, "y": y}, ["season(date)"]), tmp_path, "html").decode())
    assert "cannot change the month" in text
    assert "trial" not in text


@pytest.mark.parametrize("seed", [4, 7, 10])
def test_a_remedy_is_not_said_to_correct_for_a_column_that_it_leaves_out(seed, tmp_path):
    rng, school = np.random.default_rng(seed), np.repeat(np.arange(12), 25)
    intake = rng.normal(size=12)
    means = intake + 0.7 * rng.normal(size=12)
    x, y = (2 * level[school] + rng.normal(size=300) for level in (intake, means))
    report = build({"x": x, "y": y, "budget": means[school] + 0.3 * rng.normal(size=300), "school": school})
    assert warned(report).keys() == {"hidden_variable", "grouped_rows"}
    text = page_one(saved(report, tmp_path, "html").decode())
    assert "alike in budget" in text
    assert "Corrected for" not in text
