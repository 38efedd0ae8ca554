"""Each way of saving time or memory gives what the plain computation does."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.inference.covariance.heavy_units import HeavyUnits
from reportgen.inference.covariance.matrix import Uncertainty, widest
from reportgen.models.glm.distributions import BINOMIAL, POISSON
from reportgen.models.units import crossings
from reportgen.models.units.absorption import add_up
from reportgen.models.units.index import UnitIndex
from reportgen.models.units.projection import LevelProjection
from tests.model.designs import column, results


@pytest.fixture
def in_bands(monkeypatch):
    def switch():
        monkeypatch.setattr(crossings, "_MOST_ROWS_HELD", 50)
        monkeypatch.setattr(crossings, "_RUN_ROWS", 70)

    return switch


@pytest.mark.parametrize("slots", [(30, 7), (5, 40, 9), (3, 2), (60, 60, 4)])
def test_levels_kept_on_disk_fit_as_dummies_do(in_bands, slots):
    in_bands()
    rng = np.random.default_rng(len(slots))
    # Two halves that share no level, and a first column that leaves whole bands empty.
    half = np.arange(400) % 2
    codes = [rng.integers(0, size, 400) + size * half for size in slots]
    codes[0] *= 3
    slots = [own.max() + 2 for own in codes]
    weights, values = rng.uniform(0.5, 2, 400), rng.normal(size=(2, 400))
    projection = LevelProjection(codes, slots, weights)
    dummies = np.hstack([np.eye(size)[own] for own, size in zip(codes, slots, strict=True)])
    roots = np.sqrt(weights)[:, None]
    solution, _, rank, _ = np.linalg.lstsq(dummies * roots, values.T * roots, rcond=1e-10)
    fitted = add_up(projection.effects(projection.sums(values)), codes)
    assert fitted == pytest.approx(dummies @ solution, abs=1e-9)
    assert 1 + sum(projection.ranks) == rank


@pytest.mark.parametrize("family", ["linear", "count"])
@pytest.mark.parametrize("within", [["a"], ["a", "b", "c"]])
def test_a_report_is_the_same_with_its_levels_on_disk(in_bands, family, within):
    rng = np.random.default_rng(3)
    table = pd.DataFrame({name: rng.integers(0, size, 300) for name, size in (("a", 20), ("b", 8), ("c", 5))})
    table["x"] = rng.normal(size=300) + np.sin(table.a)
    table["y"] = rng.poisson(np.exp(1 + 0.3 * table.x + np.cos(table.b) / 2))

    def figures():
        found = results(table, ["x"], model={"within": within, "family": family})["model"]["coefficients"]
        return [*column(found, "estimate"), *column(found, "std_error")]

    held = figures()
    in_bands()
    assert figures() == pytest.approx(held, rel=1e-8)


@pytest.mark.parametrize(("units", "k"), [(0, 3), (4, 3), (40, 3), (30, 1), (25, 8)])
def test_the_moments_of_heavy_units_are_those_of_the_quadratic_form(units, k):
    rng = np.random.default_rng(units)
    basis = np.linalg.qr(rng.normal(size=(10 * units + 20, k)))[0][: 10 * units].reshape(units, 10, k)
    leverages, axes = np.linalg.eigh(basis.swapaxes(1, 2) @ basis)
    directions = np.linalg.qr(rng.normal(size=(k, k)))[0]
    ours = HeavyUnits(leverages, axes, 1 / np.sqrt(1 - leverages)).moments(directions)
    rows = basis.reshape(-1, k)
    leaves = np.eye(len(rows)) - rows @ rows.T
    for direction, (_, trace, norm) in zip(directions, ours.T, strict=True):
        weights = np.zeros((len(rows), units))
        for unit, own in enumerate(basis):
            sizes, turn = np.linalg.eigh(np.eye(10) - own @ own.T)
            weights[10 * unit : 10 * unit + 10, unit] = turn / np.sqrt(sizes) @ turn.T @ own @ direction
        form = weights.T @ leaves @ weights
        assert (trace, norm) == pytest.approx((form.trace(), np.sum(form**2)))


def test_the_widest_range_may_have_the_smaller_error():
    rng = np.random.default_rng(1)
    errors = rng.uniform(0.8, 1.2, (3, 500)) * (rng.random((3, 500)) > 0.2)
    df = rng.choice([2, 3.5, 10, np.inf], (3, 500))
    found = widest(list(map(Uncertainty, errors, df)), 0.9)
    assert found.half_widths(0.9) == pytest.approx((errors * special.stdtrit(df, 0.95)).max(axis=0))
    assert (found.std_errors < errors.max(axis=0)).any()


def test_deviances_are_scipys():
    events, sizes, means = np.array(
        [[0, 0, 1, 3, 2.5, 9], [1, 4, 1, 9, 4, 9], [1e-15, 0.3, 0.2, 0.5, 0.9, 0.99]]
    )
    own, others = special.kl_div(events, sizes * means), special.kl_div(sizes - events, sizes * (1 - means))
    assert POISSON.deviances(events, sizes, means) == pytest.approx(2 * own)
    assert BINOMIAL.deviances(events, sizes, means) == pytest.approx(2 * (own + others))


@pytest.mark.parametrize(
    "labels",
    [[1990, 1993, 2004], [-3, 0, 7, np.nan], [0.5, 1, 2, np.nan], [1, 1e9], [np.nan], [2.0**60, np.nan]],
)
def test_units_are_numbered_in_order_whatever_their_labels(labels):
    slots = np.random.default_rng(1).permutation(40) % len(labels)
    values = np.array(labels, float)[slots]
    dataset = Dataset({"unit": Column("unit", "number")}, {"unit": values, ROW: np.arange(40)})
    assert UnitIndex(dataset, "unit").of(values).tolist() == slots.tolist()
