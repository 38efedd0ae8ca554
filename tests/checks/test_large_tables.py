"""A table larger than its sample: the sample proposes, and every row decides."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import reportgen
from benchmarks.calibration import large
from reportgen.data import store
from reportgen.inference import sample
from tests.checks.studies import coefficient, finding, line, results

ROWS = 25_000


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", 2_000)
    monkeypatch.setattr(store, "MEMORY_BUDGET_BYTES", 100_000)


@pytest.mark.parametrize("is_right", large.FAULTS.values(), ids=lambda fault: fault.__name__)
def test_the_verdict_is_that_of_the_whole_table(is_right):
    assert is_right(np.random.default_rng(1), ROWS)


def bend(table, rng):
    return table.assign(y=table.y + (table.x - 5) ** 2), {}, "curvature", "y ~ x + I(x**2)"


def own_slopes(table, rng):
    table = table.assign(g=rng.choice(["a", "b"], ROWS))
    table["y"] += (table.g == "b") * table.x
    return table, {"predictors": ["x", "g"]}, "unequal_slopes", "y ~ x * g"


def lurker_with_gaps(table, rng):
    z = rng.normal(0, 3, ROWS)
    table = table.assign(x=table.x + z, y=table.y - 9 * z, z=np.where(rng.random(ROWS) < 0.2, np.nan, z))
    return table, {"study": {"confounders": ["z"]}}, "hidden_variable", "y ~ x + z"


@pytest.mark.parametrize("plant", [bend, own_slopes, lurker_with_gaps])
def test_a_refit_is_that_of_every_row(plant):
    table, spec, code, formula = plant(*line(ROWS))
    refit, reference = finding(results(table, **spec), code)["refit"], smf.ols(formula, table).fit()
    assert refit["rows_used"] == reference.nobs
    assert refit["r_squared"] == pytest.approx(reference.rsquared)


def test_the_rows_after_a_break_are_all_refitted():
    table = line(ROWS)[0].assign(t=np.arange(ROWS))
    table["y"] += 6 * (table.t >= 15_000)
    refit = finding(results(table, time="t"), "structural_break")["refit"]
    later = table.tail(refit["rows_used"])
    assert len(later) == pytest.approx(10_000, abs=60)
    assert coefficient(refit)["estimate"] == pytest.approx(smf.ols("y ~ x", later).fit().params["x"])


def test_a_shared_trend_is_judged_on_every_change():
    rng, t = np.random.default_rng(0), np.arange(ROWS)
    table = pd.DataFrame(
        {"t": t, "x": rng.normal(0.3, 1, ROWS).cumsum(), "y": rng.normal(0.3, 1, ROWS).cumsum()}
    )
    refit = finding(results(table, time="t"), "shared_trend")["refit"]
    assert refit["r_squared"] == pytest.approx(smf.ols("y ~ x", table.diff()).fit().rsquared)


def test_a_cluster_far_out_is_counted_in_full():
    table, rng = line(ROWS)
    table.loc[:499, "x"] = rng.normal(60, 1, 500)
    found = finding(results(table), "influential_point")
    assert sorted(found["rows"]) == list(range(1, 501)) and "500 rows" in found["text"]


def test_a_row_outside_the_sample_is_named_by_its_own_label():
    table, rng = line(ROWS)
    table["y"] += (np.arange(ROWS) % 50 == 7) * rng.uniform(20, 21, ROWS)
    table["name"] = [f"case{row}" for row in range(1, ROWS + 1)]
    spec = {"response": "y", "predictors": ["x"], "rows": {"label": "name"}}
    found = finding(reportgen.build(spec, data=table).to_dict(), "outlier")
    assert len(found["rows"]) == 500 and f"case{found['rows'][0]}," in found["text"]


def test_impossible_estimates_are_counted_in_every_row():
    table, _ = line(ROWS)
    table = pd.DataFrame({"x": table.x, "y": np.maximum(table.y - 210, 0)})
    share = (smf.ols("y ~ x", table).fit().fittedvalues < 0).mean()
    assert f"{share:.0%}" in finding(results(table), "limited_response")["text"]


def test_a_clean_table_is_never_refitted(monkeypatch):
    monkeypatch.setattr("reportgen.checks.engine.refits.try_refit", None)
    table, rng = line(ROWS)
    assert results(table.assign(other=rng.normal(size=ROWS)))["verdict"] == "usable"
