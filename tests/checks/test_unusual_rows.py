import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from tests.checks.studies import COURSE, coefficient, evidence, finding, judged, line, results, warnings


def test_a_link_that_rests_on_one_child_is_unreliable():
    found = results(COURSE / "first_word.csv", response="score", predictors=["age"])
    lead, outlier = found["findings"][0], finding(found, "outlier")
    assert (found["verdict"], lead["code"], lead["rows"]) == ("unreliable", "influential_point", [18])
    assert lead["refit"]["r_squared"] == pytest.approx(0.1121629)
    assert (outlier["rows"], outlier["severity"]) == ([19], "note")


def test_one_outlier_does_not_hide_another():
    outlier = finding(results(COURSE / "outliers.csv"), "outlier")
    assert (outlier["rows"], outlier["severity"]) == ([14, 4], "caution")
    assert outlier["refit"]["r_squared"] == pytest.approx(0.9926, abs=1e-4)


def test_the_four_masked_days_of_stack_loss_are_found():
    table = sm.datasets.stackloss.load_pandas().data
    found = results(table, response="STACKLOSS", predictors=["AIRFLOW", "WATERTEMP", "ACIDCONC"])
    assert sorted(finding(found, "outlier")["rows"]) == [1, 3, 4, 21]


def test_inflation_is_the_ratio_of_the_two_typical_misses():
    table, _ = line()
    table.loc[[5, 50], "y"] += 12
    both = [smf.ols("y ~ x", rows).fit().scale for rows in (table, table.drop([5, 50]))]
    assert evidence(judged(table), "outlier").inflation == pytest.approx(np.sqrt(both[0] / both[1]))


def test_an_outlier_lost_among_many_rows_is_only_a_note():
    table, _ = line(3000)
    table.loc[7, "y"] += 10
    found = results(table)
    assert (found["verdict"], finding(found, "outlier")["rows"]) == ("usable", [8])


def test_a_far_cluster_that_flattens_the_line_is_blamed_and_not_a_curve():
    table, _ = line(60)
    table.loc[:2, "x"] = [40, 41, 42]
    found = results(table)
    lead = found["findings"][0]
    assert warnings(found) == ["influential_point"]
    assert (sorted(lead["rows"]), lead["severity"]) == ([1, 2, 3], "serious")
    assert coefficient(lead["refit"])["estimate"] == pytest.approx(
        smf.ols("y ~ x", table[3:]).fit().params["x"]
    )


def test_a_far_row_on_the_line_does_no_harm():
    table, _ = line(40)
    table.loc[0] = [30, 260]
    found = results(table)
    assert (found["verdict"], finding(found, "high_leverage")["rows"]) == ("usable", [1])


def test_a_slope_that_one_row_defines_has_no_refit():
    table, _ = line(30)
    table["x"] = [9.0] + [2.0] * 29
    lead = results(table)["findings"][0]
    assert (lead["code"], lead["severity"], lead["consequence"]) == (
        "influential_point",
        "serious",
        "undefined",
    )
    assert (lead["rows"], lead["refit"]) == ([1], None)


def test_a_level_of_one_row_beside_the_focus_is_harmless():
    table, _ = line(60)
    table["g"] = ["alone"] + ["a", "b"] * 29 + ["a"]
    assert results(table, predictors=["x", "g"])["verdict"] == "usable"


def test_a_far_row_that_bends_another_predictors_slope_names_it():
    table, rng = line(80)
    table["z"] = rng.normal(size=80)
    table["y"] += table.z
    table.loc[0, "z"] = 25
    lead = results(table, predictors=["x", "z"])["findings"][0]
    assert (lead["code"], lead["rows"], lead["variables"]) == ("influential_point", [1], ["z"])


def test_a_response_that_is_mostly_zero_has_a_shape_and_no_outliers():
    table, rng = line(400)
    table["y"] = rng.exponential(size=400) * (rng.random(400) < 0.15)
    found = results(table)
    assert finding(found, "non_normal_errors")
    assert not {"outlier", "influential_point"} & set(warnings(found))


@pytest.mark.parametrize(("size", "severity"), [(60, "note"), (2000, "caution")])
def test_a_large_table_weighs_an_outlier_against_all_its_rows(size, severity):
    table, _ = line(60_000)
    table.loc[np.abs(table.x - 5.5).idxmin(), "y"] += size
    outlier = finding(results(table), "outlier")
    assert (outlier["rows"][0], outlier["severity"]) == (np.abs(table.x - 5.5).idxmin() + 1, severity)


def test_a_curve_that_rests_on_one_row_says_so():
    table, _ = line(50)
    table.loc[7, ["x", "y"]] = 16, 200 + 2 * 16 + 7
    found = results(table, predictors=["poly(x, 2)"])
    assert (warnings(found), found["findings"][0]["rows"]) == (["influential_point"], [8])
    assert "The curve in x rests on one row" in found["findings"][0]["text"]
    assert "the curve rests on" in found["headline"]


def test_a_curve_that_the_other_rows_share_is_left_alone():
    table, _ = line(50)
    table.loc[7, ["x", "y"]] = 16, 200 + 2 * 16
    assert warnings(results(table.assign(y=table.y + 0.5 * table.x**2), predictors=["poly(x, 2)"])) == []


def test_a_row_that_makes_an_interaction_is_named():
    table, _ = line(100)
    table["g"] = np.resize(["a", "b"], 100)
    table.loc[11, "x"] = 30
    found = results(table, predictors=["x * g"])
    assert (warnings(found)[0], found["findings"][0]["rows"]) == ("influential_point", [12])


def test_two_far_rows_cannot_hide_each_other():
    table, _ = line(60)
    table.loc[[4, 40], ["x", "y"]] = [[25, 232], [25.2, 233]]
    assert sorted(finding(results(table), "influential_point")["rows"]) == [5, 41]


def test_an_outlier_in_a_small_level_is_named_without_its_neighbours():
    table, _ = line(300)
    table["g"] = np.where(np.arange(300) < 8, "rare", "common")
    table.loc[3, "y"] += 80
    rows = results(table, predictors=["x", "g"])["findings"][0]["rows"]
    assert rows[0] == 4 and min(rows[1:], default=9) > 8
