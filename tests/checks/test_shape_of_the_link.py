import numpy as np
import pytest
import statsmodels.formula.api as smf

from tests.checks.studies import COURSE, evidence, finding, judged, line, results, warnings


def test_a_bend_is_mended_by_a_square():
    bend = finding(results(COURSE / "curve.csv"), "curvature")
    assert (bend["severity"], bend["variables"]) == ("caution", ["x"])
    assert bend["refit"]["r_squared"] == pytest.approx(0.9986, abs=1e-4)
    assert warnings(results(COURSE / "curve.csv", predictors=["poly(x, 2)"])) == ["few_rows"]


@pytest.mark.parametrize(
    ("curve", "term"),
    [
        (lambda x: 0.4 * (x - 5) ** 2, "poly(x, 2)"),
        (lambda x: 25 * np.log(x), "log(x)"),
        (lambda x: 0.15 * (x - 5.5) ** 3, "spline(x)"),
    ],
)
def test_the_term_that_made_the_bend_is_suggested(curve, term):
    table, _ = line(300, slope=0)
    table["y"] += curve(table.x)
    lead = judged(table).findings[0]
    assert (lead.code, list(lead.refit.inference.working.formula.entries)) == ("curvature", [term])


def test_a_u_shape_is_unreliable():
    table, _ = line(slope=0)
    table["y"] += (table.x - 5.5) ** 2
    found = results(table)
    assert (found["verdict"], warnings(found)) == ("unreliable", ["curvature"])


def test_the_predictor_that_bends_is_named():
    table, rng = line()
    table["z"] = rng.normal(size=len(table))
    table["y"] += table.z**2
    bend = finding(results(table, predictors=["x", "z"]), "curvature")
    assert bend["variables"] == ["z"]
    assert bend["refit"]["r_squared"] == pytest.approx(smf.ols("y ~ x + z + I(z**2)", table).fit().rsquared)


def test_a_bend_and_a_fan_that_only_many_rows_reveal_raise_no_warning():
    table, rng = line(20_000)
    table["y"] += 0.015 * table.x**2 + rng.normal(size=len(table)) * 0.08 * table.x
    found = results(table)
    assert found["tests"]["reset"]["p_value"] < 1e-6
    assert found["tests"]["breusch_pagan"]["p_value"] < 1e-6
    assert found["verdict"] == "usable"


@pytest.mark.parametrize(("change", "verdict"), [(1, "caution"), (-4, "unreliable")])
def test_groups_with_their_own_slopes(change, verdict):
    table, _ = line()
    table["g"] = np.resize(["a", "b"], len(table))
    table["y"] += change * table.x * (table.g == "b")
    found = results(table, predictors=["x", "g"])
    assert (found["verdict"], warnings(found)) == (verdict, ["unequal_slopes"])
    assert found["findings"][0]["refit"]["r_squared"] == pytest.approx(
        smf.ols("y ~ x * g", table).fit().rsquared
    )
    assert warnings(results(table, predictors=["x * g"])) == []


def test_a_fan_is_measured_and_a_log_is_offered_only_when_it_helps():
    table, rng = line(2000)
    noise = rng.normal(size=2000)
    fan = evidence(judged(table.assign(y=200 + table.x + table.x * noise)), "uneven_spread")
    assert (fan.along, fan.widens, fan.log_helps) == ("x", True, False)
    assert fan.ratio == pytest.approx(9.55 / 1.45, rel=0.25)
    assert evidence(judged(table.assign(y=table.x * np.exp(0.2 * noise))), "uneven_spread").log_helps


def test_spread_that_differs_by_group_names_the_category():
    table, rng = line(300)
    table["g"] = np.resize(["a", "b", "c"], 300)
    table["y"] += 4 * rng.normal(size=300) * (table.g == "c")
    found = results(table, predictors=["x", "g"])
    assert (warnings(found), finding(found, "uneven_spread")["variables"]) == ([], ["g"])


def test_the_right_weights_leave_no_fan():
    table, rng = line(300)
    table = table.assign(y=200 + table.x * (2 + rng.normal(size=300)), w=table.x**-2)
    assert finding(results(table), "uneven_spread")
    assert not finding(results(table, model={"weights": "w"}), "uneven_spread")


@pytest.mark.parametrize(("sign", "shape"), [(1, "skewed_high"), (-1, "skewed_low")])
def test_a_long_tail_is_a_shape_and_not_outliers(sign, shape):
    table, rng = line(400)
    table["y"] = 200 + table.x + sign * rng.lognormal(0, 0.8, 400)
    judgement = judged(table)
    assert [f.code for f in judgement.findings if f.is_warning] == []
    assert evidence(judgement, "non_normal_errors").shape == shape


@pytest.mark.parametrize("code", ["uneven_spread", "non_normal_errors"])
def test_spread_and_skew_are_warnings_only_where_the_ranges_ignore_them(code):
    table, rng = line(400)
    errors = table.x * rng.normal(size=400) if code == "uneven_spread" else rng.exponential(3, 400)
    table["y"] = 200 + table.x + errors
    allowed = results(table)
    assert (allowed["verdict"], finding(allowed, code)["severity"]) == ("usable", "note")
    assert "allow for it" in finding(allowed, code)["text"]
    assert warnings(results(table, model={"standard_errors": "classical"})) == [code]


def test_a_bend_within_a_few_units_is_not_lost_to_their_few_degrees_of_freedom():
    table, rng = line(300)
    store = np.repeat(np.arange(5), 60)
    table["x"] += store
    bends, levels = np.array([0.05, 0.6, 0.1, 0.2, 0.1]), rng.normal(0, 3, 5)
    table["y"] = 200 + 3 * table.x + bends[store] * (table.x - 7) ** 2 + levels[store] + rng.normal(size=300)
    assert "curvature" in warnings(results(table.assign(store=[f"s{code}" for code in store])))
