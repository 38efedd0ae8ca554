"""Rubin's rules against statsmodels on the same completed tables, and the draws against known truths."""

import numpy as np
import pytest
import statsmodels.api as sm
from msgspec.structs import replace
from scipy import stats

from benchmarks.calibration.gaps import CASES, simulate
from reportgen.data.gaps import gap_mask, with_gaps_marked
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.estimates import Contrast
from reportgen.inference.inference import infer
from reportgen.inference.tables import raw_estimates
from reportgen.models.pooled.chains import impute
from reportgen.models.registry import fit_model


def fitted(name, rows=300, seed=1):
    case = CASES[name]
    dataset, formula = simulate(case, np.random.default_rng(seed), rows)
    return fit_model(dataset, formula, case.family, "unit" if case.unit_sd else None)


def regressors(table):
    x = table["x"]
    own = [x == 1, x == 2] if table.columns["x"].kind == "category" else [x]
    return np.column_stack([np.ones(len(x)), *own, table["z"]])


def rubin(values, variances, df_complete):
    """As in Barnard and Rubin (1999)."""
    m, between = len(values), np.var(values, axis=0, ddof=1)
    total = np.mean(variances, axis=0) + (1 + 1 / m) * between
    share = (1 + 1 / m) * between / total
    old, observed = (m - 1) / share**2, (df_complete + 1) / (df_complete + 3) * df_complete * (1 - share)
    return np.mean(values, axis=0), np.sqrt(total), old * observed / (old + observed)


@pytest.mark.parametrize(
    ("name", "errors", "df"),
    [
        ("numbers", CovarianceType(), 297),
        ("categories", CovarianceType("hc3"), 296),
        ("clustered", CovarianceType("cluster", cluster="unit"), 49),
        ("logistic", CovarianceType(), 1e9),
        ("counts", CovarianceType(), 1e9),
    ],
)
def test_coefficients_follow_rubins_rules(name, errors, df):
    model = fitted(name).textbook()
    family = {"logistic": sm.families.Binomial(), "count": sm.families.Poisson()}.get(model.family)
    theirs = []
    for table in (fit.dataset for fit in model.fits):
        kind = {"cov_type": {"classical": "nonrobust", "hc3": "HC3"}.get(errors.kind, "cluster")}
        kind |= {"cov_kwds": {"groups": table["unit"]}} if errors.cluster else {}
        problem = table["y"], regressors(table)
        theirs.append(sm.GLM(*problem, family).fit(tol=1e-12) if family else sm.OLS(*problem).fit(**kind))
    values, std_errors, dfs = rubin([one.params for one in theirs], [one.bse**2 for one in theirs], df)
    ours = raw_estimates(infer(model, errors, 0.95))
    assert [one.value for one in ours] == pytest.approx(values, rel=1e-6)
    assert [one.std_error for one in ours] == pytest.approx(std_errors, rel=1e-5)
    assert [one.df for one in ours] == pytest.approx(dfs, rel=1e-4)
    assert [one.high for one in ours] == pytest.approx(
        values + stats.t.ppf(0.975, dfs) * std_errors, rel=1e-5
    )


def test_a_prediction_and_a_test_follow_them_too():
    model = fitted("categories")
    inference = infer(model, CovarianceType(), 0.95)
    theirs = [sm.OLS(fit.dataset["y"], regressors(fit.dataset)).fit() for fit in model.fits]
    cases = [one.get_prediction([1, 0, 1, 0.5]) for one in theirs]
    value, error, df = rubin([c.predicted_mean[0] for c in cases], [c.var_pred_mean[0] for c in cases], 296)
    (ours,) = inference.expected({"x": 2, "z": 0.5})
    assert (ours.value, ours.std_error, ours.df) == pytest.approx((value, error, df))
    # One coefficient's test is its t, and several give Li, Raghunathan and Rubin's statistic.
    assert inference.test([3]).p_value == pytest.approx(raw_estimates(inference)[3].p_value, rel=1e-6, abs=0)
    levels = np.array([one.params[1:3] for one in theirs])
    within = np.mean([one.cov_params()[1:3, 1:3] for one in theirs], axis=0)
    growth = (1 + 1 / len(levels)) * np.trace(np.cov(levels.T) @ np.linalg.inv(within)) / 2
    mean = levels.mean(axis=0)
    assert inference.test([1, 2]).f == pytest.approx(mean @ np.linalg.solve(within, mean) / (2 + 2 * growth))


