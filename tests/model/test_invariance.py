import mpmath
import numpy as np
import pandas as pd
import polars as pl
import pytest

import reportgen
from reportgen.data import store
from reportgen.models import least_squares
from tests.model.designs import MODELS, column, random_table, results

OPTIONS = [
    {},
    {"standard_errors": "hc3", "weights": "w"},
    {"standard_errors": "cluster", "cluster": "unit"},
    {"standard_errors": "hac", "lags": 40},
]


def unitless(ours):
    model, tests = ours["model"], ours["tests"]
    statistics = [test["statistic"] for name, test in tests.items() if test and name != "durbin_watson"]
    return [model["r_squared"], model["f"], *column(model["terms"], "f"), *statistics]


def everything(ours):
    coefficients = ours["model"]["coefficients"]
    return [*unitless(ours), *column(coefficients, "estimate"), *column(coefficients, "std_error")]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("seed", [1, 3, 6])
def test_block_size_and_spilling_change_nothing(monkeypatch, seed, options):
    table = random_table(seed, 500)
    table["t"] //= 3  # so that periods straddle blocks
    whole = results(table, MODELS[seed][0], time="t", model=options)
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", 1)
    monkeypatch.setattr(store, "MEMORY_BUDGET_BYTES", 0)
    in_blocks = results(table, MODELS[seed][0], time="t", model=options)
    assert everything(in_blocks) == pytest.approx(everything(whole), rel=1e-9)
    assert in_blocks["tests"]["durbin_watson"] == pytest.approx(whole["tests"]["durbin_watson"])
    assert column(in_blocks["unusual_rows"], "row") == column(whole["unusual_rows"], "row")


@pytest.mark.parametrize("options", OPTIONS[:3])
@pytest.mark.parametrize("seed", range(len(MODELS)))
def test_row_order_changes_nothing(seed, options):
    table = random_table(seed).drop(columns="t")
    shuffled = table.sample(frac=1, random_state=seed).reset_index(drop=True)
    expected = everything(results(table, MODELS[seed][0], model=options))
    assert everything(results(shuffled, MODELS[seed][0], model=options)) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("factor", [1e-12, 1e-5, 1e6, 1e12])
@pytest.mark.parametrize("seed", [1, 2, 3, 6])
def test_a_change_of_unit_changes_no_test(seed, factor):
    table = random_table(seed)
    rescaled = table.assign(a=table.a * factor, y=table.y / factor)
    expected = unitless(results(table, MODELS[seed][0]))
    assert unitless(results(rescaled, MODELS[seed][0])) == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("shift", [1e-12, 1e3, -1e9, 1e12])
@pytest.mark.parametrize("seed", [1, 3, 5, 6])
def test_a_shift_changes_no_test(seed, shift):
    # Multiples of 1/64 stay exact beside 1e12, so the shifted table holds the very same information.
    table = random_table(seed)
    table[["a", "y"]] = (table[["a", "y"]] * 64).round() / 64
    shifted = table.assign(a=table.a + shift, y=table.y + shift)
    expected = unitless(results(table, MODELS[seed][0]))
    assert unitless(results(shifted, MODELS[seed][0])) == pytest.approx(expected, rel=1e-8)


def test_a_tenth_degree_polynomial_keeps_its_digits():
    rng = np.random.default_rng(0)
    x = rng.uniform(-9, -3, 82)
    y = np.tanh(x + 6) + rng.normal(0, 0.003, 82)
    with mpmath.workdps(80):
        powers = mpmath.matrix([[mpmath.mpf(value) ** p for p in range(11)] for value in x])
        exact = [float(value) for value in mpmath.lu_solve(powers.T * powers, powers.T * mpmath.matrix(y))]
    ours = results(pd.DataFrame({"x": x, "y": y}), ["poly(x, 10)"])
    assert column(ours["model"]["coefficients"], "estimate") == pytest.approx(exact, rel=1e-9)


def test_the_step_of_a_skewed_number_lies_inside_its_values():
    x = np.append(np.random.default_rng(0).uniform(0.5, 2, 59), 900.0)
    frame = pl.DataFrame({"x": x, "y": np.log(x) + np.random.default_rng(1).normal(0, 0.1, 60)})
    effect = reportgen.build({"response": "y", "predictors": ["x"]}, data=frame).to_dict()["effects"][0]
    assert effect["overall"]["from"] >= x.min()
