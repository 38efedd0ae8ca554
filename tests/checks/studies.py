"""Simulated tables, and shortcuts for reading what a report found in them."""

from pathlib import Path

import msgspec
import numpy as np
import pandas as pd

import reportgen
from reportgen.data.load import load
from reportgen.inference.estimation import estimate
from reportgen.results.judge import judge
from reportgen.spec.schema import Spec

COURSE = Path(__file__).parents[1] / "course"


def line(n=120, seed=0, slope=2.0):
    """A table that meets every assumption, and the generator that made it."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(1, 10, n)
    return pd.DataFrame({"x": x, "y": 200 + slope * x + rng.normal(size=n)}), rng


def carried_over(rng, n, rho):
    series = rng.normal(size=n)
    for t in range(1, n):
        series[t] += rho * series[t - 1]
    return series


def panel(units, periods=10, seed=0):
    table, rng = line(units * periods, seed)
    codes = np.repeat(np.arange(units), periods)
    shift = rng.normal(0, 2, units)[codes]
    table["x"] += shift
    table["y"] += 2 * shift + rng.normal(0, 2, units)[codes]
    return table.assign(store=[f"s{code}" for code in codes])


def _spec(spec):
    return {"response": "y", "predictors": ["x"], **spec}


def results(table, **spec):
    return reportgen.build(_spec(spec), data=table).to_dict()


def estimated(table, **spec):
    return estimate(load(msgspec.convert(_spec(spec), Spec), Path(), table))


def judged(table, **spec):
    """For the figures that only sentences and pictures show."""
    return judge(estimated(table, **spec))


def warnings(found):
    return [f["code"] for f in found["findings"] if f["severity"] != "note" and not f["acknowledged"]]


def finding(found, code):
    return next((f for f in found["findings"] if f["code"] == code), None)


def evidence(judgement, code):
    return next(f.evidence for f in judgement.findings if f.code == code)


def coefficient(model, term="x"):
    return next(c for c in model["coefficients"] if c["term"] == term)
