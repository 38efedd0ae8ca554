"""Designs whose rows are not independent, under default settings."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import reportgen
from benchmarks.calibration.designs import DESIGNS, is_false_link


def slope(columns, **keys):
    report = reportgen.build({"response": "y", "predictors": ["x"]} | keys, data=pd.DataFrame(columns))
    return report, report.model.coefficients[1]


@pytest.mark.parametrize(
    "name",
    [
        "Two slow series compared, 100 years",
        "Four of them, 12 years",
        "People in states over the years, with state as a category",
        "A split plot, with block as a category",
        "Classes numbered within four schools",
        "Six tanks, three on each diet",
        "Four years of a survey, and a yearly predictor",
        "A trend over 8 years of 40 units",
    ],
)
def test_a_made_up_predictor_is_seldom_called_a_link(name):
    assert sum(is_false_link(name, run) for run in range(40)) <= 5


def test_a_split_plot_gets_the_test_of_its_whole_plots():
    columns, keys = DESIGNS["A split plot, with block as a category"](np.random.default_rng(1))
    report, found = slope(columns, **keys)
    plots = pd.DataFrame(columns).pivot_table("y", "block", "x")
    assert found.p_value == pytest.approx(stats.ttest_rel(plots[1], plots[0]).pvalue)
    assert report.verdict == "usable"


def test_firms_and_years_both_add_to_the_error(tmp_path):
    columns, _ = DESIGNS["Firms and years that both matter"](np.random.default_rng(0))
    report, found = slope(columns)
    table = pd.DataFrame(columns)
    groups = np.column_stack([table.state.factorize()[0], table.year])
    one_way, both = (
        [smf.ols("y ~ x", table).fit(cov_type="cluster", cov_kwds={"groups": own}).bse["x"] for own in ways]
        for ways in (groups.T, [groups])
    )
    assert found.std_error > max(one_way) and found.std_error == pytest.approx(both[0], rel=0.15)
    assert "both at once" in report.save(tmp_path / "report.html").read_text("utf-8")


def test_noise_on_top_does_not_hide_how_slow_errors_are():
    columns, _ = DESIGNS["Slow errors under noise, 2,000 days"](np.random.default_rng(0))
    x, apart = columns["x"] - columns["x"].mean(), np.abs(np.subtract.outer(*[np.arange(2000)] * 2))
    exact = np.sqrt(x @ (0.95**apart + 1.5**2 * np.eye(2000)) @ x) / (x @ x)
    assert slope(columns)[1].std_error == pytest.approx(exact, rel=0.2)
