"""The rows of a `predict` file: reading them, sharing them among groups, and coding them as a model does."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from reportgen.data.bind.fingerprint import values_sha256
from reportgen.data.bind.second_file import read_second_rows
from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.prepare.seasons import season_codes
from reportgen.data.store import Array
from reportgen.data.table import Dropped, Table
from reportgen.data.values import recoded
from reportgen.spec.plan import Plan
from reportgen.spec.time_terms import Season


def read_new_rows(table: Table, folder: Path) -> Table | None:
    """Every row of the file, if the spec names one. A total stays in place, and is listed as dropped."""
    plan, columns = table.plan, table.dataset.columns
    spec, formula = plan.spec, plan.formula
    if (file := spec.predict_file) is None:
        return None

    required = [source_of(plan, name) for name in formula.predictors]
    weights = formula.weights if formula.weights in formula.inputs else None
    optional = [spec.rows.label, spec.each, spec.time, weights, formula.size, *formula.units]
    like = [columns[name] for name in dict.fromkeys([*required, *optional]) if name and name in columns]
    rows, is_total = read_second_rows(file, folder, ("predict",), plan, like, required, table.reading)
    dataset, totals = rows.dataset, tuple(rows.dataset[ROW][is_total].tolist())
    sha256 = _sha256(dataset, plan)
    dropped = (Dropped("total", len(totals), totals),)
    return Table(
        plan, dataset, dataset.take(np.arange(0)), len(dataset), dropped, rows.reading, rows.places, sha256
    )


def _sha256(dataset: Dataset, plan: Plan) -> str:
    """Of what the scores depend on. The labels may be a million, and are left out."""
    unused = {plan.spec.rows.label} - set(plan.formula.variables)
    return values_sha256(dataset, [name for name in dataset.columns if name not in unused])


def source_of(plan: Plan, predictor: str) -> str:
    """The file's column for a predictor. A season comes from its date, and a lag has to be given."""
    term = plan.derived.get(predictor)
    return term.source if isinstance(term, Season) else predictor


def by_group(new_rows: Table, groups: Sequence[str]) -> dict[str, Table]:
    """Each group's own rows. A file that names no groups is scored whole for each."""
    each, dataset = new_rows.plan.spec.each, new_rows.dataset
    if each is None or each not in dataset.columns:
        return dict.fromkeys(groups, new_rows)
    codes = recoded(dataset.columns[each], dataset[each], Column(each, "category", groups), unseen=-1)
    order = np.argsort(codes, kind="stable")
    dataset, starts = dataset.reordered(order), np.searchsorted(codes[order], np.arange(len(groups) + 1))

    def table(start: int, stop: int) -> Table:
        own = Dataset(dataset.columns, {name: values[start:stop] for name, values in dataset.values.items()})
        return replace(new_rows, dataset=own, rows_read=len(own), sha256=_sha256(own, new_rows.plan))

    return {name: table(starts[i], starts[i + 1]) for i, name in enumerate(groups)}


def as_fitted(new_rows: Dataset, fitted: Column, unseen: int) -> Array:
    """A model's column for these rows. A level that the fitted rows lack gets the code `unseen`."""
    if isinstance(fitted.derived, Season):
        source = fitted.derived.source
        codes = season_codes(fitted, new_rows.columns[source], new_rows[source])
        return np.where((codes < 0) & ~np.isnan(new_rows[source]), unseen, codes)
    column, values = new_rows.columns[fitted.name], new_rows[fitted.name]
    if fitted.kind != "category":
        return values
    if column.kind != "category":  # a remedy has taken its numbers for names
        numbers, codes = np.unique(values, return_inverse=True)
        column = replace(column, levels=[f"{number:.15g}" for number in numbers])
        values = np.where(np.isnan(values), -1, codes)
    return recoded(column, values, fitted, unseen)
