"""The logistic and count families, against statsmodels and against their definitions."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import optimize, special, stats

import reportgen
from reportgen.inference.calibration import calibrate
from reportgen.models.glm import averaging
from tests.checks import studies

KINDS = ("outcome", "trials", "count", "exposure")
TERMS = [
    (["x"], "x"),
    (["x", "g", "log(z)"], "x + g + np.log(z)"),
    (["poly(x, 2)", "z"], "x + I(x**2) + z"),
    (["x * g"], "x * g"),
    (["x * z"], "x * z"),
]


def simulate(kind, seed, n=None):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    n = n or int(rng.integers(150, 600))
    x, z, g = rng.normal(3, 1, n), rng.lognormal(0, 0.4, n), rng.integers(0, 3, n)
    index, size = 0.6 * (x - 3) + 0.3 * g - 0.4 * z, rng.integers(1, 30, n)
    y, model = {
        "outcome": (rng.binomial(1, special.expit(index)), {}),
        "trials": (rng.binomial(size, special.expit(index)), {"trials": "size"}),
        "count": (rng.poisson(np.exp(index)), {"family": "count"}),
        "exposure": (rng.poisson(size * np.exp(index)), {"exposure": "size"}),
    }[kind]
    others = {"size": size, "w": rng.integers(1, 4, n), "unit": rng.integers(0, 40, n)}
    return pl.DataFrame({"y": y, "x": x, "z": z, "g": np.array(list("abc"))[g], **others}), model


def estimated(frame, predictors, model, **more):
    return studies.estimated(
        frame, predictors=predictors, model={"standard_errors": "classical"} | model, **more
    )


def reference(kind, frame, terms, weights=False, **fitting):
    data = frame.to_pandas()
    family = sm.families.Binomial() if kind in ("outcome", "trials") else sm.families.Poisson()
    options = {"exposure": data["size"]} if kind == "exposure" else {}
    options |= {"var_weights": data["w"]} if weights else {}
    left = "y + I(size - y)" if kind == "trials" else "y"
    return smf.glm(f"{left} ~ {terms}", data, family=family, **options).fit(tol=1e-13, **fitting), data


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(10))
def test_coefficients_errors_and_deviance_agree_with_statsmodels(kind, seed):
    (frame, model), (predictors, terms) = simulate(kind, seed), TERMS[seed % len(TERMS)]
    is_weighted = seed >= len(TERMS) and kind != "trials"
    found = estimated(frame, predictors, model | ({"weights": "w"} if is_weighted else {}))
    fit, _ = reference(kind, frame, terms, is_weighted)
    ours = sorted((c.estimate.value, c.estimate.std_error, c.estimate.low) for c in found.coefficients)
    theirs = sorted(zip(fit.params, fit.bse, fit.conf_int()[0], strict=True))
    assert np.array(ours) == pytest.approx(np.array(theirs), rel=1e-6, abs=1e-8)
    events = found.inference.model.events
    assert (found.working.deviance, events.totals.null_deviance) == pytest.approx(
        (fit.deviance, fit.null_deviance)
    )
    assert events.pearson_dispersion == pytest.approx(fit.pearson_chi2 / fit.df_resid)


@pytest.mark.parametrize("kind", KINDS)
def test_clustered_errors_agree_with_statsmodels(kind):
    frame, model = simulate(kind, 1)
    found = estimated(frame, ["x", "z"], model | {"standard_errors": "cluster", "cluster": "unit"})
    fit, _ = reference(
        kind, frame, "x + z", cov_type="cluster", cov_kwds={"groups": frame["unit"].to_numpy()}
    )
    assert [c.estimate.std_error for c in found.coefficients] == pytest.approx(list(fit.bse), rel=1e-6)


@pytest.mark.parametrize("kind", ["outcome", "count"])
@pytest.mark.parametrize(("predictors", "terms"), TERMS)
def test_the_answer_is_the_averaged_difference_with_its_delta_method_error(kind, predictors, terms):
    frame, model = simulate(kind, 2)
    answer = estimated(frame, predictors, model, study={"compare": ["2.5", "4"]}).focus.overall.estimate
    fit, data = reference(kind, frame, terms)
    low, high = (smf.glm(f"y ~ {terms}", data.assign(x=x)).exog for x in (2.5, 4.0))

    def difference(parameters):
        return fit.family.fitted(high @ parameters).mean() - fit.family.fitted(low @ parameters).mean()

    slopes = optimize.approx_fprime(fit.params.to_numpy(), difference, 1e-7)
    assert answer.value == pytest.approx(difference(fit.params.to_numpy()))
    assert answer.std_error == pytest.approx(np.sqrt(slopes @ fit.cov_params() @ slopes), rel=1e-4)


@pytest.mark.parametrize("predictors", [["x", "g", "z"], ["x * g", "z"], ["x * z", "g"]], ids=str)
def test_pooling_a_large_tables_rows_leaves_its_averages_as_they_are(predictors, monkeypatch):
    frame, model = simulate("outcome", 3, 3000)
    exact = estimated(frame, predictors, model).focus.overall.estimate
    monkeypatch.setattr(averaging, "MOST_ROWS_APART", 100)
    pooled = estimated(frame, predictors, model).focus.overall.estimate
    assert pooled.figures == pytest.approx(exact.figures, abs=5e-5)


def test_a_large_table_started_from_its_sample_reaches_the_same_fit():
    frame, model = simulate("outcome", 4, 70_000)
    found, (fit, _) = estimated(frame.select("y", "x"), ["x"], model), reference("outcome", frame, "x")
    assert [c.estimate.value for c in found.coefficients] == pytest.approx(list(fit.params), rel=1e-7)
    assert [c.estimate.std_error for c in found.coefficients] == pytest.approx(list(fit.bse), rel=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_separation_by_a_combination_gets_firths_fit_and_profile_ranges(seed):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, 40))
    y, design = (x + z > 0).astype(int), np.column_stack([np.ones(40), x, z])

    def misfit(parameters):
        index = design @ parameters
        information = design.T @ (design * (special.expit(index) * special.expit(-index))[:, None])
        return 2 * np.sum(np.logaddexp(0, index) - y * index) - np.linalg.slogdet(information)[1]

    found = estimated(pl.DataFrame({"y": y, "x": x, "z": z}), ["x", "z"], {})
    best = optimize.minimize(misfit, np.zeros(3), tol=1e-9)
    assert found.inference.model.events.separation.rows == 40
    assert [c.estimate.value for c in found.coefficients] == pytest.approx(best.x, rel=2e-3, abs=1e-3)
    slope = found.coefficients[1].estimate
    for limit in (slope.low, slope.high):
        start = best.x[[0, 2]] * limit / best.x[1]
        held = optimize.minimize(lambda rest, at=limit: misfit(np.insert(rest, 1, at)), start, tol=1e-9)
        assert held.fun - best.fun == pytest.approx(stats.chi2.ppf(0.95, 1), abs=0.02)
    assert slope.p_value < 0.001 and found.focus.test.p_value < 0.001


def test_a_group_with_no_events_gets_half_of_one():
    frame = pl.DataFrame({"g": list("ab") * 10, "y": [0, 3] * 10})
    model = estimated(frame, ["g"], {"family": "count"}).inference.model
    assert model.predict({"g": [0, 1]}).values == pytest.approx([0.05, 3.05], rel=1e-4)


def test_a_far_row_is_not_separation():
    frame, _ = simulate("outcome", 5)
    frame = pl.concat([frame.select("y", "x"), pl.DataFrame({"y": [1], "x": [3000.0]})])
    assert estimated(frame, ["x"], {}).inference.model.events.separation is None


def test_the_auc_is_mann_and_whitneys():
    frame, _ = simulate("outcome", 6)
    yes, no = (frame.filter(pl.col("y") == value)["x"].to_numpy() for value in (1, 0))
    found = calibrate(estimated(frame, ["x"], {}).inference.model.events, is_chance=True)
    assert found.auc == pytest.approx(stats.mannwhitneyu(yes, no).statistic / len(yes) / len(no), abs=1e-3)


def test_a_single_count_gets_the_negative_binomials_range():
    rng = np.random.default_rng(7)
    x = rng.normal(size=5000)
    frame = pl.DataFrame({"x": x, "y": rng.poisson(np.exp(2 + 0.3 * x) * rng.gamma(2, 0.5, 5000))})
    spec = {"response": "y", "predictors": ["x"], "model": {"family": "count"}, "predict": [{"x": 0}]}
    (found,) = reportgen.build(spec, data=frame).to_dict()["predictions"]
    expected = stats.nbinom.ppf([0.025, 0.975], 2, 2 / (2 + np.exp(2)))
    assert [found["pi_low"], found["pi_high"]] == pytest.approx(expected, abs=1)


def test_units_that_agree_only_faintly_are_mostly_clustered_on():
    site, clustered = np.repeat(np.arange(40), 8), 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        x, level = rng.normal(size=(2, 40))[:, site]
        y = rng.binomial(1, special.expit(0.5 * level))
        frame = pl.DataFrame({"site": [f"s{i}" for i in site], "x": x, "y": y})
        found = estimated(frame, ["x"], {"standard_errors": "auto"})
        clustered += found.inference.covariance_type.clusters == ("site",)
    assert clustered >= 13


def test_a_gap_between_chances_is_clear_just_when_its_coefficient_is():
    disagreements = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        x = rng.lognormal(size=60)
        frame = pl.DataFrame({"x": x, "y": (rng.logistic(size=60) < 0.5 - 0.5 * x).astype(int)})
        found = estimated(frame, ["x"], {"standard_errors": "classical"})
        disagreements += found.focus.overall.estimate.is_clear != found.coefficients[1].estimate.is_clear
    assert disagreements == 0
