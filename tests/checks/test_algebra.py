"""The shortcuts that stand in for refitting give what refitting gives."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from reportgen.checks.engine.added_variables import AddedVariableTest, dummies
from reportgen.checks.engine.normality import shapiro_francia
from reportgen.checks.engine.rows.claims import Claim, remove_from_table
from reportgen.checks.engine.rows.resistant import delete
from reportgen.inference.estimates import Contrast
from tests.checks.studies import estimated, line


@pytest.fixture
def table():
    table, rng = line(90)
    return table.assign(z=rng.normal(size=90), g=rng.integers(0, 4, 90), w=rng.uniform(0.5, 3, 90))


def test_adding_columns_on_some_rows_matches_two_weighted_fits(table):
    fit, kept = estimated(table, predictors=["x", "z"], model={"weights": "w"}).working, np.arange(90) % 5 > 0
    tester = AddedVariableTest.of(fit, Contrast("x", 0, 1)).on(kept)
    added = tester.adding(dummies(table.g.to_numpy()[kept]))
    narrow, wide = (
        smf.wls(f, table[kept], weights=table.w[kept]).fit() for f in ("y ~ x + z", "y ~ x + z + C(g)")
    )
    assert (added.df, added.p_value) == (3, pytest.approx(wide.compare_f_test(narrow)[1]))
    assert (tester.headline, tester.headline + added.shift) == pytest.approx(
        (narrow.params["x"], wide.params["x"])
    )


def test_a_deleted_rows_score_is_its_studentized_residual(table):
    expected = smf.ols("y ~ x + z", table).fit().outlier_test().iloc[17]
    deletion = delete(estimated(table, predictors=["x", "z"]).working, np.array([17]))
    assert (deletion.scores[0], deletion.p_value) == pytest.approx(
        (abs(expected.student_resid), expected.unadj_p)
    )


def test_the_normality_test_has_its_stated_size_and_follows_the_qq_plot():
    samples = np.random.default_rng(0).normal(size=(4000, 60))
    assert np.mean([shapiro_francia(sample)[1] < 0.05 for sample in samples]) == pytest.approx(
        0.05, abs=0.012
    )
    skewed = np.exp(samples[0])
    assert shapiro_francia(skewed)[0] == pytest.approx(stats.probplot(skewed)[1][2] ** 2, abs=0.005)


def test_absorbing_levels_matches_a_column_for_each(table):
    table["z"] = table.g**2.0  # it does not vary within a level, and drops out
    fit = estimated(table, predictors=["x", "z"], model={"weights": "w"}).working
    absorbed, _ = AddedVariableTest.of(fit, Contrast("x", 0, 1)).absorbing(table.g.to_numpy())
    narrow, wide = (smf.wls(f, table, weights=table.w).fit() for f in ("y ~ x + z", "y ~ x + C(g)"))
    assert (absorbed.df, absorbed.p_value) == (2, pytest.approx(wide.compare_f_test(narrow)[1]))
    assert absorbed.shift == pytest.approx(wide.params["x"] - narrow.params["x"])
    assert AddedVariableTest.of(fit, Contrast("z", 0, 1)).absorbing(table.g.to_numpy()) is None


def test_removing_rows_in_closed_form_matches_a_refit(table):
    estimation = estimated(table, predictors=["x", "z"], model={"weights": "w"})
    removal, rest = remove_from_table(estimation, (3, 50)), table.drop([2, 49])
    whole, without = (smf.wls("y ~ x + z", rows, weights=rows.w).fit() for rows in (table, rest))
    _, after, _ = next(removal.shifts([Claim("size", Contrast("x", 0, 1))]))
    assert (after, removal.inflation**2) == pytest.approx((without.params["x"], whole.scale / without.scale))
