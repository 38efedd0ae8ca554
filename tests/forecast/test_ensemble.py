"""The forecast's numerics, on arrays."""

import numpy as np
import pytest
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.statespace.structural import UnobservedComponents

from reportgen.analyses.forecast import ensemble, settings
from reportgen.analyses.forecast.ensemble import Problem, project
from reportgen.analyses.forecast.ranges import period_reach, total_reach


def problem(values, horizon, regressors=None, cycles=(), own_lags=()):
    steps = np.flatnonzero(~np.isnan(values))
    rows = np.append(steps, len(values) + np.arange(horizon))
    regressors = np.zeros((len(rows), 0)) if regressors is None else regressors[rows]
    return Problem(
        steps, values[steps], horizon, regressors, np.zeros(len(rows)), cycles, own_lags, len(steps) // 2
    )


@pytest.fixture
def only(monkeypatch):
    def keep(*motion):
        monkeypatch.setattr(settings, "_MOTIONS", (motion,))
        monkeypatch.setattr(ensemble, "middling", lambda _: 0)

    return keep


def test_one_setting_is_the_kalman_filter_with_gaps_and_a_regressor(only):
    only(1.0, 0.3, 0.0, 0.0, 0.0)
    rng = np.random.default_rng(0)
    x = rng.normal(size=(86, 1))
    y = 50 + 3 * x[:80, 0] + rng.normal(0, 0.5, 80).cumsum() + rng.normal(size=80)
    y[[10, 11, 55, 77]] = np.nan
    ours = project(problem(y, 6, x))

    def theirs(known):
        options = {"exog": x[:known], "mle_regression": False, "use_exact_diffuse": True}
        fitted = UnobservedComponents(y[:known], "local level", **options).filter([1.0, 0.3])
        return fitted.get_forecast(6, exog=x[known : known + 6])

    assert ours.mean == pytest.approx(theirs(80).predicted_mean, rel=1e-5)
    scale = ours.covariance.diagonal() / theirs(80).var_pred_mean
    assert scale == pytest.approx(scale[0], rel=1e-4)
    (row,) = ours.backtest[ours.origins == 60]
    assert row == pytest.approx(theirs(61).predicted_mean, rel=1e-5)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_lags_of_the_response_recurse_as_in_an_autoregression(only):
    only(1.0, 0.0, 0.0, 0.0, 0.0)
    rng, y = np.random.default_rng(1), np.zeros(120)
    for t in range(2, 120):
        y[t] = 1.3 * y[t - 1] - 0.6 * y[t - 2] + rng.normal()
    ours = project(problem(y, 8, own_lags=(1, 2)))

    def theirs(known):
        return AutoReg(np.r_[y[0], y[0], y[:known]], 2).fit().get_prediction(known + 2, known + 9)

    assert ours.mean == pytest.approx(theirs(120).predicted_mean, abs=1e-3)
    assert np.sqrt(ours.covariance.diagonal()) == pytest.approx(theirs(120).se_mean, rel=0.1)
    (row,) = ours.backtest[ours.origins == 100]
    assert row == pytest.approx(theirs(101).predicted_mean, abs=1e-3)


def seasonal(rng, count):
    t = np.arange(count)
    return (
        100 + 0.3 * t + 8 * np.sin(t * np.pi / 6) + rng.normal(size=count).cumsum() + rng.normal(0, 2, count)
    )


def test_the_backtest_does_not_see_past_its_origin():
    y = seasonal(np.random.default_rng(2), 96)
    other = np.where(np.arange(96) > 80, y + np.arange(96) - 80, y)
    one, two = (project(problem(values, 12, cycles=(12,))) for values in (y, other))
    early = one.origins <= 80
    assert one.backtest[early] == pytest.approx(two.backtest[early], abs=0.02, nan_ok=True)


def test_the_ranges_hold_about_their_level_for_periods_and_totals():
    rng, periods, totals = np.random.default_rng(3), [], []
    for _ in range(80):
        y = seasonal(rng, 66)
        made = project(problem(y[:60], 6, cycles=(12,)))
        errors = y[np.minimum(made.origins[:, None] + np.arange(1, 7), 59)] - made.backtest
        periods.append(np.abs(y[60:] - made.mean) <= period_reach(errors, made.covariance, 0.8))
        totals.append(abs(sum(y[60:] - made.mean)) <= total_reach(errors, made.covariance, np.ones(6), 0.8))
    assert 0.75 < np.mean(periods) < 0.9
    assert 0.7 < np.mean(totals) < 0.92
