import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.diagnostic import het_breuschpagan, linear_reset
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson

from tests.model.designs import MODELS, column, our_name, random_table, results, sides

ERRORS = {
    "classical": ({}, {}),
    "hc3": ({}, {"cov_type": "HC3"}),
    "hac": ({"lags": 3}, {"cov_type": "HAC", "cov_kwds": {"maxlags": 3, "use_correction": True}}),
    "cluster": ({"cluster": "unit"}, {"cov_type": "cluster"}),
}


def close(expected, rel=1e-8):
    return pytest.approx(expected, rel=rel, abs=1e-13)


def assert_same_coefficients(model, theirs):
    ours = {sides(row["term"]): row for row in model["coefficients"]}
    assert ours.keys() == {our_name(name) for name in theirs.params.index}
    for name, (low, high) in theirs.conf_int().iterrows():
        row = ours[our_name(name)]
        assert [row[key] for key in ("estimate", "std_error", "p_value", "ci_low", "ci_high")] == close(
            [theirs.params[name], theirs.bse[name], theirs.pvalues[name], low, high], 1e-7
        )


@pytest.mark.parametrize("kind", ERRORS)
@pytest.mark.parametrize(("seed", "model"), list(enumerate(MODELS)))
def test_coefficients_and_their_errors(seed, model, kind):
    table, (options, covariance) = random_table(seed), ERRORS[kind]
    if kind == "cluster":
        covariance = covariance | {"cov_kwds": {"groups": table.unit}}
    theirs = smf.ols(f"y ~ {model[1]}", table).fit(use_t=True, **covariance)
    ours = results(table, model[0], time="t", model={"standard_errors": kind, **options})["model"]
    assert_same_coefficients(ours, theirs)
    assert [ours["f"], ours["f_p_value"]] == close([theirs.fvalue, theirs.f_pvalue], 1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize(("seed", "model"), list(enumerate(MODELS[:4])))
def test_weights_with_and_without_an_intercept(seed, model, intercept):
    table = random_table(100 + seed)
    theirs = smf.wls(f"y ~ {int(intercept)} + {model[1]}", table, weights=table.w).fit()
    ours = results(table, model[0], model={"weights": "w", "intercept": intercept})["model"]
    assert_same_coefficients(ours, theirs)
    assert [ours["r_squared"], ours["adj_r_squared"], ours["ss_residual"]] == close(
        [theirs.rsquared, theirs.rsquared_adj, theirs.ssr]
    )
    assert ours["r_squared_is_centred"] is intercept


def test_with_no_intercept_a_category_keeps_every_level():
    table = random_table(5)
    ours = results(table, ["a * g"], model={"intercept": False})["model"]
    assert_same_coefficients(ours, smf.ols("y ~ 0 + g + a + a:g", table).fit())


@pytest.mark.parametrize(("seed", "model"), list(enumerate(MODELS)))
def test_diagnostics(seed, model):
    table = random_table(200 + seed)
    theirs, ours = smf.ols(f"y ~ {model[1]}", table).fit(), results(table, model[0])
    tests = ours["tests"]
    assert list(tests["breusch_pagan"].values()) == close(
        het_breuschpagan(theirs.resid, theirs.model.exog)[:2]
    )
    assert tests["durbin_watson"]["statistic"] == close(durbin_watson(theirs.resid))
    if model[0] == ["g * h"]:
        assert tests["reset"] is None  # one mean for each cell leaves nothing to add
    else:
        assert tests["reset"]["statistic"] == close(linear_reset(theirs, 3, use_f=True).statistic, 1e-4)
    measures = theirs.get_influence()
    rows = np.array(column(ours["unusual_rows"], "row")) - 1
    assert rows[0] == measures.cooks_distance[0].argmax()
    assert column(ours["unusual_rows"], "leverage") == close(measures.hat_matrix_diag[rows])
    assert column(ours["unusual_rows"], "studentized") == close(measures.resid_studentized_external[rows])
    assert column(ours["unusual_rows"], "cooks_distance") == close(measures.cooks_distance[0][rows])


@pytest.mark.parametrize("model", [MODELS[1], *MODELS[4:8]])
def test_type_two_tests(model):
    table = random_table(300)
    theirs = anova_lm(smf.ols(f"y ~ {model[1]}", table).fit(), typ=2).drop("Residual")
    ours = {sides(row["term"]): row for row in results(table, model[0])["model"]["terms"]}
    for name, row in theirs.iterrows():
        assert [ours[sides(name)][key] for key in ("ss", "df", "f", "p_value")] == close(list(row), 1e-7)


def test_betas_vifs_shares_and_simple_slopes():
    table = random_table(301)
    table["b"] += 2 * table.a
    full, ours = smf.ols("y ~ a + b + c", table).fit(), results(table, ["a", "b", "c"])
    standardised = smf.ols("y ~ a + b + c", table[["y", "a", "b", "c"]].apply(stats.zscore)).fit()
    for i, name in enumerate("abc", 1):
        row, effect = ours["model"]["coefficients"][i], ours["effects"][i - 1]
        assert row["beta"] == close(standardised.params[name])
        assert row["vif"] == close(variance_inflation_factor(full.model.exog, i))
        without = smf.ols(f"y ~ a + b + c - {name}", table).fit()
        assert ours["model"]["terms"][i - 1]["unique_r_squared"] == close(full.rsquared - without.rsquared)
        assert effect["overall_alone"] == close(stats.linregress(table[name], table.y).slope * effect["step"])


def test_generalised_vif():
    table = random_table(302)
    table["a"] += 2 * (table.g == "west")
    correlation = np.corrcoef(smf.ols("y ~ g + a + b", table).exog[:, 1:].T)
    det = np.linalg.det
    expected = det(correlation[:2, :2]) * det(correlation[2:, 2:]) / det(correlation)
    assert results(table, ["g", "a", "b"])["model"]["terms"][0]["vif"] == close(expected)


def test_correlations_with_ties():
    table = random_table(303).round({"a": 0, "y": 0})
    (ours,) = results(table, ["a"])["correlations"]
    assert [ours["covariance"], ours["pearson"], ours["spearman"]] == close(
        [
            np.cov(table.y, table.a, ddof=0)[0, 1],
            stats.pearsonr(table.y, table.a)[0],
            stats.spearmanr(table.y, table.a)[0],
        ]
    )


def test_predictions_come_back_from_a_log():
    table, case = random_table(304), {"a": 3.0, "g": "south"}
    theirs = smf.ols("np.log(y) ~ np.log(a) + g", table).fit()
    frame = theirs.get_prediction(pd.DataFrame([case])).summary_frame(alpha=0.1)
    ours = results(table, ["log(a)", "g"], response="log(y)", predict=[case], model={"confidence": 0.9})
    keys = ("estimate", "ci_low", "ci_high", "pi_low", "pi_high")
    assert [ours["predictions"][0][key] for key in keys] == close(
        np.exp(frame.drop(columns="mean_se").iloc[0]).tolist()
    )


def test_a_weighted_case_needs_its_weight():
    table = random_table(305)
    cases = [{"a": 3.0}, {"a": 3.0, "w": 2.5}]
    without, given = results(table, ["a"], predict=cases, model={"weights": "w"})["predictions"]
    weighted = smf.wls("y ~ a", table, weights=table.w).fit()
    theirs = weighted.get_prediction(pd.DataFrame(cases[:1]), weights=[2.5])
    assert without["pi_low"] is None
    assert [given["pi_low"], given["pi_high"]] == close(theirs.conf_int(obs=True)[0])


def test_ancova():
    table = random_table(306)
    fits = {terms: smf.ols(f"y ~ {terms}", table).fit() for terms in ("a + b", "a + b + g", "(a + b) * g")}
    ours, additive = results(table, ["a", "b", "g"])["ancova"], fits["a + b + g"]
    at_means = pd.DataFrame({"g": ["north", "south", "west"], "a": table.a.mean(), "b": table.b.mean()})
    means = additive.get_prediction(at_means)
    assert column(ours["adjusted_means"], "estimate") == close(means.predicted_mean)
    assert column(ours["adjusted_means"], "std_error") == close(means.se_mean)
    assert column(ours["adjusted_means"], "raw_mean") == close(table.groupby("g").y.mean().tolist())
    assert [ours["ss_covariates"], ours["ss_between"]] == close(
        [fits["a + b"].ess, fits["a + b"].ssr - additive.ssr]
    )
    assert ours["equal_slopes_p_value"] == close(fits["(a + b) * g"].compare_f_test(additive)[1], 1e-7)
    pairs = additive.t_test_pairwise("g").result_frame
    assert column(ours["differences"], "estimate") == close(pairs.coef.tolist())
    assert column(ours["differences"], "p_value") == close(
        stats.studentized_range.sf(pairs.t.abs() * 2**0.5, 3, additive.df_resid), 1e-6
    )


def test_slopes_by_group_and_exact_percentages():
    table = random_table(307)
    theirs = smf.ols("np.log(y) ~ 0 + g + c:g", table).fit()
    effect = results(table, ["c * g"], response="log(y)", variables={"c": {"step": 2}})["effects"][0]
    for row in effect["comparisons"][1:]:
        name = f"c:g[{row['given']['g']}]"
        expected = 100 * np.expm1(2 * np.array([theirs.params[name], *theirs.conf_int().loc[name]]))
        assert list(row["percent"].values()) == close(expected)
    assert len(effect["comparisons"]) == 4


def test_a_turning_point_by_the_delta_method():
    table = random_table(308)
    table["y"] -= (table.c - 1) ** 2
    theirs = smf.ols("y ~ c + I(c**2)", table).fit()
    _, linear, square = theirs.params
    gradient = np.array([0, -1 / (2 * square), linear / (2 * square**2)])
    reach = stats.t.ppf(0.975, theirs.df_resid) * np.sqrt(gradient @ theirs.cov_params() @ gradient)
    (point,) = results(table, ["poly(c, 2)"])["effects"][0]["turning_points"]
    peak = -linear / (2 * square)
    assert [point["at"], point["ci_low"], point["ci_high"]] == close([peak, peak - reach, peak + reach])
    assert point["is_peak"]


def test_retest():
    rng = np.random.default_rng(309)
    first = rng.normal(50, 10, 40)
    second = rng.normal(first + 2, 4)
    ours = results(pd.DataFrame({"a": first, "y": second}), ["a"], study={"design": "test_retest"})[
        "test_retest"
    ]
    paired, gaps = stats.ttest_rel(second, first), second - first
    assert [ours["shift"][key] for key in ("p_value", "ci_low", "ci_high")] == close(
        [paired.pvalue, *paired.confidence_interval()]
    )
    assert ours["limits_of_agreement"] == close(stats.norm.interval(0.95, gaps.mean(), gaps.std(ddof=1)))
    long = pd.DataFrame({"v": [*first, *second], "who": [*range(40)] * 2, "when": [0] * 40 + [1] * 40})
    subjects, occasions, error = anova_lm(smf.ols("v ~ C(who) + C(when)", long).fit()).mean_sq
    assert ours["icc"] == close((subjects - error) / (subjects + error + 2 * (occasions - error) / 40))
    # Shrout and Fleiss's (1979) range for ICC(2,1), with two occasions.
    icc, ratio = ours["icc"], occasions / error
    rest = 40 * (1 + icc) - 2 * icc
    df = 39 * (2 * icc * ratio + rest) ** 2 / (39 * (2 * icc * ratio) ** 2 + rest**2)
    f = stats.f.ppf([0.975, 0.025], 39, df)
    assert ours["icc_ci"] == close(
        40 * (subjects - f * error) / (f * (2 * occasions + 38 * error) + 40 * subjects)
    )
