"""Errors that run on within units which cannot be clustered on: a category of the model, or a handful."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

import reportgen
from reportgen.inference.residuals.periods import before_centring
from tests.checks.studies import carried_over

LEVELS = {
    "category": {"predictors": ["x", "store"]},
    "within": {"model": {"within": "store"}},
    "random": {"model": {"random": "store"}},
}


def panel(seed, units=4, periods=15, rho=0.8):
    rng = np.random.default_rng(seed)
    x, errors = (np.concatenate([carried_over(rng, periods, rho) for _ in range(units)]) for _ in range(2))
    unit, period = np.divmod(np.arange(units * periods), periods)
    columns = {"store": [f"s{i}" for i in unit], "year": 1990 + period, "x": x}
    return pl.DataFrame(columns | {"y": errors + rng.normal(0, 3, units)[unit]})


def build(frame, levels="category"):
    return reportgen.build(
        {"response": "y", "predictors": ["x"], "time": "year"} | LEVELS[levels], data=frame
    )


def slope(frame, levels="category"):
    return build(frame, levels).model.coefficients[1]


@pytest.mark.parametrize("levels", LEVELS)
def test_a_slow_predictor_is_seldom_called_a_link(levels):
    slopes = [slope(panel(seed), levels) for seed in range(60)]
    assert sum(one.ci_low * one.ci_high > 0 for one in slopes) <= 5


def test_many_stores_as_a_category_get_about_the_clustered_error():
    frame = panel(0, units=80, periods=10)
    table = frame.to_pandas()
    clustered = smf.ols("y ~ x + store", table).fit(
        cov_type="cluster", cov_kwds={"groups": table.store.factorize()[0], "use_correction": False}
    )
    assert 0.9 < slope(frame).std_error / clustered.bse["x"] < 1.4


def test_the_order_of_the_rows_changes_nothing():
    frame = panel(1)
    shuffled = frame.sample(fraction=1, shuffle=True, seed=0)
    assert slope(shuffled).ci_high == pytest.approx(slope(frame).ci_high)


def test_the_appendix_names_the_series(tmp_path):
    text = build(panel(1)).save(tmp_path / "report.html").read_text("utf-8")
    assert "with a series for each value of store" in text


@pytest.mark.parametrize(("rho", "length"), [(0.0, 6), (0.7, 8), (-0.4, 12), (0.9, 40)])
def test_what_centring_takes_from_a_short_series_is_put_back(rho, length):
    centring = np.eye(length) - 1 / length
    left = centring @ rho ** np.abs(np.subtract.outer(*[np.arange(length)] * 2)) @ centring
    shown = left.diagonal(1).mean() / left.diagonal().mean()
    assert before_centring(shown, length) == pytest.approx(rho, abs=1e-3)


def test_two_groups_coded_as_numbers_get_the_ranges_of_named_ones():
    frame = panel(2, units=2, periods=30)
    spec = {"response": "y", "predictors": ["store"], "time": "year"}
    named, coded = (
        reportgen.build(spec, data=one).model.coefficients[1]
        for one in (frame, frame.with_columns(store=(pl.col("store") == "s1").cast(int)))
    )
    assert coded.ci_high == pytest.approx(named.ci_high)


@pytest.mark.parametrize("periods", [15, 80])
def test_what_compared_series_share_does_not_widen_their_gap(periods):
    frame = panel(3, units=3, periods=periods)
    shared = np.tile(np.random.default_rng(0).normal(size=periods).cumsum() / 5, 3)
    spec = {"response": "y", "predictors": ["store"], "time": "year"}
    alone, together = (
        reportgen.build(spec, data=one).model.coefficients[1]
        for one in (frame, frame.with_columns(y=frame["y"] + shared))
    )
    assert together.ci_high == pytest.approx(alone.ci_high)
