import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

from tests.checks.studies import COURSE, coefficient, evidence, finding, judged, line, results, warnings


def test_few_rows_is_a_caution_while_leaving_the_data_is_a_note():
    found = results(COURSE / "tv.csv", response="tv_time", predictors=["age"], predict=[{"age": 70}])
    assert [(f["code"], f["severity"]) for f in found["findings"]] == [
        ("few_rows", "caution"),
        ("extrapolation", "note"),
        ("intercept_outside_data", "note"),
    ]


def test_an_intercept_inside_the_data_needs_no_note():
    table, _ = line()
    assert finding(results(table.assign(x=table.x - 5)), "intercept_outside_data") is None


def test_twin_predictors_are_named_with_their_vif():
    table, rng = line()
    table = table.assign(twin=table.x + rng.normal(0, 0.2, len(table)), z=rng.normal(size=len(table)))
    lead = judged(table, predictors=["x", "twin", "z"]).findings[0]
    matrix = sm.add_constant(table[["x", "twin", "z"]]).to_numpy()
    assert (lead.code, lead.severity, set(lead.variables)) == ("collinearity", "caution", {"x", "twin"})
    assert lead.evidence.vif == pytest.approx(max(variance_inflation_factor(matrix, i) for i in (1, 2)))


@pytest.mark.parametrize("predictors", [["poly(x, 4)", "z"], ["x", "log(x)", "z"], ["x * z"], ["x * g"]])
@pytest.mark.parametrize("intercept", [True, False])
def test_the_forms_of_one_column_are_not_collinear(predictors, intercept):
    table, rng = line()
    table = table.assign(z=rng.normal(100, 1, len(table)), g=np.resize([*"abc"], len(table)))
    assert (
        finding(results(table, predictors=predictors, model={"intercept": intercept}), "collinearity") is None
    )


@pytest.mark.parametrize(("every", "expected"), [(5, ["missing_rows"]), (20, [])])
def test_rows_missing_at_random_matter_from_a_tenth(every, expected):
    table, _ = line(400)
    table.loc[::every, "y"] = np.nan
    assert warnings(results(table)) == expected


def test_a_few_missing_rows_matter_when_they_differ():
    table, _ = line(400)
    table.loc[table.x > 9.5, "y"] = np.nan
    assert evidence(judged(table), "missing_rows").differs_in == "x"


@pytest.mark.parametrize("digits", [3, 15])
def test_a_computed_response_is_a_perfect_fit_and_nothing_else(digits):
    table, _ = line()
    assert warnings(results(table.assign(y=(1.8 * table.x + 32).round(digits)))) == ["perfect_fit"]


def test_one_far_row_does_not_make_a_fit_perfect():
    table, _ = line()
    table.loc[0] = [1e7, 200 + 2e7]
    assert finding(results(table), "perfect_fit") is None


def test_a_line_through_yes_or_no_is_limited():
    table, rng = line(300)
    judgement = judged(
        table.assign(y=(rng.random(300) < table.x / 11).astype(float)), model={"family": "linear"}
    )
    assert [f.code for f in judgement.findings if f.is_warning] == ["limited_response"]
    assert evidence(judgement, "limited_response").two_valued


def test_fitted_amounts_below_zero_are_counted():
    table, _ = line(300)
    table["y"] = np.maximum(table.y - 210, 0)
    found = evidence(judged(table), "limited_response")
    fitted = np.polyval(np.polyfit(table.x, table.y, 1), table.x)
    assert (found.limit, found.share_impossible) == (0, pytest.approx(np.mean(fitted < 0)))


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("predictors", [["x", "z"], ["x * z"]])
def test_the_table_and_the_check_share_one_centred_vif(intercept, predictors):
    table, rng = line()
    table["z"] = table.x + rng.normal(0, 0.5, len(table))
    spec = {"predictors": predictors, "model": {"intercept": intercept}}
    expected = 1 / (1 - table.x.corr(table.z) ** 2)
    assert coefficient(results(table, **spec)["model"])["vif"] == pytest.approx(expected)
    assert evidence(judged(table, **spec), "collinearity").vif == pytest.approx(expected)


def test_overlap_is_a_warning_only_when_it_blurs_the_focus():
    table, rng = line()
    table["a"] = rng.normal(size=120)
    table["b"] = table.a + rng.normal(0, 0.1, 120)
    elsewhere = finding(results(table, predictors=["x", "a", "b"]), "collinearity")
    assert (elsewhere["severity"], sorted(elsewhere["variables"])) == ("note", ["a", "b"])
    assert finding(results(table, predictors=["a", "b", "x"]), "collinearity")["severity"] == "caution"


@pytest.mark.parametrize("predictors", [["x", "again"], ["again", "x"]])
@pytest.mark.parametrize("form", [np.square, np.log])
def test_a_number_and_its_own_square_or_log_are_one_curve(predictors, form):
    table, _ = line()
    found = finding(
        results(table.assign(again=form(table.x).round(3)), predictors=predictors), "collinearity"
    )
    assert found["severity"] == "note" and "as one curve" in found["text"]
