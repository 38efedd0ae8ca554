"""`goal: predict`, against statsmodels fitted afresh without each row, unit or stretch of time."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats

import reportgen
from reportgen.data.load import load
from reportgen.inference.held_out import newton
from reportgen.inference.held_out.accuracy import accuracy_of
from reportgen.models import least_squares
from reportgen.models.registry import fit_model
from reportgen.spec.load import load_spec

CLASSICAL = {"standard_errors": "classical"}


def table(n=60, seed=0):
    rng = np.random.default_rng(seed)
    x, z, unit = rng.normal(size=n), rng.normal(size=n), np.arange(n) % 12
    index = 0.8 * x - 0.4 * z
    return pl.DataFrame(
        {
            "x": x,
            "z": z,
            "unit": [f"u{i}" for i in unit],
            "t": np.arange(n) // 3,
            "w": rng.integers(1, 5, n),
            "y": 20 + 2 * index + rng.normal(size=12)[unit] + rng.normal(size=n),
            "yes": (rng.logistic(size=n) < 1.5 * index).astype(int),
            "count": rng.poisson(np.exp(1.5 + 0.6 * index)),
        }
    )


def validation(frame, response="y", predictors=("x", "z"), study=None, **keys):
    spec = {
        "response": response,
        "predictors": list(predictors),
        "study": {"goal": "predict"} | (study or {}),
    }
    return reportgen.build(spec | keys, data=frame).to_dict()["validation"]


def design(frame):
    return sm.add_constant(frame.select("x", "z").to_numpy())


def rms(errors, weights=None):
    return np.sqrt(np.average(np.square(errors), weights=weights))


def leaving_out(groups):
    return [(groups != one, groups == one) for one in np.unique(groups)]


def refitted(splits, X, y, weights=None):
    """Each tested row's value, prediction, range and the average of its training rows."""
    weights, found = np.ones(len(y)) if weights is None else weights, []
    for train, test in splits:
        fit, average = (
            sm.WLS(y[train], X[train], weights[train]).fit(),
            np.average(y[train], weights=weights[train]),
        )
        for i in np.flatnonzero(test):
            told = fit.get_prediction(X[[i]], weights=weights[i])
            found.append([y[i], told.predicted_mean[0], *told.conf_int(obs=True)[0], average, weights[i]])
    return np.transpose(found)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("method", ["leave_one_out", "leave_units_out", "future"])
def test_least_squares_agrees_with_refits(method, is_weighted):
    frame = table()
    t = frame["t"].to_numpy()
    splits, keys = {
        "leave_one_out": (leaving_out(np.arange(60)), {}),
        "leave_units_out": (leaving_out(frame["unit"].to_numpy()), {"study": {"unit": "unit"}}),
        "future": ([(t < cut, t == cut) for cut in range(10, 20)], {"time": "t"}),
    }[method]
    weights = frame["w"].to_numpy() if is_weighted else None
    y, predicted, low, high, average, weights = refitted(
        splits, design(frame), frame["y"].to_numpy(), weights
    )
    found = validation(frame, model=CLASSICAL | ({"weights": "w"} if is_weighted else {}), **keys)
    assert (found["method"], found["rows_tested"], found["baseline"]) == (method, len(y), "average")
    assert found["rmse"] == pytest.approx(rms(y - predicted, weights))
    assert found["baseline_rmse"] == pytest.approx(rms(y - average, weights))
    assert found["mae"] == pytest.approx(np.average(abs(y - predicted), weights=weights))
    assert found["bias"] == pytest.approx(np.average(predicted - y, weights=weights))
    assert found["range_coverage"] == pytest.approx(np.average((low <= y) & (y <= high), weights=weights))


def test_a_log_response_is_scored_in_its_own_unit():
    frame = table().with_columns(y=(pl.col("y") / 4).exp())
    y = frame["y"].to_numpy()
    logs, predicted, *_ = refitted(leaving_out(np.arange(60)), design(frame), np.log(y))
    found = validation(frame, "log(y)")
    assert found["rmse"] == pytest.approx(rms(y - np.exp(predicted)))
    assert found["log_rmse"] == pytest.approx(rms(logs - predicted))
    assert found["baseline_rmse"] == pytest.approx(rms(y - (y.sum() - y) / 59))


@pytest.mark.parametrize(
    ("response", "family"), [("yes", sm.families.Binomial), ("count", sm.families.Poisson)]
)
def test_events_agree_with_refits(response, family):
    frame = table(120)
    X, y = design(frame), frame[response].to_numpy()
    fits = [sm.GLM(y[train], X[train], family()).fit() for train, _ in leaving_out(np.arange(120))]
    predicted = np.array([fit.predict(X[[i]])[0] for i, fit in enumerate(fits)])
    found = validation(
        frame, response, model=CLASSICAL | {"family": "logistic" if response == "yes" else "count"}
    )
    assert found["rmse"] == pytest.approx(rms(y - predicted), rel=1e-3)
    top = np.argsort(-predicted)[:12]
    assert found["top_tenth_share"] == pytest.approx(y[top].sum() / y.sum(), abs=0.02)
    if response == "yes":
        wins = stats.mannwhitneyu(predicted[y == 1], predicted[y == 0]).statistic
        assert found["auc"] == pytest.approx(wins / y.sum() / (1 - y).sum(), abs=0.015)
        assert found["range_coverage"] is None
    else:
        low, high = stats.poisson.interval(0.95, predicted)
        assert found["range_coverage"] == pytest.approx(np.mean((low <= y) & (y <= high)), abs=0.02)


