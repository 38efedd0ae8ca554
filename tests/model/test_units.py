"""Ranges under `auto` when rows share a unit."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import reportgen
from reportgen.inference.covariance import units as unit_module
from reportgen.inference.covariance.units import unit_covariance
from reportgen.models import least_squares
from tests.checks.studies import coefficient, estimated, finding, judged, line, panel, results, warnings
from tests.model.designs import cr2


def assigned(units=24, treated=12, seed=0, name="k"):
    """`g` is given to whole units, of uneven sizes, and does nothing."""
    rng = np.random.default_rng(seed)
    codes = rng.permutation(np.repeat(np.arange(units), rng.integers(4, 20, units)))
    x = rng.normal(size=len(codes))
    y = 50 + x + rng.normal(0, 1, units)[codes] + rng.normal(size=len(codes))
    is_treated = rng.permutation(units)[codes] < treated
    return pd.DataFrame({"y": y, "x": x, "g": np.where(is_treated, "b", "a"), name: codes})


def pairs(units=10):
    rng = np.random.default_rng(3)
    patient, is_new = np.repeat(np.arange(units), 2), np.tile([0, 1], units)
    y = rng.normal(50 + rng.normal(0, 12, units)[patient] + 1.5 * is_new)
    return pd.DataFrame({"patient": patient, "g": np.where(is_new, "b", "a"), "y": y})


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("block_cells", [1 << 17, 50])
def test_cr2_and_its_degrees_of_freedom_are_bell_and_mccaffreys(is_weighted, block_cells, monkeypatch):
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", block_cells)
    table = assigned(treated=6).assign(w=lambda t: 1 + is_weighted * (np.arange(len(t)) % 3))
    fit = estimated(table, predictors=["g", "x"], model={"weights": "w"}).working
    covariance, roots = unit_covariance(fit, "k"), np.sqrt(table.w.to_numpy())
    design = np.column_stack([np.ones(len(table)), table.g == "b", table.x]) * roots[:, None]
    for contrast in ([1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, -2]):
        direction = fit.to_basis(contrast @ fit.design.to_raw)
        found = np.sqrt(covariance.variances(direction[None])[0]), covariance.support(direction).df
        assert found == pytest.approx(cr2(design, table.y * roots, table.k.to_numpy(), contrast))


def test_units_of_little_leverage_need_not_be_decomposed(monkeypatch):
    table = assigned(200, 100)
    exact = coefficient(results(table, predictors=["g"])["model"], "g[b]")
    monkeypatch.setattr(unit_module, "_MOST_HEAVY", 20)
    rough = coefficient(results(table, predictors=["g"])["model"], "g[b]")
    assert rough["std_error"] == pytest.approx(exact["std_error"], rel=0.005)
    assert rough["df"] == pytest.approx(exact["df"], rel=0.05)


@pytest.mark.parametrize("spelling", [int, "u{}".format, lambda code: 0.37 * code])
def test_any_column_can_name_the_units_of_any_coefficient(spelling):
    table = assigned()
    model = results(table.assign(k=table.k.map(spelling)), predictors=["x", "g"])["model"]
    fit = smf.ols("y ~ x + g", table).fit()
    between, within = coefficient(model, "g[b]"), coefficient(model)
    assert (between["std_error"], between["df"]) == pytest.approx(
        cr2(fit.model.exog, table.y, table.k, [0, 1, 0])
    )
    assert (within["std_error"], within["df"]) == pytest.approx((fit.bse["x"], fit.df_resid))


def test_a_terms_test_agrees_with_its_range():
    model = results(assigned(), predictors=["g", "x"])["model"]
    assert [t["p_value"] for t in model["terms"]] == pytest.approx(
        [c["p_value"] for c in model["coefficients"][1:]], rel=1e-6, abs=0
    )


def test_a_column_with_one_huge_level_neither_narrows_nor_blows_up_a_range():
    table, rng = line(1000)
    table["site"] = np.concatenate([np.repeat(np.arange(1, 11), 2), np.zeros(980, int)])
    table["y"] += rng.normal(0, 3, 11)[table.site]
    classical = smf.ols("y ~ x", table).fit().conf_int().loc["x"]
    found = coefficient(results(table)["model"])
    assert 0.95 < (found["ci_high"] - found["ci_low"]) / (classical[1] - classical[0]) < 1.5


def test_a_category_with_one_huge_level_is_not_called_units():
    table, rng = line(1000)
    codes = np.concatenate([np.repeat(np.arange(1, 11), 2), np.zeros(980, int)])
    table = table.assign(roof=[f"r{code}" for code in codes], y=table.y + rng.normal(0, 2, 11)[codes])
    assert finding(results(table), "grouped_rows") is None


def test_a_band_of_the_response_names_no_units():
    table, _ = line(600, slope=0.5)
    table["grade"] = pd.qcut(table.y, 12, labels=list("qwertyuiopas")).astype(str)
    assert results(table)["model"]["standard_errors"] == "classical"


@pytest.mark.parametrize(("units", "treated"), [(30, 15), (30, 2), (30, 1), (8, 1)])
def test_a_placebo_given_to_whole_units_is_seldom_called_a_link(units, treated):
    fits = (estimated(assigned(units, treated, seed), predictors=["g"]) for seed in range(60))
    assert sum(fit.focus.overall.estimate.is_clear for fit in fits) <= 7


@pytest.mark.parametrize(
    ("units", "treated", "source"), [(30, 1, "permutation"), (14, 2, "permutation"), (8, 1, "spread")]
)
def test_one_or_two_units_are_named(units, treated, source):
    found = judged(assigned(units, treated, name="store"), predictors=["g"]).findings
    few = next(one for one in found if one.code == "few_units")
    assert (few.severity, few.evidence.carriers, few.evidence.source) == ("caution", treated, source)


def test_the_range_for_one_unit_reaches_as_far_as_the_others_differ():
    table = assigned(41, 1, name="store")
    means = table.groupby("store").y.transform("mean")
    table["y"] += 30 * (table.store.isin([3, 4, 5]) & (table.g == "a")) - means
    found = coefficient(results(table, predictors=["g"])["model"], "g[b]")
    assert (found["ci_high"] - found["ci_low"]) / 2 == pytest.approx(28, rel=0.1)


def test_one_units_change_is_held_to_how_much_the_others_change():
    rng = np.random.default_rng(0)
    store, is_after = np.repeat(np.arange(40), 20), np.tile(np.arange(20) >= 10, 40)
    y = rng.normal(0, 3, 40)[store] + rng.normal(0, 2, 40)[store] * is_after + rng.normal(size=800)
    table = pd.DataFrame(
        {"y": y, "store": store, "g": np.where(store, "a", "b"), "p": np.where(is_after, "b", "a")}
    )
    changes = table.groupby(["store", "p"]).y.mean().unstack().diff(axis=1).b[1:]
    found = results(table, predictors=["g * p"], study={"unit": "store"})
    assert "few_units" in warnings(found)
    assert coefficient(found["model"], "g[b]:p[b]")["std_error"] == pytest.approx(changes.std(), rel=0.15)


def test_several_units_a_side_are_not_few():
    assert finding(results(assigned(name="store"), predictors=["g"]), "few_units") is None


def test_named_errors_give_no_range_of_zero_width():
    table = assigned().drop(columns="k")
    found = results(table, predictors=["g"], model={"cluster": "g"})
    assert "few_units" in warnings(found)
    assert coefficient(found["model"], "g[b]")["std_error"] == pytest.approx(
        smf.ols("y ~ g", table).fit().bse.iloc[1]
    )
    table.loc[table.g == "a", "y"] = 50
    intercept = results(table, predictors=["g"], model={"standard_errors": "hc3"})["model"]["coefficients"][0]
    assert intercept["ci_high"] - intercept["ci_low"] > 0.1


def paired_p_value(table):
    return stats.ttest_rel(table.y[1::2], table.y[::2]).pvalue


def test_pairs_do_not_widen_a_range_and_are_offered_as_levels():
    table = pairs()
    found = judged(table, predictors=["g"]).findings[0]
    assert (found.code, found.severity, found.amendment.within) == (
        "grouped_rows",
        "caution",
        ("patient",),
    )
    assert found.refit.before.std_error == pytest.approx(smf.ols("y ~ g", table).fit().bse.iloc[1])
    assert found.refit.after.p_value == pytest.approx(paired_p_value(table), rel=1e-6, abs=0)
    assert "too narrow" not in finding(results(table, predictors=["g"]), "grouped_rows")["text"]


def test_any_number_of_pairs_is_offered_as_levels():
    table = pairs(150)
    found = judged(table, predictors=["g"]).findings[0]
    assert (found.amendment.within, found.refit.after.p_value) == (
        ("patient",),
        pytest.approx(paired_p_value(table), rel=1e-6, abs=0),
    )


@pytest.mark.parametrize("predictors", [["g"], ["g", "patient"]])
def test_a_declared_unit_gives_the_paired_test(predictors):
    table = pairs(20)
    spec = {"predictors": predictors, "variables": {"patient": {"type": "category"}}}
    found = results(table, study={"unit": "patient"}, **spec)
    assert coefficient(found["model"], "g[b]")["p_value"] == pytest.approx(
        paired_p_value(table), rel=1e-6, abs=0
    )
    assert not {"grouped_rows", "few_units"} & set(warnings(found))


def test_a_unit_that_is_found_and_matters_is_proposed():
    def proposed(**spec):
        return next(one.amendment for one in judged(panel(30), **spec).findings if one.code == "grouped_rows")

    assert (proposed().unit, proposed(study={"unit": "store"})) == ("store", None)


@pytest.mark.parametrize(("unit", "message"), [("stor", "store"), ("y", "is the response")])
def test_a_wrong_unit_is_refused(unit, message):
    with pytest.raises(reportgen.InputError, match=message):
        results(panel(10), study={"unit": unit})


def test_small_units_in_a_large_table_are_found_on_the_sample_and_measured_on_every_row():
    rng = np.random.default_rng(0)
    codes = rng.permutation(np.arange(100_000) // 5)
    x, shared = rng.normal(size=(2, 20_000))[:, codes]
    table = pd.DataFrame({"x": x, "y": x + shared + rng.normal(size=len(x)), "k": codes + 0.5})
    expected = smf.ols("y ~ x", table).fit(cov_type="cluster", cov_kwds={"groups": codes}).bse["x"]
    assert estimated(table).coefficients[1].estimate.std_error == pytest.approx(expected, rel=0.001)
