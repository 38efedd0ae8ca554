import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from tests.checks.studies import (
    COURSE,
    carried_over,
    coefficient,
    evidence,
    finding,
    judged,
    line,
    panel,
    results,
    warnings,
)


def series(rho=0.0, n=200):
    table, rng = line(n)
    return table.assign(t=np.arange(n), y=200 + 2 * table.x + carried_over(rng, n, rho))


def trends(seed=1):
    rng = np.random.default_rng(seed)
    x, y = 100 + np.cumsum(rng.normal(1, 1, (2, 50)), axis=1)
    return pd.DataFrame({"year": np.arange(1970, 2020), "x": x, "y": y})


def test_the_lag_one_correlation_is_that_of_the_residuals():
    table = series(0.7)
    expected = sm.tsa.acf(smf.ols("y ~ x", table).fit().resid, nlags=1)[1]
    assert evidence(judged(table, time="t"), "autocorrelation").lag_one == pytest.approx(expected)
    assert warnings(results(table, time="t")) == ["autocorrelation"]


@pytest.mark.parametrize("name", ["t", "week_no", "year"])
@pytest.mark.parametrize("step", [1, -1])
def test_time_need_not_be_named(name, step):
    table = series(0.7).assign(t=lambda table: table.t + 1800).rename(columns={"t": name})[::step]
    found, named = (judged(table, **spec).findings[0] for spec in ({}, {"time": name}))
    assert (found.evidence.time, found.evidence.lag_one) == (name, pytest.approx(named.evidence.lag_one))
    assert (found.amendment.time, named.amendment.time) == (name, None)


def test_an_unnamed_time_is_followed_within_units():
    table, rng = line(30 * 40)
    errors = np.concatenate([carried_over(rng, 40, 0.8) for _ in range(30)])
    table = table.assign(
        y=200 + table.x + errors, week=np.tile(np.arange(40), 30), store=np.arange(1200) // 40
    )
    found = evidence(judged(table), "autocorrelation")
    assert (found.time, found.unit, found.lag_one) == ("week", "store", pytest.approx(0.78, abs=0.06))


def test_a_break_in_an_unnamed_time_is_dated_but_is_only_a_caution():
    table = series().assign(year=lambda table: table.pop("t") + 1800)
    table.loc[150:, "y"] -= 4 * table.x[150:]
    lead = judged(table[::-1]).findings[0]
    assert (lead.code, lead.severity, lead.evidence.at) == ("structural_break", "caution", 1950)


def test_a_row_number_is_only_the_files_order():
    table = series(0.9).rename(columns={"t": "id"})
    table.loc[130:, "y"] += 9
    found = judged(table)
    assert evidence(found, "autocorrelation").time is None
    assert "structural_break" not in [one.code for one in found.findings]


def test_faint_runs_in_the_files_order_do_not_count():
    assert finding(results(series(0.22, 2000).drop(columns="t")), "autocorrelation") is None


def test_a_file_sorted_by_the_response_is_no_series_and_its_errors_are_not_said_to_hold():
    found = results(line(200, seed=2, slope=0.2)[0].sort_values("y"))
    assert finding(found, "autocorrelation") is None
    assert found["model"]["standard_errors"] == "classical"
    assert "not_checked" in [assumption["status"] for assumption in found["assumptions"]]


def test_mild_carry_over_is_a_note():
    assert finding(results(series(0.28, 2000), time="t"), "autocorrelation")["severity"] == "note"


def test_with_tied_times_errors_are_followed_within_each_unit():
    table, rng = line(30 * 40)
    errors = np.concatenate([carried_over(rng, 40, 0.8) for _ in range(30)])
    table = table.assign(
        y=200 + table.x + errors, t=np.tile(np.arange(40), 30), store=np.repeat(np.arange(30), 40)
    )
    assert evidence(judged(table, time="t"), "autocorrelation").lag_one == pytest.approx(0.78, abs=0.06)


def test_a_units_own_level_is_not_carry_over():
    table = panel(30).assign(t=np.tile(np.arange(10), 30))
    assert finding(results(table, time="t"), "autocorrelation") is None


def test_a_break_leads_and_explains_the_carry_over_that_it_causes():
    table = series()
    table.loc[130:, "y"] += 5
    found, step = results(table, time="t"), evidence(judged(table, time="t"), "structural_break")
    before = smf.ols("y ~ x", table[:130]).fit()
    assert warnings(found) == ["structural_break"]
    assert finding(found, "autocorrelation")["explained_by"] == "structural_break"
    assert (step.at, step.change) == (130, "level")
    assert step.shift == pytest.approx((table.y - before.predict(table))[130:].mean())


def test_a_slope_that_reverses_at_a_date_is_serious():
    table = series()
    table.loc[150:, "y"] -= 4 * table.x[150:]
    lead = results(table, time="t")["findings"][0]
    assert (lead["code"], lead["severity"], lead["consequence"]) == (
        "structural_break",
        "serious",
        "reverses",
    )
    assert coefficient(lead["refit"])["estimate"] == pytest.approx(
        smf.ols("y ~ x", table[150:]).fit().params["x"]
    )


def test_the_break_in_a_long_series_is_dated_exactly():
    table = series(n=5000)
    table.loc[3333:, "y"] += 8
    assert evidence(judged(table, time="t"), "structural_break").at == 3333


