"""The penalised fit is at the top of its own likelihood, however far off or flat that is."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

import reportgen
from reportgen.models.glm.likelihood import Likelihood
from tests.model.designs import column, results


def least(objective, start):
    return optimize.minimize(
        objective, start, method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-12}
    ).x


def test_a_slope_of_hundreds_of_standard_deviations_is_reached():
    x = np.linspace(-1, 1, 1600)
    y, design = (x > 0) * 1, np.column_stack([np.ones_like(x), x])

    def objective(coefficients):
        index = design @ coefficients
        information = design.T * (special.expit(index) * special.expit(-index)) @ design
        return 2 * np.sum(np.logaddexp(0, index) - y * index) - np.linalg.slogdet(information)[1]

    ours = results(pd.DataFrame({"x": x, "y": y}), ["x"], model={"family": "logistic"})["model"]
    assert column(ours["coefficients"], "estimate")[1] == pytest.approx(
        least(objective, [0.1, 500])[1], rel=5e-3
    )


def test_separated_counts_within_units_are_penalised_within_them():
    rng, unit = np.random.default_rng(2), np.arange(160) // 8
    table = pd.DataFrame(
        {"unit": unit, "x": rng.normal(size=160) + unit, "shut": (rng.random(160) < unit / 50) * 1}
    )
    table["y"] = rng.poisson(6 * np.exp(0.3 * (table.x - unit))) * (1 - table.shut)
    design, y = table[["x", "shut"]].to_numpy(), table.y.to_numpy()

    def objective(slopes):
        rates = np.exp(design @ slopes)
        means = rates * (np.bincount(unit, y) / np.bincount(unit, rates))[unit]
        centres = np.array([np.bincount(unit, means * own) / np.bincount(unit, means) for own in design.T]).T
        swept = design - centres[unit]
        return 2 * special.kl_div(y, means).sum() - np.linalg.slogdet(swept.T * means @ swept)[1]

    ours = results(table, ["x", "shut"], model={"family": "count", "within": "unit"})["model"]
    slopes = column(ours["coefficients"], "estimate")[-2:]
    assert slopes == pytest.approx(least(objective, [0.3, -5]), rel=1e-4)


def test_an_unused_column_whose_levels_settle_the_outcome_is_not_fitted(monkeypatch):
    rng, team = np.random.default_rng(4), np.arange(600) // 10
    strength = rng.normal(size=60)[team]
    x = strength + rng.normal(size=600)
    table = pd.DataFrame(
        {"x": x, "kind": [f"k{n}" for n in team], "y": (rng.logistic(size=600) < 6 * strength) * 1}
    )
    widths, maximise = [], Likelihood.maximise
    monkeypatch.setattr(Likelihood, "maximise", lambda one, at: widths.append(len(at)) or maximise(one, at))
    report = reportgen.build({"response": "y", "predictors": ["x"]}, data=table)
    assert "hidden_variable" not in [finding.code for finding in report.findings]
    assert 2 <= max(widths) < 60
