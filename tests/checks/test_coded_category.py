import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from tests.checks.studies import coefficient, finding, judged, line, results, warnings

ZIGZAG, RISING = [0, 4, -1, 5, 1], [0, 2, 3.2, 3.9, 4.3]


def coded(name, means):
    table, rng = line(150)
    codes = rng.permutation(150) % len(means)
    return table.assign(**{name: codes + 1, "y": table.y + np.array(means)[codes]})


def test_codes_as_the_focus_compare_the_same_two_groups_in_both_models():
    table = coded("diet", ZIGZAG)
    found = results(table, predictors=["diet", "x"])
    assert (found["verdict"], warnings(found)) == ("unreliable", ["coded_category"])
    as_line, as_groups = (smf.ols(f"y ~ {term} + x", table).fit().params for term in ("diet", "C(diet)"))
    refit = found["findings"][0]["refit"]
    assert refit["focus_before"]["estimate"] == pytest.approx(as_line["diet"])
    assert refit["focus_after"]["estimate"] == pytest.approx(
        as_groups["C(diet)[T.4]"] - as_groups["C(diet)[T.3]"]
    )
    assert coefficient(refit, "diet[2]")["estimate"] == pytest.approx(as_groups["C(diet)[T.2]"])


@pytest.mark.parametrize("name", ["region", "bloodType", "store_no", "subject id", "gruppo"])
def test_a_name_like_a_labels_is_enough_and_outranks_a_bend(name):
    [warning] = judged(coded(name, RISING), predictors=["x", name]).warnings
    assert (warning.code, warning.severity, warning.amendment.categories) == (
        "coded_category",
        "caution",
        (name,),
    )


def test_years_of_schooling_are_not_schools():
    table = coded("school", RISING)
    assert finding(results(table, predictors=["x", "school"]), "coded_category")
    years = table.assign(school=table.school + 8)
    assert not finding(results(years, predictors=["x", "school"]), "coded_category")


def test_means_that_zigzag_are_enough():
    assert warnings(results(coded("q7", ZIGZAG), predictors=["x", "q7"])) == ["coded_category"]


@pytest.mark.parametrize(
    ("name", "means"),
    [
        ("q7", RISING),
        ("q7", [0, 4, 5, 4, 0]),
        ("dose", ZIGZAG),
        ("children", ZIGZAG),
        ("visits per patient", RISING),
        ("class size", RISING),
        ("diet", [0, 3]),
    ],
)
def test_a_dose_a_count_or_a_switch_stays_a_number(name, means):
    assert not finding(results(coded(name, means), predictors=["x", name]), "coded_category")


@pytest.mark.parametrize("kind", ["number", "category"])
def test_the_spec_has_the_last_word(kind):
    found = results(coded("diet", ZIGZAG), predictors=["x", "diet"], variables={"diet": {"type": kind}})
    assert not finding(found, "coded_category")


def test_one_freak_row_does_not_turn_a_score_into_names():
    table = coded("q7", [0, 1, 2, 3, 4])
    table.loc[table.index[table.q7 == 2][0], "y"] += 200
    assert warnings(results(table, predictors=["x", "q7"])) == ["outlier"]


def test_every_coded_column_is_in_one_finding():
    table = pd.concat([coded("diet", ZIGZAG), pd.Series(np.arange(150) % 3 + 1, name="block")], axis=1)
    assert judged(table, predictors=["x", "diet", "block"]).warnings[0].amendment.categories == (
        "diet",
        "block",
    )


@pytest.mark.parametrize(("name", "code"), [("stock", "coded_category"), ("dose", "curvature")])
def test_equal_groups_numbered_from_one_need_only_one_turn(name, code):
    codes = np.repeat(np.arange(1, 7), 10)
    y = np.array([0, 20.0, 25, 26, 23, 22.5, 17])[codes] + np.random.default_rng(0).normal(size=60)
    assert warnings(results(pd.DataFrame({name: codes, "y": y}), predictors=[name]))[0] == code