def test_the_nile_falls_in_1899():
    table = sm.datasets.nile.load_pandas().data
    judgement = judged(table, response="volume", predictors=["year"], time="year")
    assert judgement.findings[0].evidence.at == 1899


def test_a_short_series_has_a_lower_bar_for_a_break():
    found = results(COURSE / "enrolment.csv", response="maths", predictors=["first_year"], time="year")
    assert warnings(found) == ["structural_break", "few_rows"]


def test_two_trends_are_refitted_on_their_changes():
    table = trends()
    found = results(table, time="year")
    expected = smf.ols("y ~ x", table.diff()).fit().params["x"]
    assert (found["verdict"], warnings(found)) == ("unreliable", ["shared_trend"])
    assert coefficient(found["findings"][0]["refit"])["estimate"] == pytest.approx(expected)


def test_an_obvious_year_is_used_though_the_spec_names_no_time():
    found = results(trends().sample(frac=1, random_state=0))
    assert (found["verdict"], warnings(found)[0]) == ("caution", "shared_trend")


def test_gaps_in_a_series_do_not_pass_for_a_link_between_changes():
    assert warnings(results(trends().drop([*range(8, 16), *range(30, 40)]), time="year"))[0] == "shared_trend"


def test_a_real_link_between_trending_series_stands():
    table = trends()
    table["y"] = 3 * table.x + np.random.default_rng(0).normal(size=50)
    assert warnings(results(table, time="year")) == []


def test_time_itself_shares_no_trend():
    table = trends().assign(age=np.arange(50) + 20)
    for name in ("year", "age"):
        assert finding(results(table, predictors=[name], time="year"), "shared_trend") is None


@pytest.mark.parametrize(("units", "severity"), [(10, "caution"), (40, "note")])
def test_repeated_units_are_a_caution_only_when_few(units, severity):
    grouped = finding(results(panel(units)), "grouped_rows")
    assert (grouped["severity"], grouped["variables"]) == (severity, ["store"])


def test_repeated_units_are_a_caution_under_errors_that_ignore_them():
    assert warnings(results(panel(40), model={"standard_errors": "hc3"})) == ["grouped_rows"]


def test_agreement_is_the_intraclass_correlation_of_the_errors():
    table = panel(60)
    mixed = smf.mixedlm("e ~ 1", table.assign(e=smf.ols("y ~ x", table).fit().resid), groups="store").fit()
    between = mixed.cov_re.iloc[0, 0]
    found = evidence(judged(table), "grouped_rows")
    assert (found.units, found.agreement) == (60, pytest.approx(between / (between + mixed.scale), abs=0.005))


def test_a_whole_number_that_measures_something_names_no_units():
    table, _ = line(300)
    table["dose"] = np.resize(np.arange(15), 300)
    table["y"] += table.dose
    assert finding(results(table), "grouped_rows") is None


def test_one_bad_week_at_the_end_is_not_a_break():
    table, _ = line(90)
    table["week"] = np.arange(90) // 3
    table.loc[87:, "y"] -= 9
    found = results(table, time="week")
    assert warnings(found) == ["unusual_latest"]
    assert finding(found, "structural_break") is None


def test_a_growing_series_is_not_taken_for_a_sorted_file():
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.normal(1, 0.6, 150))
    table = pd.DataFrame({"x": x, "y": 500 + 20 * x + carried_over(rng, 150, 0.7)})
    assert results(table)["model"]["standard_errors"] == "hac"


def test_rows_that_share_a_zero_or_a_gap_are_no_unit():
    table, rng = line(600)
    is_idle = rng.random(600) < 0.3
    table = table.assign(x=table.x + 6 * is_idle, y=table.y + 13.5 * is_idle)
    hours = rng.integers(1, 60, 600).astype(float)
    for blank in (0, np.nan):
        found = results(table.assign(overtime=np.where(is_idle, blank, hours)))
        assert found["model"]["standard_errors"] != "cluster"


def test_a_plain_bend_in_a_trend_is_not_put_down_to_runs():
    rng, year = np.random.default_rng(0), np.arange(1900, 2000)
    table = pd.DataFrame({"year": year, "y": 200 + 0.004 * (year - 1900) ** 2 + carried_over(rng, 100, 0.8)})
    assert warnings(results(table, predictors=["year"]))[0] == "curvature"


def test_a_duration_that_sorts_the_file_is_not_time():
    table, rng = line(3000)
    table = table.assign(y=5000 + 20 * table.x + rng.normal(0, 300, 3000))
    table = table.assign(time=(table.y + rng.uniform(0, 60, 3000)).round()).sort_values("time")
    assert finding(results(table), "structural_break") is None


def test_runs_within_units_do_not_hide_a_bend():
    rng = np.random.default_rng(0)
    x = np.repeat(rng.lognormal(3, 1, 60), 10) * rng.lognormal(0, 0.05, 600)
    table = pd.DataFrame(
        {"country": np.repeat(np.arange(60), 10), "year": np.tile(np.arange(2000, 2010), 60)}
    ).assign(x=x, y=40 + 8 * np.log(x) + carried_over(rng, 600, 0.9))
    assert "curvature" in warnings(results(table))


def test_the_first_period_of_a_wandering_series_is_no_outlier():
    table, rng = line(100)
    wander = np.cumsum(rng.normal(size=100)) + 30 * 0.93 ** np.arange(100)
    found = results(table.assign(t=np.arange(100), y=200 + 2 * table.x + wander), time="t")
    assert (finding(found, "outlier") or {}).get("rows") != [1]
