"""A large table is held in chunks and worked on in blocks, side by side. None of that may show."""

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

import reportgen
from reportgen import threads
from reportgen.data import store
from reportgen.models import least_squares
from reportgen.models.keyed_sums import add_by_slot


def counts(rows, seed=0):
    rng = np.random.default_rng(seed)
    x, is_rare = rng.lognormal(0, 0.7, rows), rng.random(rows) < 2e-4
    events = rng.poisson(np.exp(0.15 * x + 2 * is_rare))
    unit = rng.integers(0, 40, rows).astype(str)
    return pl.DataFrame({"y": events, "x": x, "kind": np.where(is_rare, "rare", "common"), "unit": unit})


@pytest.mark.parametrize("model", [{"family": "linear", "within": ["unit"]}, {"family": "count"}])
def test_the_number_of_cores_changes_no_digit(monkeypatch, model):
    monkeypatch.setattr(least_squares, "BLOCK_CELLS", 600)
    found = []
    for cores in (1, 4):
        monkeypatch.setattr(threads, "usable_cores", lambda cores=cores: cores)
        report = reportgen.build({"response": "y", "predictors": ["x"], "model": model}, data=counts(2_000))
        found.append(report.to_dict()["model"])
    assert found[0] == found[1]


def test_a_sample_that_barely_knows_a_level_still_leads_to_the_whole_tables_fit():
    table = counts(70_000)
    spec = {"response": "y", "predictors": ["x", "kind"], "model": {"family": "count"}}
    ours = reportgen.build(spec, data=table.drop("unit")).to_dict()["model"]["coefficients"]
    theirs = smf.poisson("y ~ x + kind", table.to_pandas()).fit(disp=False).params
    expected = theirs[["Intercept", "x", "kind[T.rare]"]].tolist()
    assert [one["estimate"] for one in ours] == pytest.approx(expected, rel=1e-6, abs=1e-8)


def test_a_thread_passes_on_its_error_and_keeps_numpys_error_state():
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        list(threads.map_in_threads(np.log, [1.0, 2.0, 0.0, 3.0]))


@pytest.mark.parametrize("budget", [0, 4_000, 1 << 20])
def test_a_stored_column_slices_like_its_array_in_shared_chunks_and_when_spilled(monkeypatch, budget):
    monkeypatch.setattr(store, "MEMORY_BUDGET_BYTES", budget)
    monkeypatch.setattr(store, "_CHUNK_ROWS", 100)
    rng = np.random.default_rng(budget)
    values = rng.normal(size=1_000)
    column = store.StoredColumn(store.Spool()).like(np.split(values, np.sort(rng.integers(0, 1_000, 30))))
    for start, stop in [(0, 1_000), *np.sort(rng.integers(0, 1_000, (50, 2)))]:
        assert np.array_equal(column[start:stop], values[start:stop])


@pytest.mark.parametrize("slots", [30, 30_000])
def test_sums_by_slot_are_the_same_for_few_slots_and_for_many(slots):
    rng = np.random.default_rng(slots)
    places, amounts = rng.integers(5, slots, 200), rng.normal(size=(2, 200))
    totals = np.ones((2, slots))
    add_by_slot(totals, places, amounts)
    assert totals == pytest.approx(1 + amounts @ (places[:, None] == np.arange(slots)))
