"""A column of counts repeats its values, which does not make it a column of units."""

import numpy as np
import polars as pl
import pytest

import reportgen


def errors_used(seed, of_visits):
    rng = np.random.default_rng(seed)
    visits = rng.poisson(12, 300)
    x, shared = of_visits(visits, rng)
    data = pl.DataFrame({"x": x, "y": 0.2 * x + shared + rng.normal(size=len(x)), "visits": visits})
    return reportgen.build({"response": "y", "predictors": ["x"]}, data).model.standard_errors


@pytest.mark.parametrize("seed", range(6))
def test_a_count_that_the_predictor_follows_is_no_cluster(seed):
    assert errors_used(seed, lambda visits, rng: (3 * visits + rng.normal(size=len(visits)), 0)) != "cluster"


def test_numbers_whose_rows_share_their_errors_are_still_clusters():
    assert errors_used(0, lambda codes, rng: rng.normal(size=(2, 40))[:, codes]) == "cluster"
