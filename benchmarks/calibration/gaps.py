"""How often imputed ranges hold the truth, where the gaps depend on the response.

Run it as `python -m benchmarks.calibration.gaps [--tables N] [NAME ...]`.
"""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.gaps import gap_mask, with_gaps_marked
from reportgen.data.store import Array
from reportgen.errors import ModelError
from reportgen.inference.covariance.estimators import CovarianceType
from reportgen.inference.inference import infer
from reportgen.inference.tables import raw_estimates
from reportgen.models.registry import fit_model
from reportgen.spec.header import Header
from reportgen.spec.schema import Family
from reportgen.spec.term_grammar import parse_entry
from reportgen.spec.terms import Factor, Formula

ROWS = 300
_UNITS = 50
Rng = np.random.Generator


@dataclass(frozen=True)
class GapCase:
    """`x` has the gaps, and `z`, which goes with it, has none. The ranges of all the slopes are counted."""

    x: Callable[[Rng, Array], Array]  # from a standard normal that z shares in
    slopes: Mapping[str, float]  # by the name of the coefficient
    terms: tuple[str, ...] = ("x", "z")
    family: Family = "linear"
    noise: float = 1.0
    units: Mapping[str, Any] = field(default_factory=dict)  # for the formula
    unit_sd: float = 0.0
    is_of_units: bool = False  # x belongs to the unit, and so does its gap
    share: float = 0.3


def _normal(_: Rng, latent: Array) -> Array:
    return latent


def _category(_: Rng, latent: Array) -> Array:
    return np.array([1, 0, 2])[np.digitize(latent, [-0.5, 0.6])]


_LINE = {"x": 1.0, "z": 0.5}
_LEVELS = {"x[1]": 1.0, "x[2]": -1.0, "z": 0.5}
CASES = {
    "numbers": GapCase(_normal, _LINE),
    "numbers, half missing": GapCase(_normal, _LINE, share=0.5),
    "numbers, close fit": GapCase(_normal, _LINE, noise=0.2),
    "skewed (lognormal)": GapCase(lambda _, u: np.exp(0.8 * u), _LINE),
    "skewed (exponential)": GapCase(lambda _, u: -np.log(special.ndtr(-u)), _LINE),
    "bounded": GapCase(lambda _, u: 3 * special.ndtr(u), _LINE),
    "many zeros": GapCase(lambda _, u: np.maximum(np.exp(0.7 * u) - 0.9, 0), _LINE),
    "five-point scale": GapCase(lambda _, u: np.digitize(u, [-1.6, -0.9, -0.2, 0.7]) + 1.0, _LINE),
    "categories": GapCase(_category, _LEVELS),
    "log": GapCase(lambda _, u: np.exp(u), {"log(x)": 1.0, "z": 0.5}, ("log(x)", "z")),
    "curve": GapCase(_normal, {**_LINE, "x^2": 0.7}, ("poly(x, 2)", "z")),
    "interaction": GapCase(_normal, {**_LINE, "x:z": 0.7}, ("x * z",)),
    "logistic": GapCase(_normal, _LINE, family="logistic"),
    "logistic, skewed": GapCase(lambda _, u: np.exp(0.8 * u) - 1.4, _LINE, family="logistic"),
    "logistic, categories": GapCase(_category, _LEVELS, family="logistic"),
    "counts": GapCase(_normal, {"x": 0.5, "z": 0.3}, family="count"),
    "clustered": GapCase(_normal, _LINE, unit_sd=1.5),
    "clustered, a unit's own value": GapCase(_normal, _LINE, unit_sd=1.0, is_of_units=True),
    "within units": GapCase(_normal, _LINE, unit_sd=1.5, units={"within": ("unit",)}),
    "random intercepts": GapCase(_normal, _LINE, unit_sd=1.5, units={"random": "unit"}),
}


