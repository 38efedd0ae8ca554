"""A level for each unit biases a lag of the response, the more so the shorter the panel."""

import numpy as np
import polars as pl
import pytest

import reportgen

RHO = 0.6


def build(units, periods, goal="explain", **model):
    rng, warm_up = np.random.default_rng(0), 20
    level, x = rng.normal(size=units), rng.normal(size=(warm_up + periods, units))
    y = np.zeros_like(x)
    for t in range(1, len(y)):
        y[t] = level + RHO * y[t - 1] + x[t] + rng.normal(size=units)
    week, firm = np.indices((periods, units)).reshape(2, -1)
    data = pl.DataFrame({"y": y[warm_up:].ravel(), "x": x[warm_up:].ravel(), "week": week, "firm": firm})
    spec = {"response": "y", "predictors": ["x", "lag(y)"], "time": "week", "model": model}
    return reportgen.build(spec | {"study": {"unit": "firm", "goal": goal}}, data=data)


def test_a_short_panel_is_refused_since_its_range_would_miss():
    assert (
        build(100, 6, within=["firm"], standard_errors="classical").model.coefficients[2].ci_high < RHO - 0.1
    )
    with pytest.raises(reportgen.ModelError, match=r"within 'firm' biases 'lag\(y, 1\)'.*about 5\."):
        build(100, 6, within=["firm"])


def test_a_long_panel_is_fitted():
    assert build(10, 80, within=["firm"]).model.coefficients[2].estimate == pytest.approx(RHO, abs=0.04)


def test_predictions_and_the_periods_own_levels_are_allowed():
    assert build(30, 8, "predict", within=["firm"]).to_dict()["validation"]["rows_tested"]
    assert build(30, 8, within=["week"]).model.coefficients[2].ci_low > 0


@pytest.mark.parametrize("model", [{}, {"random": "firm"}])
def test_the_suggested_spec_is_not_one_that_would_be_refused(model):
    suggested = build(100, 6, **model).to_dict()["suggested_spec"] or {}
    assert "firm" not in suggested.get("model", {}).get("within", ())
