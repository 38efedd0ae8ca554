"""The headline's figure, the remedies, and the terms that they use."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from ruamel.yaml import YAML
from scipy import stats

import reportgen
from reportgen.cli import main
from reportgen.inference.studentized_range import tukey_critical, tukey_p_value
from tests.checks.studies import line, results, warnings

CLASSICAL = {"standard_errors": "classical"}


def groups(means, each=12, seed=0):
    rng = np.random.default_rng(seed)
    codes = np.repeat(np.arange(len(means)), each)
    return pd.DataFrame({"g": [f"group {code}" for code in codes], "y": rng.normal(np.array(means)[codes])})


def power_law(n=80):
    rng = np.random.default_rng(1)
    x = rng.lognormal(2, 2, n)
    return pd.DataFrame({"x": x, "y": 3 * x**0.7 * rng.lognormal(0, 0.5, n)})


@pytest.mark.parametrize(("levels", "df"), [(3, 2), (4, 27), (8, 5.5), (40, 600)])
def test_the_studentized_range_matches_scipy(levels, df):
    assert tukey_critical(0.95, levels, df) == pytest.approx(
        stats.studentized_range.ppf(0.95, levels, df) / 2**0.5
    )
    assert tukey_p_value(4.0, levels, df) == pytest.approx(stats.studentized_range.sf(4 * 2**0.5, levels, df))


def test_the_answer_is_the_clearest_pair_with_tukeys_range():
    table = groups([1, 0, 2.5, 1])
    answer = results(table, predictors=["g"], model=CLASSICAL)["answer"]
    expected = stats.tukey_hsd(*(rows.y for _, rows in table.groupby("g")))
    assert (answer["from"], answer["to"], answer["source"]) == ("group 1", "group 2", "model")
    limits = [side[2, 1] for side in expected.confidence_interval()]
    assert [answer["ci_low"], answer["ci_high"]] == pytest.approx(limits)
    assert [answer["expected_from"], answer["expected_to"]] == pytest.approx(
        table.groupby("g").y.mean().iloc[1:3]
    )


def test_the_spec_can_choose_the_pair_and_it_then_has_a_range_of_its_own():
    table = groups([1, 0, 2.5, 1])
    found = results(table, predictors=["g"], model=CLASSICAL, study={"compare": ["group 0", "group 3"]})
    expected = smf.ols("y ~ g", table).fit().conf_int().loc["g[T.group 3]"]
    assert [found["answer"]["ci_low"], found["answer"]["ci_high"]] == pytest.approx(list(expected))
    assert "“group 3” and “group 0”" in found["headline"]


def test_the_spec_can_choose_two_values_of_a_number_inside_the_data():
    table, _ = line()
    found = results(table, study={"compare": [2, 8]})
    assert found["answer"]["estimate"] == pytest.approx(6 * np.polyfit(table.x, table.y, 1)[0])
    assert found["headline"].startswith("y is about 11.9 higher where x is 8")
    with pytest.raises(reportgen.SpecError, match="outside the values"):
        results(table, study={"compare": [2, 80]})


def test_two_crossed_switches_are_answered_by_the_difference_in_differences():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.integers(0, 2, 200), "b": rng.integers(0, 2, 200)})
    table["y"] = rng.normal(table.a + 0.1 * table.a * table.b)
    answer, fit = (
        results(table, predictors=["a * b"], model=CLASSICAL)["answer"],
        smf.ols("y ~ a * b", table).fit(),
    )
    assert (answer["estimate"], answer["std_error"]) == pytest.approx((fit.params["a:b"], fit.bse["a:b"]))


def test_rounding_noise_is_no_link():
    table = pd.DataFrame({"x": np.arange(20) % 7 * 0.1, "z": np.arange(20) * 0.3})
    found = results(table.assign(y=1 + 2 * table.z), predictors=["x", "z"])
    assert found["answer"]["estimate"] == 0
    assert "no clear link" in found["headline"]


def test_an_experiment_must_name_its_focus_when_the_first_predictor_does_not_look_assigned():
    table = groups([0, 1]).assign(x=np.linspace(0, 1, 24) ** 2 % 0.37)
    with pytest.raises(reportgen.SpecError, match="focus: g"):
        results(table, predictors=["x", "g"], study={"design": "experiment"})


@pytest.mark.parametrize("knots", [3, 4, 5])
def test_a_spline_fits_as_patsys_natural_spline_with_the_same_knots(knots):
    table, _ = line()
    table["y"] += 3 * np.sin(table.x)
    margin = 0.1 if knots == 3 else 0.05
    low, *inner, high = np.quantile(table.x, np.linspace(margin, 1 - margin, knots)).tolist()
    fit = smf.ols(
        f"y ~ 0 + cr(x, knots={inner}, lower_bound={low}, upper_bound={high})",
        table[table.x.between(low, high)],
    ).fit()
    # Inside the outer knots both bases span the same curves, so ours reproduces any curve of theirs.
    found = results(
        table, predictors=[f"spline(x, {knots})"], predict=[{"x": x} for x in fit.model.data.frame.x[:30]]
    )
    ours = np.array([case["estimate"] for case in found["predictions"]])
    basis = fit.model.exog[:30]
    assert basis @ np.linalg.lstsq(basis, ours)[0] == pytest.approx(ours, rel=1e-9)
    assert len(found["model"]["coefficients"]) == knots


def test_square_roots_match_statsmodels_and_are_told_in_the_responses_unit():
    table = groups([3, 5], 40).assign(x=np.arange(80) % 9)
    table["y"] = (table.y + np.sqrt(table.x) + 2) ** 2
    found = results(table, response="sqrt(y)", predictors=["g", "sqrt(x)"], model=CLASSICAL)
    fit = smf.ols("np.sqrt(y) ~ g + np.sqrt(x)", table).fit()
    assert [c["estimate"] for c in found["model"]["coefficients"]] == pytest.approx(list(fit.params))
    low, high = fit.predict(pd.DataFrame({"g": ["group 0", "group 1"], "x": table.x.mean()})) ** 2
    assert f"about {high - low:.0f} higher" in found["headline"]


def test_a_power_law_is_answered_from_logs_on_both_sides():
    table = power_law()
    found, slope = results(table), np.polyfit(np.log(table.x), np.log(table.y), 1)[0]
    assert found["suggested_spec"] == {"response": "log(y)", "predictors": ["log(x)"]}
    assert (found["answer"]["source"], found["answer"]["estimate"]) == (
        "refit",
        pytest.approx(slope * np.log(2)),
    )
    assert found["model"]["response"] == "y" and found["verdict"] != "usable"


@pytest.mark.parametrize("curve", [np.square, np.sin, lambda x: np.exp(x / 2), lambda x: 8 / x])
def test_running_the_suggested_spec_ends_the_matter(curve):
    table, _ = line(200, slope=0)
    table["y"] += 4 * curve(table.x)
    again = results(table, **results(table)["suggested_spec"])
    assert (warnings(again), again["suggested_spec"], again["data"]["rows_used"]) == ([], None, 200)


def test_a_typo_is_no_curve_and_gets_no_new_model():
    table, _ = line(100)
    table.loc[7, "x"] = 40
    found = results(table)
    assert (warnings(found), found["suggested_spec"]) == (["influential_point"], None)


def test_suggest_prints_a_spec_that_runs_with_its_reasons(tmp_path, capsys):
    power_law().to_csv(tmp_path / "data.csv", index=False)
    spec = tmp_path / "spec.yaml"
    spec.write_text("data: data.csv\nresponse: y\npredictors: [x]\ngates: {min_rows: 5}\n")
    assert main(["suggest", str(spec)]) == 0
    printed = capsys.readouterr().out
    assert YAML(typ="safe").load(printed) == reportgen.build(spec).to_dict()["suggested_spec"]
    assert "# It was: [x]\npredictors: [log(x)]" in printed
    spec.write_text(printed)
    assert reportgen.build(spec).verdict == "usable"