def simulate(case: GapCase, rng: Rng, rows: int = ROWS) -> tuple[Dataset, Formula]:
    """The higher the response, the likelier a gap."""
    unit = np.arange(rows) % _UNITS
    z, own, shared, level = *rng.standard_normal((2, rows)), *rng.standard_normal((2, _UNITS))[:, unit]
    latent = 0.4 * z + np.sqrt(0.84) * ((own + shared) / np.sqrt(2) if case.unit_sd else own)
    x = case.x(rng, shared if case.is_of_units else latent)
    columns = {"x": x, "z": z, "x^2": x**2, "x:z": x * z, "x[1]": x == 1, "x[2]": x == 2}
    index = sum(b * (np.log(x) if name == "log(x)" else columns[name]) for name, b in case.slopes.items())
    index = index + case.unit_sd * (level + shared * ("within" in case.units))
    if case.family == "linear":
        y = index + case.noise * rng.standard_normal(rows)
    else:
        y = rng.poisson(np.exp(index)) if case.family == "count" else rng.random(rows) < special.expit(index)
    y = y.astype(float)
    driver, chance = y, rng.random(rows)
    if case.is_of_units:
        driver, chance = np.bincount(unit, y)[unit], chance[unit]
    ranks = (np.searchsorted(np.sort(driver), driver) + np.searchsorted(np.sort(driver), driver, "right")) / 2
    is_gap = chance < special.expit(special.logit(case.share) * 1.2 + 4 * (ranks / rows - 0.5))
    kind = Column("x", "category", ("0", "1", "2")) if x.dtype.kind == "i" else Column("x", "number")
    x = np.where(is_gap, -1 if kind.kind == "category" else np.nan, x)
    described = {"x": kind, "unit": Column("unit", "category", tuple(map(str, range(_UNITS))))}
    dataset = Dataset(
        {name: Column(name, "number") for name in "yz"} | described,
        {"y": y, "z": z, "x": x, "unit": unit, ROW: np.arange(1, rows + 1)},
    )
    formula = Formula(Factor("y"), **case.units)
    for term in case.terms:
        formula = formula.adding(*parse_entry(term, Header(["x", "z"]), ()))
    return with_gaps_marked(dataset, ["x"]), formula


def measure(case: GapCase, tables: int, rows: int = ROWS) -> Array:
    """By table, way (imputed, complete rows) and slope: whether the range held, and the error in errors."""
    rng, found = np.random.default_rng(19), []
    is_clustered = bool(case.unit_sd) and "random" not in case.units
    errors = CovarianceType("cluster", True, cluster="unit", is_declared=True) if is_clustered else None
    while len(found) < tables:
        dataset, formula = simulate(case, rng, rows)
        complete = dataset.take(~gap_mask(dataset, ["x"])).select(dataset.columns)
        try:
            models = [fit_model(d, formula, case.family, errors and "unit") for d in (dataset, complete)]
        except ModelError:
            continue
        ways = []
        for model in models:
            inference = infer(model, errors or CovarianceType(), 0.95)
            estimates = dict(zip(model.design.names, raw_estimates(inference), strict=True))
            pairs = [(estimates[name], slope) for name, slope in case.slopes.items()]
            ways.append([(e.low <= b <= e.high, (e.value - b) / e.std_error, e.half_width) for e, b in pairs])
        found.append(ways)
    return np.array(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(CASES))
    parser.add_argument("--tables", type=int, default=500)
    parser.add_argument("--rows", type=int, default=ROWS)
    options = parser.parse_args()
    print("| Case | Held: x | All slopes | Bias, in errors | Complete rows: held | Width against theirs |")
    print("|---|---|---|---|---|---|")
    for name in options.names:
        (held, bias, width), (complete, _, theirs) = (
            measure(CASES[name], options.tables, options.rows).mean(axis=0).transpose(0, 2, 1)
        )
        figures = f"{held[0]:.1%} | {held.mean():.1%} | {bias[0]:+.2f} | {complete[0]:.1%}"
        print(f"| {name} | {figures} | {width[0] / theirs[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