def test_a_gap_in_chances_is_near_the_mean_of_each_tables_own():
    model, contrast = fitted("logistic"), Contrast("x", -1, 1)
    each = [infer(fit, CovarianceType(), 0.95).compare(contrast) for fit in model.fits]
    value, error, _ = rubin([one.value for one in each], [one.std_error**2 for one in each], 1e9)
    ours = infer(model, CovarianceType(), 0.95).compare(contrast)
    assert ours.value == pytest.approx(value, abs=0.1 * error)
    assert ours.std_error == pytest.approx(error, rel=0.05)


@pytest.mark.parametrize("name", CASES)
def test_the_truth_is_found_though_the_gaps_follow_the_response(name):
    model = fitted(name, rows=1500)
    errors = CovarianceType("cluster", cluster="unit") if "clustered" in name else CovarianceType()
    found = dict(zip(model.design.names, raw_estimates(infer(model, errors, 0.95)), strict=True))
    for term, slope in CASES[name].slopes.items():
        assert abs(found[term].value - slope) < 3 * found[term].std_error, term


def test_the_draws_agree_with_maximum_likelihood():
    """With one normal column of gaps, the likelihood factors into two regressions (Anderson, 1957)."""
    dataset, formula = simulate(CASES["numbers"], np.random.default_rng(2), 3000)
    seen, others = ~np.isnan(dataset["x"]), np.column_stack([dataset["z"], dataset["y"]])
    given = sm.OLS(dataset["x"][seen], sm.add_constant(others[seen])).fit()
    spread, slopes = np.cov(others.T, ddof=0), given.params[1:]
    cross = spread @ slopes
    products = [[given.ssr / seen.sum() + slopes @ cross, cross[0]], [cross[0], spread[0, 0]]]
    best = np.linalg.solve(products, [cross[1], spread[0, 1]])
    ours = raw_estimates(infer(fit_model(dataset, formula, "linear"), CovarianceType(), 0.95))[1:]
    for estimate, value in zip(ours, best, strict=True):
        assert estimate.value == pytest.approx(value, abs=0.35 * estimate.std_error)


@pytest.mark.parametrize("name", ["numbers", "categories", "many zeros"])
def test_only_gaps_change_and_no_order_matters(name):
    dataset, formula = simulate(CASES[name], np.random.default_rng(3), 120)
    tables, is_gap = impute(dataset, formula, "linear", None), gap_mask(dataset, ["x"])
    for table in tables:
        assert np.array_equal(table["x"][~is_gap], dataset["x"][~is_gap])
        assert not table.columns["x"].is_missing(table["x"]).any()
    assert not np.array_equal(tables[0]["x"], tables[1]["x"])
    order = np.random.default_rng(0).permutation(120)
    again = impute(dataset.reordered(order), replace(formula, terms=formula.terms[::-1]), "linear", None)
    assert again[-1]["x"] == pytest.approx(tables[-1]["x"][order])


def test_a_units_own_value_stays_one_value():
    dataset, formula = simulate(CASES["clustered, a unit's own value"], np.random.default_rng(4))
    x = dataset["x"].copy()
    x[np.flatnonzero(~np.isnan(x))[0]] = np.nan  # a gap that the unit's other rows can fill
    dataset = with_gaps_marked(dataset.with_column(dataset.columns["x"], x), ["x"])
    for table in impute(dataset, formula, "linear", "unit"):
        assert not np.ptp(table["x"].reshape(-1, 50), axis=0).any()
