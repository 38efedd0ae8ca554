"""`standard_errors: auto`, and the ranges for single cases."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from benchmarks.calibration import scenarios
from benchmarks.calibration.measure import runs
from reportgen.inference.residuals.periods import (
    autoregressive_covariance,
    measure_persistence,
    prewhiten,
    scan_periods,
)
from reportgen.models import least_squares
from tests.checks.studies import carried_over, coefficient, estimated, line, panel, results
from tests.model.designs import cr2


def fan(n=2000):
    table, rng = line(n)
    return table.assign(y=200 + table.x * (2 + rng.normal(size=n)))


def series(n=300, rows_each=1):
    table, rng = line(n * rows_each)
    shocks = np.repeat(carried_over(rng, n, 0.8), rows_each)
    return table.assign(y=table.y + shocks, t=np.repeat(np.arange(n), rows_each))


def test_it_stays_classical_on_clean_data():
    table, _ = line()
    model = results(table)["model"]
    assert model["standard_errors"] == "classical"
    assert coefficient(model)["std_error"] == pytest.approx(smf.ols("y ~ x", table).fit().bse["x"])


def test_a_fan_gets_hc3():
    model = results(fan())["model"]
    assert model["standard_errors"] == "hc3"
    assert coefficient(model)["std_error"] == pytest.approx(
        smf.ols("y ~ x", fan()).fit(cov_type="HC3").bse["x"]
    )


@pytest.mark.parametrize(
    ("column", "spec"),
    [("store", {}), ("k", {}), ("who", {"rows": {"label": "who"}}), ("who", {"model": {"cluster": "who"}})],
)
@pytest.mark.parametrize("as_numbers", [False, True])
def test_repeated_units_are_clustered(column, spec, as_numbers):
    table = panel(30)
    codes = table.pop("store").factorize()[0]
    model = results(table.assign(**{column: codes if as_numbers else [f"u{c}" for c in codes]}), **spec)[
        "model"
    ]
    fit = smf.ols("y ~ x", table).fit(cov_type="cluster", cov_kwds={"groups": codes})
    expected = fit.bse["x"] if "model" in spec else cr2(fit.model.exog, table.y, codes, [0, 1])[0]
    assert (model["standard_errors"], coefficient(model)["std_error"]) == ("cluster", pytest.approx(expected))


def test_a_key_that_never_repeats_is_no_unit():
    table, _ = line()
    assert estimated(table.assign(id=np.arange(len(table)))).dependence.units is None


def test_carried_over_errors_get_hac_whether_or_not_the_time_is_named():
    named, found = (results(series(), **spec)["model"] for spec in ({"time": "t"}, {}))
    assert named["standard_errors"] == "hac" and found == named


def test_prewhitened_errors_approach_the_truth_in_a_long_series():
    n = 20_000
    table, rng = line(n)
    x = carried_over(rng, n, 0.8)
    table = table.assign(x=x, y=x + carried_over(rng, n, 0.8), t=np.arange(n))
    truth = np.sqrt((1 + 0.64) / (1 - 0.64) / n)
    assert coefficient(results(table, time="t")["model"])["std_error"] == pytest.approx(truth, rel=0.06)


@pytest.mark.parametrize("rows_each", [1, 7])
def test_blocks_change_nothing(rows_each, monkeypatch):
    table = series(rows_each=rows_each).assign(store=lambda t: np.arange(len(t)) % 7)

    def figures():
        found = estimated(table, time="t")
        return [found.coefficients[1].estimate.std_error, found.dependence.serial.lag_one, found.inference.df]

    whole = figures()
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", 50)
    assert figures() == pytest.approx(whole)


def test_the_autoregressive_covariance_is_that_of_the_full_matrix(monkeypatch):
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", 50)
    fit = estimated(series(80), time="t").working
    found, errors = measure_persistence(fit, "t"), fit.rows.residuals
    rho, lags = found.unbiased, np.abs(np.subtract.outer(np.arange(80), np.arange(80)))
    shocks = np.sum(np.convolve(errors, [1, -rho]) ** 2) / fit.df_residual
    expected = fit.rows.basis.T @ rho**lags @ fit.rows.basis * shocks / (1 - rho**2)
    assert autoregressive_covariance(fit, "t", found) == pytest.approx(expected)


def with_gaps(table):
    return table[(table.t % 10 < 7) & (table.t % 23 > 0)]


def test_rows_across_a_gap_are_as_far_apart_as_their_times(monkeypatch):
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", 50)
    table = with_gaps(series(120))
    found = estimated(table, time="t", model={"standard_errors": "hac", "lags": 3})
    apart, ols = np.abs(np.subtract.outer(*[table.t.to_numpy()] * 2)), smf.ols("y ~ x", table).fit()
    scores = np.linalg.pinv(ols.model.exog)[1] * ols.resid.to_numpy()
    variance = scores @ np.maximum(1 - apart / 4, 0) @ scores * ols.nobs / ols.df_resid
    assert found.coefficients[1].estimate.std_error == pytest.approx(np.sqrt(variance))

    persistence, basis = measure_persistence(found.working, "t"), found.working.rows.basis
    modelled = autoregressive_covariance(found.working, "t", persistence)
    expected = basis.T @ persistence.unbiased**apart @ basis
    assert modelled / modelled[0, 0] == pytest.approx(expected / expected[0, 0])


def test_prewhitening_keeps_the_total_of_the_scores():
    fitted = estimated(with_gaps(series(rows_each=3)), time="t").working
    scores = np.concatenate(list(prewhiten(scan_periods(fitted, "t"), 0.7, fitted.k, 3)))
    assert scores.sum(axis=0) == pytest.approx([0, 0], abs=1e-9)
    assert scores.std() > 0.01


def half_widths(table, at, **spec):
    predictions = results(table, predict=at, **spec)["predictions"]
    return [(one["pi_high"] - one["pi_low"]) / 2 for one in predictions]


@pytest.mark.parametrize("n", [2000, 50_000])
def test_a_single_cases_range_follows_a_fan(n):
    assert half_widths(fan(n), [{"x": 2}, {"x": 9}]) == pytest.approx([1.96 * 2, 1.96 * 9], rel=0.12)


@pytest.mark.parametrize("intercept", [True, False])
def test_a_single_cases_range_follows_its_group(intercept):
    table, rng = line(3000)
    table["g"] = np.resize([*"abc"], 3000)
    table["y"] = 200 + table.x + rng.normal(size=3000) * table.g.map({"a": 2, "b": 1, "c": 6})
    at = [{"x": 5, "g": level} for level in "abc"]
    found = half_widths(table, at, predictors=["x", "g"], model={"intercept": intercept})
    assert found == pytest.approx([1.96 * 2, 1.96, 1.96 * 6], rel=0.08)


def test_classical_errors_keep_the_textbook_range():
    frame = smf.ols("y ~ x", fan()).fit().get_prediction(pd.DataFrame({"x": [2, 9]})).summary_frame()
    found = half_widths(fan(), [{"x": 2}, {"x": 9}], model={"standard_errors": "classical"})
    assert found == pytest.approx(((frame.obs_ci_upper - frame.obs_ci_lower) / 2).tolist())


@pytest.mark.parametrize(
    "name", ["fan, skewed predictor", "autocorrelated, ρ 0.8, 100 rows", "panel of 30 units"]
)
def test_ranges_hold_the_true_slope(name):
    assert np.mean([run.holds_the_slope() for run in runs(name, scenarios.COVERAGE[name], 200, 7)]) >= 0.89


def limits(table, at, **spec):
    found = results(table, predict=[{"x": at}], **spec)["predictions"][0]
    return found["pi_low"], found["pi_high"]


def test_a_single_cases_range_follows_skewed_errors():
    table, rng = line(8000)
    table["y"] = 200 + table.x + rng.exponential(size=8000)
    assert limits(table, 5) == pytest.approx(205 - np.log([0.975, 0.025]), abs=0.15)


@pytest.mark.parametrize(
    ("top", "variable", "expected"),
    [(1, {}, (0, 1)), (100, {}, (0, 100)), (9, {"plausible": [0, 9]}, (0, 9))],
)
def test_a_single_cases_range_stops_at_the_responses_bounds(top, variable, expected):
    table, rng = line(200)
    table["y"] = top * np.clip(table.x / 11 + rng.normal(0, 0.2, 200), 0, 1)
    spec = {"variables": {"y": variable}}
    assert (limits(table, 1.5, **spec)[0], limits(table, 9.5, **spec)[1]) == expected
    assert limits(table, 1.5, model={"standard_errors": "classical"})[0] < 0


def test_a_few_rows_above_zero_prove_no_floor():
    table, rng = line(20)
    assert limits(table.assign(y=rng.exponential(size=20)), 5)[0] < 0


def test_hc3_from_few_rows_is_never_narrower_than_classical():
    table = fan(300).assign(g=np.where(np.arange(300) < 5, "b", "a"))
    table.loc[:4, "y"] = 200 + 2 * table.x[:5]
    model = results(table, predictors=["x", "g"])["model"]
    assert model["standard_errors"] == "hc3"
    assert coefficient(model, "g[b]")["std_error"] == pytest.approx(
        smf.ols("y ~ x + g", table).fit().bse["g[T.b]"]
    )
