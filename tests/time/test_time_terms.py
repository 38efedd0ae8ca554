"""Seasons, lags and changes: against pandas and statsmodels, in the ledger, and in the grammar."""

import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf

import reportgen
from reportgen.errors import SpecError
from reportgen.spec.convert import to_spec
from reportgen.spec.load import load_spec
from reportgen.spec.plan import bind
from tests.report.reading import opened

CLASSICAL = {"standard_errors": "classical"}


def panel(gaps=True):
    """Three stores in two regions, whose names recur, shuffled."""
    rng = np.random.default_rng(3)
    index = [["north", "south"], ["a", "b", "c"], pd.date_range("2020-01-01", periods=40, freq="MS")]
    table = pd.MultiIndex.from_product(index, names=["region", "store", "month"]).to_frame(index=False)
    table["x"] = rng.uniform(5, 15, len(table))
    table["y"] = 30 + 2 * table.x + np.roll(table.x, 1) + table.month.dt.month + rng.normal(size=len(table))
    return table.sample(frac=0.9 if gaps else 1, random_state=1).reset_index(drop=True)


def with_earlier(table, lag):
    earlier = table.assign(month=table.month + pd.DateOffset(months=lag))[
        ["region", "store", "month", "x", "y"]
    ]
    return table.merge(earlier, "left", ["region", "store", "month"], suffixes=("", str(lag)))


def run(table, response, predictors, group=None, **more):
    spec = {"response": response, "predictors": predictors, "time": "month", "model": CLASSICAL} | more
    return reportgen.build(spec, pl.DataFrame(table.to_dict("list")), group=group)


def one_series():
    return (
        panel(gaps=False).query("region == 'north' and store == 'a'").sort_values("month", ignore_index=True)
    )


@pytest.mark.parametrize(
    ("response", "predictors", "formula"),
    [
        ("y", ["x", "lag(x, 2)", "lag(y)"], "y ~ x + x2 + y1"),
        ("change(y)", ["change(x, 2)"], "I(y - y1) ~ I(x - x2)"),
        ("change(log(y))", ["lag(change(log(x)), 1)"], "np.log(y / y1) ~ np.log(x1 / x2)"),
        ("log(y)", ["lag(log(x), 1)", "poly(lag(x, 2), 2)"], "np.log(y) ~ np.log(x1) + x2 + I(x2 ** 2)"),
        ("y", ["x", "season(month)"], "y ~ x + C(month.dt.month)"),
        ("y", ["season(month, quarter) * lag(x, 1)"], "y ~ C(month.dt.quarter) * x1"),
    ],
)
def test_terms_stay_within_a_unit_and_a_group_and_follow_the_calendar(response, predictors, formula):
    table = panel()
    found = run(table, response, predictors, "south", each="region", study={"unit": "store"}).to_dict()
    expected = smf.ols(formula, with_earlier(with_earlier(table, 1), 2).query("region == 'south'")).fit()
    assert found["data"]["rows_used"] == expected.nobs
    for key, figures in (("estimate", expected.params), ("std_error", expected.bse)):
        assert sorted(one[key] for one in found["model"]["coefficients"]) == pytest.approx(sorted(figures))


def test_the_total_and_the_long_run_have_the_delta_methods_errors():
    table = one_series()
    (found,) = run(table, "y", ["x", "lag(x, 1)", "lag(y, 1)"]).to_dict()["lags"]["totals"]
    fit, step = smf.ols("y ~ x + x1 + y1", with_earlier(table, 1)).fit(), found["to"] - found["from"]
    total = fit.t_test("x + x1")
    assert [found["total"][key] for key in ("ci_low", "ci_high")] == pytest.approx(step * total.conf_int()[0])
    left = 1 - fit.params.y1
    gradient = np.array([0, 1, 1, total.effect[0] / left]) / left
    assert found["long_run"]["estimate"] == pytest.approx(step * total.effect[0] / left)
    assert found["long_run"]["std_error"] == pytest.approx(
        step * np.sqrt(gradient @ fit.cov_params() @ gradient)
    )


def dropped(report):
    return {entry["reason"]: entry["count"] for entry in report.to_dict()["data"]["dropped"]}


def test_a_dropped_row_gives_the_next_its_lag_unless_it_is_excluded():
    table = one_series().drop(20)
    table.loc[10, "y"] = table.loc[30, "x"] = np.nan
    rows = {
        "keep": {"month": {"from": "2020-04"}},
        "exclude": [{"where": {"month": "2021-03"}, "why": "shut"}],
    }
    report = run(table, "y", ["lag(x, 1)"], rows=rows)
    assert dropped(report) == {"not_kept": 3, "excluded": 1, "missing": 2, "no_earlier": 2}