def test_events_that_drift_are_refitted_without_the_future():
    frame = table(240).with_columns(yes=pl.when(pl.col("t") < 50).then("yes").otherwise(1 - pl.col("yes")))
    X, y, t = design(frame), frame["yes"].to_numpy(), frame["t"].to_numpy()
    errors = [
        y[test] - sm.Logit(y[t < cut], X[t < cut]).fit(disp=0).predict(X[test])
        for cut in range(40, 80, 4)
        for test in [(cut <= t) & (t < cut + 4)]
    ]
    assert validation(frame, "yes", time="t")["rmse"] == pytest.approx(rms(np.hstack(errors)), rel=1e-3)


def test_ties_do_not_count_against_the_model():
    frame = pl.DataFrame({"g": ["a"] * 100 + ["b"] * 100, "yes": [1] * 70 + [0] * 30 + [1] * 30 + [0] * 70})
    found = validation(frame, "yes", ["g"])
    assert found["auc"] == pytest.approx(0.7) and found["top_tenth_share"] == pytest.approx(0.14)


def test_a_level_that_no_other_row_has_is_counted_and_not_tested():
    frame = table().with_columns(g=pl.Series(["rare"] + ["a", "b"] * 29 + ["a"]))
    found = validation(frame, predictors=["x", "g"])
    assert (found["rows_tested"], found["rows_untested"]) == (59, 1)


def test_a_wandering_series_must_beat_its_latest_value():
    frame = table().with_columns(y=pl.col("y") / 10 + pl.col("t"))
    y, t = frame["y"].to_numpy(), frame["t"].to_numpy()
    found = validation(frame, time="t")
    errors = [y[t == cut] - y[t == cut - 1].mean() for cut in range(10, 20)]
    assert (found["baseline"], found["baseline_rmse"]) == ("latest", pytest.approx(rms(errors)))


def test_within_equals_a_level_for_each_unit():
    frame = table().with_columns(y=pl.col("y") + 5 * pl.col("unit").str.slice(1).cast(int))
    absorbed, plain = (
        validation(frame, model={"within": "unit"}),
        validation(frame, predictors=["x", "z", "unit"]),
    )
    others = (pl.col("y").sum().over("unit") - pl.col("y")) / 4
    assert absorbed["rmse"] == pytest.approx(plain["rmse"]) and absorbed["baseline"] == "unit_average"
    assert absorbed["baseline_rmse"] == pytest.approx(rms(frame.select(pl.col("y") - others).to_numpy()))


@pytest.mark.filterwarnings("ignore")
def test_random_intercepts_predict_a_new_unit_as_an_average_one():
    frame = table()
    X, y, unit = design(frame), frame["y"].to_numpy(), frame["unit"].to_numpy()
    fits = ((sm.MixedLM(y[train], X[train], unit[train]).fit(), test) for train, test in leaving_out(unit))
    errors = [y[test] - X[test] @ fit.fe_params for fit, test in fits]
    found = validation(frame, model={"random": "unit"}, study={"unit": "unit"})
    assert found["rmse"] == pytest.approx(rms(errors), rel=1e-3)


def test_frequency_weights_equal_the_expanded_table():
    frame = table()
    counted = validation(frame, "yes", model={"weights": "w", "weights_are": "frequency"})
    expanded = validation(frame[np.repeat(np.arange(60), frame["w"])], "yes")
    assert [counted[key] for key in ("rmse", "auc")] == pytest.approx(
        [expanded[key] for key in ("rmse", "auc")]
    )


def test_rows_that_were_filled_in_are_not_tested():
    frame = table().with_columns(x=pl.when(pl.col("t") % 4 > 0).then("x"))
    assert validation(frame, model={"missing": "impute"})["rows_tested"] == 45


@pytest.mark.parametrize(
    ("response", "keys"), [("y", {}), ("y", {"time": "t"}), ("yes", {"study": {"unit": "unit"}})]
)
def test_the_size_of_a_block_changes_nothing(monkeypatch, response, keys):
    whole = validation(table(200), response, **keys)
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", 100)
    in_blocks = validation(table(200), response, **keys)
    for key in ("rmse", "rmse_ci", "baseline_rmse", "range_coverage", "auc", "top_tenth_share"):
        assert in_blocks[key] == pytest.approx(whole[key])


def test_many_units_are_dealt_into_folds(monkeypatch):
    frame = table(300).with_columns(unit=pl.col("t"))
    alone = validation(frame, study={"unit": "unit"})
    monkeypatch.setattr(newton, "_MOST_FOLDS", 30)
    dealt = validation(frame, study={"unit": "unit"})
    assert (alone["folds"], dealt["folds"]) == (None, 20)
    assert dealt["rmse"] == pytest.approx(alone["rmse"], rel=0.02)


def test_the_range_of_the_error_allows_for_many_predictors():
    """With 30 predictors on 70 rows, a range from the rows' own spread holds about four times in five."""
    rng = np.random.default_rng(0)
    names, held = [f"x{i}" for i in range(30)], []
    spec = load_spec({"response": "y", "predictors": names, "study": {"goal": "predict"}})[0]
    for _ in range(80):
        columns = dict(zip([*names, "y"], rng.normal(size=(31, 70)), strict=True))
        loaded = load(spec, Path(), pl.DataFrame(columns))
        model = fit_model(loaded.dataset, loaded.plan.formula, "linear")
        x = np.column_stack([np.ones(70), *(columns[name] for name in names)])
        slopes = np.linalg.lstsq(x, columns["y"])[0]
        low, high = accuracy_of(model, loaded.plan).in_unit.limits(0.95)
        held.append(low <= np.sqrt(1 + slopes @ slopes) <= high)
    assert np.mean(held) >= 0.9
