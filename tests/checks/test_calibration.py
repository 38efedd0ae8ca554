"""A short run of the calibration benchmark, to catch a check that has gone deaf or shrill."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.calibration import scenarios
from benchmarks.calibration.measure import runs
from benchmarks.calibration.problems import PROBLEMS
from tests.checks.studies import results

SEED = 7


def test_clean_data_rarely_gets_a_warning():
    clean = partial(scenarios.clean, rows=(30, 500), slopes=(0, 2))
    assert sum(bool(run.warnings()) for run in runs("clean", clean, 300, SEED)) <= 8


@pytest.mark.parametrize("code", PROBLEMS)
def test_a_planted_problem_is_listed_first(code):
    planted = partial(scenarios.planted, codes=(code,), rows=(150, 600))
    assert sum(run.named()[:1] == [code] for run in runs(code, planted, 20, SEED)) >= 16


@pytest.mark.parametrize("code", PROBLEMS)
def test_findings_do_not_depend_on_units(code):
    world = scenarios.planted(np.random.default_rng(SEED), (code,), rows=(100, 100))
    table = pd.DataFrame(world.table()[0])
    found = [
        results(table.assign(x=table.x * x_unit, y=table.y * y_unit), **world.spec)["findings"]
        for x_unit, y_unit in ((1, 1), (1e-12, 1e11), (1e13, 1e-12))
    ]
    summaries = [
        [(f["code"], f["rows"]) for f in each if f["severity"] != "note" or f["code"] == code]
        for each in found
    ]
    assert summaries[0] == summaries[1] == summaries[2] != []