def test_a_series_that_is_filtered_out_fills_no_gap():
    table = one_series().drop(20)
    rest = panel(gaps=False).query("region == 'north' and store == 'b'")
    report = run(pd.concat([rest, table]), "y", ["lag(x, 1)"], rows={"keep": {"store": "a"}})
    assert report.model.r_squared == pytest.approx(run(table, "y", ["lag(x, 1)"]).model.r_squared)


@pytest.mark.parametrize(
    ("response", "predictor", "more", "message"),
    [
        ("y", "lag(x, 1)", {"time": None}, "Add `time"),
        ("y", "lag(x, 0)", {}, "whole number from 1"),
        ("y", "lag(x, 99)", {}, "no earlier period"),
        ("y", "change(store)", {}, "must hold"),
        ("y", "season(x)", {}, "needs dates"),
        ("y", "season(month, weekday)", {}, "too far apart"),
        ("y", "season(month, moon)", {}, "must be month"),
        ("y", "log(season(month))", {}, "do not go together"),
        ("y", "log(change(x))", {}, "above zero"),
        ("lag(y, 1)", "x", {}, "not the response"),
    ],
)
def test_refusals(response, predictor, more, message):
    spec = {"response": response, "predictors": [predictor], "time": "month"} | more
    with pytest.raises(reportgen.InputError, match=message):
        reportgen.build({k: v for k, v in spec.items() if v}, pl.DataFrame(one_series().to_dict("list")))


def test_several_series_need_their_unit():
    with pytest.raises(reportgen.InputError, match=r"study\.unit"):
        run(panel(), "y", ["lag(x, 1)"])


def test_a_date_gives_its_season_to_a_prediction():
    table = one_series()
    cases = [{"x": 9, "month": "2031-12-25"}, {"x": 9, "season(month)": "dicembre"}]
    found = run(table, "y", ["x", "season(month)"], predict=cases).to_dict()["predictions"]
    fit = smf.ols("y ~ x + C(m)", table.assign(m=table.month.dt.month)).fit()
    assert [one["estimate"] for one in found] == pytest.approx(
        [fit.predict(pd.DataFrame({"x": [9], "m": [12]}))[0]] * 2
    )


def test_the_panels_season_follows_its_date(browser, tmp_path):
    case = {"month": "2022-11-01", "x": 9, "lag(x, 1)": 10}
    report = run(one_series(), "y", ["month", "x", "lag(x, 1)", "season(month)"], predict=[case])
    page = opened(browser, report, tmp_path)
    for field, value in zip(page.locator("#panel input").all(), case.values(), strict=True):
        field.fill(str(value))
    expected = report.to_dict()["predictions"][0]["estimate"]
    assert float(page.get_attribute("#panel-estimate", "value")) == pytest.approx(expected)
    page.close()


NAMES = ["y", "x", "t", "a,b", "lag(z, 1)", "f(x)", "x, 2", "€ * 3"]


def bound(*predictors):
    return bind(to_spec({"response": "y", "predictors": predictors, "time": "t"}), NAMES)


def test_a_term_that_yaml_split_at_its_comma_is_whole_again(tmp_path):
    (tmp_path / "spec.yaml").write_text("response: y\npredictors: [x, poly(lag(x, 12), 2), season(t, month)]")
    spec, _ = load_spec(tmp_path / "spec.yaml")
    assert spec.predictors == ("x", "poly(lag(x, 12), 2)", "season(t, month)")


def test_any_text_is_refused_or_finds_its_way_back_to_a_spec():
    rng = random.Random(5)

    def text(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(["{}", "{}", "`{}`", " {} "]).format(rng.choice(NAMES))
        form = rng.choice(["lag", "lag", "change", "season", "log", "sqrt", "poly", "spline", "LAG ", ""])
        argument = rng.choice(["", "", "", ", 1", ",2", ", 3", ", month", ", -1", ",", ", 1e9", ", ٣", ")"])
        return f"{form}({text(depth - 1)}{argument})"

    accepted = 0
    for _ in range(4000):
        try:
            plan = bound(" * ".join(text(rng.randint(1, 4)) for _ in range(rng.choice([1, 1, 2]))))
        except SpecError:
            continue
        again, accepted = bound(*plan.formula.entries), accepted + bool(plan.derived)
        assert (again.formula, again.derived) == (plan.formula, plan.derived)
    assert accepted > 100
