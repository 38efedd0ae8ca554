"""Fixed and random levels, and the kinds of weights, against statsmodels and against their definitions."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, stats

import reportgen
from tests.report import scenarios
from tests.report.reading import warned


def panel(seed=0, units=14, periods=7, kept=0.8):
    rng = np.random.default_rng(seed)
    unit, period = np.divmod(np.arange(units * periods), periods)
    level = rng.normal(size=units)
    frame = pd.DataFrame(
        {
            "store": [f"s{i:02}" for i in unit],
            "year": 2000 + period,
            "shift": rng.choice(list("abc"), len(unit)),
            "region": np.where(unit % 2, "north", "south"),
            "size": (unit % 5).astype(float),
            "x": rng.normal(size=len(unit)) + level[unit],
            "g": rng.choice(["p", "q"], len(unit)),
            "w": rng.uniform(0.5, 2, len(unit)),
        }
    )
    index = 0.4 * frame.x + 0.3 * (frame.g == "q") + level[unit] + 0.1 * period
    frame["y"], frame["n"] = rng.normal(index), rng.poisson(np.exp(2 + index / 2) * frame.w)
    return frame[rng.random(len(frame)) < kept].reset_index(drop=True)


def build(frame, response="y", predictors=("x", "g"), spec=None, **model):
    return reportgen.build(
        {"response": response, "predictors": list(predictors), "model": {k: v for k, v in model.items() if v}}
        | (spec or {}),
        data=frame,
    )


def figures(report, key, terms=("x", "g[q]")):
    rows = {row["term"]: row for row in report.model["coefficients"]}
    return [rows[term][key] for term in terms]


def dummies(within):
    return " + ".join(f"C({name})" for name in within)


OURS = ["x", "g[T.q]"]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "within", [["store"], ["store", "year"], ["year", "store", "shift"], ["store", "region"]], ids=str
)
def test_absorbed_levels_equal_a_column_for_each(within, weights):
    frame = panel()
    report = build(frame, within=within, weights=weights, standard_errors="classical")
    nested = [name for name in within if name != "region"]
    full, levels = (
        smf.wls(f"y ~ {terms}{dummies(nested)}", frame, weights=frame.w if weights else 1.0).fit()
        for terms in ("x + g + ", "")
    )
    assert figures(report, "estimate") == pytest.approx(list(full.params[OURS]), rel=1e-9)
    assert figures(report, "std_error") == pytest.approx(list(full.bse[OURS]), rel=1e-9)
    assert report.model["df_residual"] == full.df_resid
    assert report.model["r_squared"] == pytest.approx(full.rsquared)
    assert report.model["within_r_squared"] == pytest.approx(1 - full.ssr / levels.ssr)


def test_levels_that_share_no_rows_cost_fewer_degrees_of_freedom():
    frame = panel(kept=1)
    frame["year"] += 50 * (frame.region == "north")
    report = build(frame, within=["store", "year"], standard_errors="classical")
    columns = np.column_stack([pd.get_dummies(frame.store), pd.get_dummies(frame.year)]).astype(float)
    assert report.model["df_residual"] == len(frame) - 2 - np.linalg.matrix_rank(columns)


@pytest.mark.parametrize("within", [["store"], ["store", "year"]], ids=str)
def test_counts_within_units_equal_a_column_for_each(within):
    frame = panel()
    case = {"x": 0.5, "g": "q", "store": "s03", "w": 2} | ({"year": 2002} if "year" in within else {})
    report = build(
        frame, "n", spec={"predict": [case]}, within=within, exposure="w", standard_errors="classical"
    )
    full = smf.glm(
        f"n ~ x + g + {dummies(within)}", frame, family=sm.families.Poisson(), exposure=frame.w
    ).fit(tol=1e-12)
    assert figures(report, "estimate") == pytest.approx(list(full.params[OURS]), rel=1e-7)
    assert figures(report, "std_error") == pytest.approx(list(full.bse[OURS]), rel=1e-6)
    assert report.model["deviance"] == pytest.approx(full.deviance)
    expected = full.predict(pd.DataFrame([case]), exposure=np.array([2.0]))[0]
    assert report.to_dict()["predictions"][0]["estimate"] == pytest.approx(expected, rel=1e-6)
    answer = report.to_dict()["answer"]
    rates = (
        full.predict(frame.assign(x=answer[end]), exposure=frame.w).sum() / frame.w.sum()
        for end in ("from", "to")
    )
    assert [answer["expected_from"], answer["expected_to"]] == pytest.approx(list(rates), rel=1e-6)


def test_named_clusters_do_not_pay_for_the_levels_inside_them():
    frame = panel()
    report = build(frame, within=["store"], standard_errors="cluster", cluster="store")
    columns = frame.assign(q=frame.g == "q")[["y", "x", "q"]].astype(float)
    demeaned = columns - columns.groupby(frame.store).transform("mean")
    expected = smf.ols("y ~ x + q", demeaned).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(frame.store)[0]}
    )
    assert figures(report, "std_error") == pytest.approx(list(expected.bse[1:]))


def test_pairs_in_an_experiment_give_the_paired_t_test():
    rng = np.random.default_rng(1)
    before, change = rng.normal(50, 10, 15), rng.normal(2, 1, 15)
    frame = pd.DataFrame(
        {"pair": [*range(15)] * 2, "arm": ["a"] * 15 + ["b"] * 15, "y": [*before, *(before + change)]}
    )
    report = build(frame, predictors=["arm"], spec={"study": {"design": "experiment"}}, within=["pair"])
    answer = report.to_dict()["answer"]
    assert (answer["ci_low"], answer["ci_high"]) == pytest.approx(
        stats.ttest_1samp(change, 0).confidence_interval()
    )


def test_a_known_unit_is_predicted_as_its_own_column_would_and_a_new_one_more_widely():
    frame, case = panel(), {"x": 0.5, "g": "q"}
    cases = [case | {"store": "s03"}, case | {"store": "opened today"}, case]
    known, new, unnamed = build(
        frame, spec={"predict": cases}, within=["store"], standard_errors="classical"
    ).to_dict()["predictions"]
    expected = (
        smf.ols("y ~ x + g + C(store)", frame)
        .fit()
        .get_prediction(pd.DataFrame(cases[:1]))
        .summary_frame()
        .iloc[0]
    )
    assert [known[key] for key in ("estimate", "ci_low", "ci_high")] == pytest.approx(
        list(expected[["mean", "mean_ci_lower", "mean_ci_upper"]])
    )
    assert known["pi_high"] - known["pi_low"] == pytest.approx(
        expected.obs_ci_upper - expected.obs_ci_lower, rel=0.02
    )
    assert new["pi_high"] - new["pi_low"] > 1.2 * (known["pi_high"] - known["pi_low"])
    assert (new["estimate"], new["pi_low"]) == (unnamed["estimate"], unnamed["pi_low"])


def restricted_likelihood(frame, variances):
    """Minus twice its log, and the coefficients with their covariance, from the full matrices."""
    design = np.column_stack([np.ones(len(frame)), frame.x, frame["size"]])
    same = frame.store.to_numpy(str)[:, None] == frame.store.to_numpy(str)
    inverse = np.linalg.inv(variances[0] * np.eye(len(frame)) + variances[1] * same)
    covariance = np.linalg.inv(design.T @ inverse @ design)
    coefficients = covariance @ design.T @ inverse @ frame.y
    gaps = frame.y - design @ coefficients
    return (
        gaps @ inverse @ gaps - np.linalg.slogdet(inverse)[1] - np.linalg.slogdet(covariance)[1],
        coefficients,
        covariance,
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_intercepts_have_the_restricted_maximum_and_satterthwaites_degrees_of_freedom(seed):
    frame, terms = panel(seed), ("(Intercept)", "x", "size")
    report = build(frame, predictors=["x", "size"], random="store", standard_errors="classical")
    best = optimize.minimize(
        lambda logs: restricted_likelihood(frame, np.exp(logs))[0],
        [0.0, 0.0],
        method="Nelder-Mead",
        options={"xatol": 1e-7},
    )
    variances = np.exp(best.x)
    _, coefficients, covariance = restricted_likelihood(frame, variances)
    assert [report.model["residual_sd"], report.model["random"]["sd"]] == pytest.approx(
        np.sqrt(variances), rel=1e-5
    )
    assert report.model["random"]["icc"] == pytest.approx(variances[1] / variances.sum(), rel=1e-5)
    assert figures(report, "estimate", terms) == pytest.approx(coefficients, rel=1e-4)
    doubt = 2 * np.linalg.inv(
        sm.tools.numdiff.approx_hess(variances, lambda at: restricted_likelihood(frame, at)[0])
    )
    slopes = sm.tools.numdiff.approx_fprime(
        variances, lambda at: restricted_likelihood(frame, at)[2].diagonal()
    )
    expected = 2 * covariance.diagonal() ** 2 / np.einsum("ij,jk,ik->i", slopes, doubt, slopes)
    assert figures(report, "df", terms) == pytest.approx(expected, rel=1e-3)


def test_units_are_ranked_by_their_shrunken_levels_and_named_only_on_request():
    frame = panel()
    plain, ranked = (
        build(frame, spec={"output": output}, random="store") for output in ({}, {"rank_units": 2})
    )
    levels = pd.Series(
        {
            name: own.iloc[0]
            for name, own in smf.mixedlm("y ~ x + g", frame, groups="store").fit().random_effects.items()
        }
    )
    expected = levels.sort_values(ascending=False).iloc[[0, 1, -2, -1]]
    ranking = ranked.to_dict()["units"]["ranking"]
    assert [unit["unit"] for unit in ranking] == list(expected.index)
    assert [unit["estimate"] for unit in ranking] == pytest.approx(list(expected), rel=1e-3)
    assert not any(name in json.dumps(plain.to_dict()) for name in frame.store)


def test_the_share_between_balanced_units_has_its_exact_range():
    frame = panel(kept=1)
    frame["x"] = np.tile(np.arange(7.0), 14)
    share = build(frame, predictors=["x"], random="store").to_dict()["units"]["share_between"]
    table = sm.stats.anova_lm(smf.ols("y ~ C(store) + x", frame).fit())
    limits = table.F.iloc[0] / stats.f.ppf([0.975, 0.025], 13, table.df.iloc[-1])
    assert [share["ci_low"], share["ci_high"]] == pytest.approx((limits - 1) / (limits + 6), rel=1e-3)


def test_units_that_do_not_differ_leave_the_ordinary_line():
    frame = panel()
    frame["y"] -= frame.groupby("store").y.transform("mean")
    frame["x"] -= frame.groupby("store").x.transform("mean")
    report = build(frame, predictors=["x"], random="store", standard_errors="classical")
    assert report.model["random"]["icc"] == 0
    assert figures(report, "std_error", ["x"]) == pytest.approx([smf.ols("y ~ x", frame).fit().bse["x"]])


def test_rows_that_nothing_can_be_compared_with_are_accounted_for():
    frame = panel(kept=1).iloc[6:].copy()
    frame.loc[frame.store == "s01", "n"] = 0
    report = build(frame, "n", within=["store"], family="count")
    data = report.to_dict()["data"]
    assert {one["reason"]: one["count"] for one in data["dropped"]} == {"alone": 1, "no_events": 7}
    assert data["rows_used"] == len(frame) - 8


@pytest.mark.parametrize("family", ["linear", "count"])
def test_frequency_weights_equal_the_expanded_table(family):
    frame = panel().assign(times=lambda rows: (rows.w * 2).round())[["n", "x", "g", "times"]]
    counted = build(
        frame, "n", family=family, weights="times", weights_are="frequency", standard_errors="hc3"
    )
    expanded = build(frame.loc[frame.index.repeat(frame.times)], "n", family=family, standard_errors="hc3")
    for key in ("estimate", "ci_low"):
        assert figures(counted, key) == pytest.approx(figures(expanded, key))
    assert counted.to_dict()["weighting"]["effective_size"] == frame.times.sum()


def test_sampling_weights_get_a_sandwich_whatever_their_unit():
    frame = panel(units=60)[["y", "x", "g", "w"]].sample(frac=1, random_state=0)
    reports = [
        build(frame.assign(w=frame.w * unit), weights="w", weights_are="sampling") for unit in (1, 1000)
    ]
    root = np.sqrt(frame.w.to_numpy())
    design = np.column_stack([root, root * frame.x, root * (frame.g == "q")])
    expected = sm.OLS(frame.y.to_numpy() * root, design).fit(cov_type="HC3")
    for report in reports:
        assert figures(report, "std_error") == pytest.approx(expected.bse[1:])
        assert report.to_dict()["weighting"]["effective_size"] == pytest.approx(
            frame.w.sum() ** 2 / (frame.w**2).sum()
        )
    assert reports[0].headline == reports[1].headline


def test_rows_of_great_sampling_weight_are_no_outliers():
    rng = np.random.default_rng(2)
    x = rng.normal(size=600)
    frame = pl.DataFrame({"x": x, "y": rng.normal(x), "w": np.where(rng.random(600) < 0.05, 40.0, 1.0)})
    assert build(frame, predictors=["x"], weights="w", weights_are="sampling").verdict == "usable"


@pytest.mark.parametrize(
    ("predictors", "model", "cause"),
    [
        (["size", "x"], {"within": ["store"]}, "'size' is the same in all the rows of each 'store'"),
        (["age", "x"], {"within": ["store", "year"]}, "'store' and 'year' are allowed for, 'age'"),
        (["x", "store"], {"within": ["store"]}, "Each 'store' has a level of its own"),
        (["x"], {"within": ["w"]}, "No row is left to compare"),
        (["x"], {"random": "w"}, "Hardly any 'w' has more than one row"),
        (["x"], {"random": "region"}, "'region' has 2 levels"),
        (["x"], {"random": "store", "within": ["year"]}, "fixed levels or random ones"),
        (["x"], {"random": "store", "family": "count"}, "need a measured response"),
        (["x"], {"within": ["store"], "family": "logistic", "trials": "most"}, "family: linear"),
        (["x"], {"weights": "w", "weights_are": "frequency"}, "counts cases, but data row 1"),
        (["x"], {"weights_are": "sampling"}, "Name that column"),
        (["x"], {"weights": "w", "weights_are": "sampling", "standard_errors": "classical"}, "Classical"),
    ],
)
def test_what_cannot_be_estimated_is_refused_by_name(predictors, model, cause):
    frame = panel().assign(age=lambda rows: rows.year - 1970 + rows["size"], most=1000)
    with pytest.raises(reportgen.InputError, match=cause):
        build(frame, "n", predictors, **model)


def test_a_large_panel_of_small_units_is_checked_on_whole_units():
    rng = np.random.default_rng(3)
    unit = rng.integers(0, 15_000, 60_000)
    x = rng.uniform(0, 4, len(unit))
    y = rng.normal(0, 5, 15_000)[unit] + (x - 1) ** 2 + rng.normal(size=len(unit))
    report = build(pl.DataFrame({"unit": unit, "x": x, "y": y}), predictors=["x"], within=["unit"])
    assert list(warned(report)) == ["curvature"]


def test_one_wrong_value_is_one_outlier_though_it_moves_its_units_level():
    frame = panel(units=30, periods=4, kept=1)
    frame.loc[17, "y"] += 60
    findings = build(frame, within=["store"]).to_dict()["findings"]
    assert [one["rows"] for one in findings if one["code"] in ("outlier", "influential_point")] == [[18]]


@pytest.mark.parametrize(
    ("name", "code", "within"),
    [
        ("confounded_stores", "within_between", ["store"]),
        ("shared_years", "common_periods", ["store", "year"]),
    ],
)
def test_the_suggested_levels_mend_the_slope(name, code, within):
    results = scenarios.build(name).to_dict()
    assert [finding["code"] for finding in results["findings"] if finding["severity"] != "note"] == [code]
    assert results["suggested_spec"]["model"] == {"within": within}
    mended = scenarios.build(name, model={"within": within})
    assert mended.verdict == "usable"
    assert figures(mended, "estimate", ["x"]) == pytest.approx([2], abs=0.2)


def test_blocks_that_blur_the_answer_are_offered_as_levels():
    frame = panel(units=12, periods=2, kept=1)[["store", "y"]].assign(arm=["a", "b"] * 12)
    frame["y"] = np.repeat(np.random.default_rng(4).normal(0, 10, 12), 2) + frame.y / 5 + (frame.arm == "b")
    assert build(frame, predictors=["arm"]).to_dict()["suggested_spec"]["model"] == {"within": ["store"]}


def test_the_headline_says_what_is_compared():
    assert "compares each store with itself" in scenarios.build("within_stores").headline
    assert "all’interno di ogni store" in scenarios.build("within_stores", "it").headline
