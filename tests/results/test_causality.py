import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from reportgen.results.causality import robustness_value
from tests.checks.studies import judged, line

PER_UNIT = {"x": {"step": 1}}


def test_the_slope_is_given_before_and_after_each_adjustment():
    table, rng = line()
    table = table.assign(z=table.x + rng.normal(0, 3, len(table)), c=table.x + rng.normal(0, 3, len(table)))
    table["y"] += table.z + table.c
    found = judged(table, predictors=["x", "z"], study={"confounders": ["c"]}, variables=PER_UNIT).causality
    for ours, formula in ((found.unadjusted(), "y ~ x"), (found.with_confounders, "y ~ x + z + c")):
        assert ours.value == pytest.approx(smf.ols(formula, table).fit().params["x"])


def test_a_variable_as_strong_as_the_robustness_value_erases_the_link():
    table, rng = line(slope=0.3)
    share = judged(table).causality.robustness
    fit = smf.ols("y ~ x", table).fit()
    noise = smf.ols("e ~ x + y", table.assign(e=rng.normal(size=len(table)))).fit().resid
    x, error, noise = (v / np.linalg.norm(v) for v in (table.x - table.x.mean(), fit.resid, noise))
    # It explains that share of x, and that share of what x leaves of y.
    table["u"] = share**0.5 * x + (1 - share) ** 0.5 * (share**0.5 * error + (1 - share) ** 0.5 * noise)
    assert smf.ols("y ~ x + u", table).fit().params["x"] == pytest.approx(0, abs=1e-9)


def test_the_value_that_makes_the_link_unclear_follows_the_published_formula():
    table, _ = line(slope=0.3)
    fit = smf.ols("y ~ x", table).fit()
    f = (
        fit.tvalues["x"] / fit.df_resid**0.5
        - stats.t.ppf(0.975, fit.df_resid - 1) / (fit.df_resid - 1) ** 0.5
    )
    expected = (np.sqrt(f**4 + 4 * f**2) - f**2) / 2
    assert judged(table).causality.robustness_to_unclear == pytest.approx(expected, rel=1e-3)


def test_a_strong_link_in_few_rows_gets_sensemakrs_value():
    f, critical = 6.98 / 6**0.5, stats.t.ppf(0.975, 5) / 5**0.5
    assert robustness_value(f, critical) == pytest.approx(0.746, abs=1e-3)


def test_an_unclear_link_has_no_robustness_value():
    assert judged(line(slope=0)[0]).causality.robustness is None
