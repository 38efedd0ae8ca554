"""Which columns suit a first model, and what the others are."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal

import numpy as np
from msgspec.structs import replace

from reportgen.checks.engine.candidates import MOST_COLUMNS
from reportgen.checks.engine.echoes import find_echoes
from reportgen.checks.engine.siblings import kinship
from reportgen.data.column_names import (
    is_block_name,
    is_bookkeeping_name,
    is_label_name,
    is_position_name,
    is_statistic_name,
    is_treatment_name,
    is_unit_name,
    is_year_name,
    mentions_amount,
)
from reportgen.data.dataset import Dataset
from reportgen.data.prepare.missing_codes import suspected_codes
from reportgen.data.store import Array
from reportgen.data.survey import SMALLEST_COMPLETE_SHARE
from reportgen.data.table import Table
from reportgen.design.roles import repeats, role_of
from reportgen.errors import ModelError
from reportgen.models.least_squares import LeastSquares
from reportgen.models.registry import fit_model
from reportgen.spec.terms import Factor, Formula

# Why a column is no ordinary predictor. One that the table has nothing better than is used all the same.
Doubt = Literal[
    "calendar", "sibling", "counter", "id", "echo", "sparse", "constant", "codes", "units", "size"
]
_LAST_RESORTS: tuple[Doubt, ...] = ("sibling", "calendar", "counter", "units", "echo")

_MOST_PREDICTORS = 3
_MOST_LEVELS, _MOST_TREATMENTS = 12, 50
_FEW_UNITS = 8  # fewer are groups to compare
_ROWS_A_COEFFICIENT = 5
_SAMPLED_ROWS = 5_000
_MOST_OVERLAP = 0.8  # of a number's variation that the predictors before it explain: a VIF of 5
_NEARLY_EMPTY = 0.3
_NEARLY_ALL = 0.9
_ROUNDING = 1e-9


def find_doubts(table: Table) -> dict[str, Doubt]:
    """For each column but the response that has one."""
    sample, response, names = _inspected(table)
    doubts = {name: doubt for name in names if (doubt := _own_doubt(table.dataset, sample, name))}
    compared = [name for name in names if doubts.get(name) in (None, "codes")]
    echoes = _echoes(sample, response, compared)
    for name in names:
        # Time is no echo of a series that only keeps rising, but a year of birth is one of an age.
        if name in echoes or (doubts.get(name) == "calendar" and _is_rescaled(sample, response, name)):
            doubts[name] = "echo"
        elif name not in doubts and (is_statistic_name(name) or kinship(sample, name, response, "")):
            doubts[name] = "sibling"
    return doubts


def _inspected(table: Table) -> tuple[Dataset, str, list[str]]:
    """A sample of the rows, the response, and the other columns."""
    whole, response = table.dataset, table.plan.formula.response.variable
    names = [name for name in whole.columns if name != response][:MOST_COLUMNS]
    return whole.select([response, *names]).take(whole.sample_positions(_SAMPLED_ROWS)), response, names


def _echoes(sample: Dataset, response: str, names: list[str]) -> set[str]:
    alone = _fit(sample, Formula(Factor(response)))
    if alone is None:
        return set()
    # Beside a copy of the response, any other column and its own log can pass for parts of it.
    suspects = find_echoes(alone, response, names)
    copies = {name for name in suspects if find_echoes(alone, response, [name])}
    return copies | find_echoes(alone, response, [name for name in names if name not in copies])


def _is_rescaled(sample: Dataset, response: str, name: str) -> bool:
    fit = (
        _fit(sample, Formula(Factor(response)).adding(Factor(name)))
        if sample.columns[name].kind != "category"
        else None
    )
    return fit is not None and _unexplained(fit) < _ROUNDING


def _unexplained(fit: LeastSquares) -> float:
    """1 − r²."""
    variation = fit.n * float(fit.dataset[fit.formula.response.variable].var())
    return fit.ss_residual / variation if variation else 0.0


def _own_doubt(whole: Dataset, sample: Dataset, name: str) -> Doubt | None:
    column, role = whole.columns[name], role_of(whole, name)
    values = sample[name][~column.is_missing(sample[name])]
    distinct = len(np.unique(values))
    if len(values) < _NEARLY_EMPTY * len(sample):
        return "sparse"
    if distinct == 1:
        return "constant"
    if role == "calendar" or is_year_name(name):
        return "calendar"
    is_named = is_bookkeeping_name(name) and (column.kind == "category" or not (values % 1).any())
    if role == "row":
        return "id" if is_named or column.kind == "category" else "counter"  # 1, 2, 3 may be a dose
    if is_named and distinct > _NEARLY_ALL * len(values):
        return "units" if repeats(whole, name) and len(whole) > len(sample) else "id"
    if is_treatment_name(name) and distinct <= _MOST_TREATMENTS:
        return None
    is_coded = is_label_name(name) and distinct > _MOST_LEVELS and not (values % 1).any()
    if (
        is_coded
        or (is_named and distinct >= _FEW_UNITS)
        or (column.kind == "category" and distinct > _MOST_LEVELS)
    ):
        return "units"
    if is_block_name(name) or is_position_name(name):
        return "units"
    may_be_codes = column.kind == "number" and role == "group" and distinct >= _FEW_UNITS
    if may_be_codes and (is_label_name(name) or (_counts_up(whole[name]) and not mentions_amount(name))):
        return "units"
    return "codes" if column.kind == "number" and suspected_codes(values) else None


def _counts_up(values: Array) -> bool:
    """As 1, 1, 2, 2, 2, 3 do."""
    return bool(values[0] == 1 and np.isin(np.diff(values), (0, 1)).all())


def choose_predictors(table: Table, doubts: dict[str, Doubt]) -> list[str]:
    """The first few that can be fitted together. The strongest would make chance look like a finding."""
    sample, response, names = _inspected(table)
    names.sort(key=lambda name: (not is_treatment_name(name), is_unit_name(name)))
    for doubt in (None, *_LAST_RESORTS):
        fitting = _fitting(sample, response, [name for name in names if doubts.get(name) == doubt])
        if chosen := list(islice(fitting, 1 if doubt else _MOST_PREDICTORS)):
            return chosen if doubt else _with_time(sample, response, chosen, doubts)
    return []


def _with_time(sample: Dataset, response: str, chosen: list[str], doubts: dict[str, Doubt]) -> list[str]:
    """A table of nothing but groups and a time is there to follow the response over that time."""
    times = [name for name, doubt in doubts.items() if doubt == "calendar"]
    if not times or not all(
        is_label_name(name) or sample.columns[name].kind == "category" for name in chosen
    ):
        return chosen
    finest = max(times, key=lambda name: len(np.unique(sample[name])))
    names = [finest, *chosen] if is_unit_name(chosen[0]) else [*chosen, finest]
    return list(islice(_fitting(sample, response, names), _MOST_PREDICTORS))


def _fitting(sample: Dataset, response: str, names: list[str]) -> Iterator[str]:
    formula, fit = Formula(Factor(response)), None
    for name in names:
        wider = _fit(sample, formula.adding(Factor(name)))
        if not wider or wider.n < max(
            _ROWS_A_COEFFICIENT * wider.k * bool(fit), SMALLEST_COMPLETE_SHARE * len(sample)
        ):
            continue
        is_wide = wider.k > _MOST_LEVELS * len(wider.formula.terms) and not is_treatment_name(name)
        if is_wide or (fit and _overlaps(sample, fit, name)):
            continue
        formula, fit = wider.formula, wider
        yield name


def _overlaps(sample: Dataset, fit: LeastSquares, name: str) -> bool:
    """Whether a column says much the same as the predictors so far."""
    if find_echoes(fit, fit.formula.predictors[0], [name]):
        return True
    if sample.columns[name].kind == "category":
        return False
    explained = _fit(sample, replace(fit.formula, response=Factor(name)))
    return explained is None or _unexplained(explained) < 1 - _MOST_OVERLAP


def _fit(sample: Dataset, formula: Formula) -> LeastSquares | None:
    """On the complete rows, if it can be."""
    gaps = [sample.columns[name].is_missing(sample[name]) for name in formula.variables]
    try:
        return fit_model(sample.take(~np.logical_or.reduce(gaps)), formula, "linear").working
    except ModelError:
        return None
