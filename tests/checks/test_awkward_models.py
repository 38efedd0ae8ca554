"""Every estimable model gets a verdict, with no numerical warning."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

from reportgen import InputError
from tests.checks.studies import coefficient, line, results

COLUMNS = (
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.lognormal(0, 2, n),
    lambda rng, n: rng.integers(1, 3, n).astype(float),
    lambda rng, n: 1.0 + (np.arange(n) == 0),
    lambda rng, n: np.cumsum(rng.normal(1, 1, n)),
    lambda rng, n: 2e14 + np.arange(n),
    lambda rng, n: 1e-12 * rng.standard_cauchy(n),
)
PREDICTORS = (["x"], ["g"], ["g", "x"], ["x * g"], ["poly(x, 2)", "z"], ["x * z"], ["day", "x"])
OPTIONS = (
    {},
    {"time": "day"},
    {"time": "day", "rows": {"label": "store"}},
    {"model": {"intercept": False}},
    {"model": {"weights": "w"}, "time": "day"},
    {"model": {"cluster": "store"}},
    {"study": {"confounders": ["patchy", "store"]}},
)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


@pytest.mark.parametrize("n", [3, 5, 9, 40])
def test_random_awkward_tables_are_judged(n):
    rng, verdicts = np.random.default_rng(n), []
    for _ in range(80):
        x, z, noise = (pick(rng, COLUMNS)(rng, n) for _ in range(3))
        table = pd.DataFrame({"x": x, "z": z, "y": pick(rng, (0, 1)) * x + pick(rng, (0, 1, 1)) * noise})
        table = table.assign(
            g=["alone", *rng.choice(["a", "b"], n - 1)],
            store=rng.integers(0, 6, n),
            w=rng.lognormal(0, 2, n),
            patchy=np.where(rng.random(n) < pick(rng, (0.2, 0.9)), np.nan, x + noise),
            day=np.datetime64("2020-01-01") + np.arange(n) // pick(rng, (1, 3)),
        )
        with suppress(InputError):
            verdicts.append(results(table, predictors=pick(rng, PREDICTORS), **pick(rng, OPTIONS))["verdict"])
    assert len(verdicts) >= 5
    assert n > 9 or "usable" not in verdicts


def test_rounding_in_an_exact_fit_is_no_coefficient():
    table, rng = line(50)
    table = table.assign(y=1.8 * table.x + 32, z=rng.normal(size=50))
    found = coefficient(results(table, predictors=["z", "x"])["model"], "z")
    assert (found["estimate"], found["ci_low"], found["ci_high"]) == (0, 0, 0)
