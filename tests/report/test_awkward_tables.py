"""Simulated twins of real tables on which a report once crashed or gave an absurd figure."""

import re
from datetime import date

import numpy as np
import polars as pl
import pytest

import reportgen

RANK = {"response": "y", "predictors": ["x", "z"], "study": {"goal": "rank"}}


def texts(report, code):
    return [finding.text for finding in report.findings if finding.code == code]


def test_a_ranking_names_the_season_that_would_take_the_lead():
    rng, months = np.random.default_rng(0), np.arange(72)
    x, z, noise = rng.normal(size=(3, len(months)))
    dates = [date(2020 + month // 12, month % 12 + 1, 1) for month in months]
    data = pl.DataFrame({"day": dates, "x": x, "z": z, "y": x + 4 * np.sin(months * np.pi / 6) + noise})
    (text,) = texts(reportgen.build(RANK, data), "seasonality")
    assert "month of the year" in text


@pytest.mark.parametrize("language", ["en", "it"])
@pytest.mark.parametrize(("noise", "is_quoted"), [(5, False), (300, True)])
def test_no_count_is_quoted_for_rows_unlike_any_seen(noise, is_quoted, language, tmp_path):
    rng = np.random.default_rng(0)
    z = rng.uniform(0, 1000, 400)
    x = z + rng.normal(0, noise, len(z))
    data = pl.DataFrame({"x": x, "z": z, "y": rng.poisson(10 * np.exp(0.2 * (x - z) / noise))})
    spec = {"response": "y", "predictors": ["x", "z"], "model": {"family": "count"}, "language": language}
    report = reportgen.build(spec, data)
    report.save(tmp_path / "report.html")
    assert (report.verdict != "unreliable") == any(map(str.isdigit, report.headline)) == is_quoted


def test_a_column_that_spans_many_powers_of_ten_gets_a_report_and_no_spline():
    rng = np.random.default_rng(0)
    data = pl.DataFrame({"x": np.append(10 ** rng.uniform(-30, 5, 198), [1e40, 3e40]), "y": rng.random(200)})
    assert reportgen.build({"response": "y", "predictors": ["x"]}, data).model.r_squared < 0.05
    with pytest.raises(reportgen.InputError, match="too few distinct values"):
        reportgen.build({"response": "y", "predictors": ["spline(x)"]}, data)


def test_the_results_hold_the_shares_that_a_corrected_ranking_quotes():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 300))
    report = reportgen.build(RANK, pl.DataFrame({"x": x, "z": z, "y": 2 * x**2 + z + noise}))
    shares = {entry["variable"]: entry for entry in report.to_dict()["importance"]}
    assert shares["x"]["of_explained"]["estimate"] < 0.5
    assert f"about {shares['x']['corrected']['of_explained']['estimate']:.0%} falls to x" in report.headline


def test_a_chance_too_small_to_measure_is_told_as_under_a_bound():
    x = np.random.default_rng(0).normal(25, 3, 1000)
    report = reportgen.build({"response": "y", "predictors": ["x"]}, pl.DataFrame({"x": x, "y": x > 25}))
    assert re.search(r"against (under|less than) 0\.01%", report.headline)


def test_a_season_that_a_correction_adds_reaches_the_rows_with_gaps():
    rng, months = np.random.default_rng(0), np.arange(120)
    x, noise = rng.normal(size=(2, len(months)))
    wave, dates = (
        np.sin(months * np.pi / 6),
        [date(2010 + month // 12, month % 12 + 1, 1) for month in months],
    )
    data = pl.DataFrame({"day": dates, "x": x + 2 * wave, "y": x + 6 * wave + noise})
    data = data.with_columns(x=pl.when(pl.Series(rng.random(len(months)) > 0.25)).then(pl.col("x")))
    report = reportgen.build({"response": "y", "predictors": ["x"]}, data)
    assert texts(report, "seasonality") and texts(report, "missing_rows")
    assert report.to_dict()["answer"]["source"] == "refit"


def test_the_limits_of_a_sure_auc_do_not_read_the_same():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    data = pl.DataFrame({"x": x, "y": (7 * x > rng.logistic(size=len(x))) * 1})
    headline = reportgen.build(
        {"response": "y", "predictors": ["x"], "study": {"goal": "predict"}}, data
    ).headline
    low, high = re.search(r"likely ([\d.]+)% to ([\d.]+)%", headline).groups()
    assert float(low) < float(high)


@pytest.mark.parametrize("language", ["en", "it"])
def test_no_count_is_quoted_for_a_range_that_only_separated_rows_cover(language, tmp_path):
    rng, is_corn = np.random.default_rng(0), np.arange(300) % 2 == 0
    x = np.where(is_corn, rng.uniform(20, 140, len(is_corn)), rng.uniform(1, 6, len(is_corn)))
    y = rng.poisson(np.exp(0.5 * np.where(is_corn, -99, x)))
    data = pl.DataFrame({"x": x, "crop": np.where(is_corn, "corn", "clover"), "y": y})
    spec = {"response": "y", "predictors": ["x", "crop"], "model": {"family": "count"}, "language": language}
    report = reportgen.build(spec, data)
    report.save(tmp_path / "report.html")
    assert ("separation", "serious") in [(finding.code, finding.severity) for finding in report.findings]
    assert not any(map(str.isdigit, report.headline))


def test_changes_are_no_correction_where_gaps_are_filled_in():
    rng = np.random.default_rng(0)
    x, y = (np.cumsum(rng.normal(1, 1, 60)) for _ in range(2))
    x[[7, 30]] = np.nan
    data = pl.DataFrame({"year": np.arange(1960, 2020), "x": x, "y": y})
    spec = {"response": "y", "predictors": ["x"], "time": "year", "model": {"missing": "impute"}}
    report = reportgen.build(spec, data)
    assert texts(report, "shared_trend") and "change(" not in str(report.to_dict()["suggested_spec"])


def test_a_response_that_is_constant_within_units_is_refused():
    rng, unit = np.random.default_rng(0), np.arange(300) % 17
    data = pl.DataFrame({"unit": unit.astype(str), "x": rng.normal(size=len(unit)), "y": np.sqrt(unit)})
    with pytest.raises(reportgen.InputError, match="'y' follows from 'unit' alone"):
        reportgen.build({"response": "y", "predictors": ["x"], "model": {"within": "unit"}}, data)
