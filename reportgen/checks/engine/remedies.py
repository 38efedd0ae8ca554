"""Changed models and rows. Each gives None where the result cannot be estimated."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.prepare.seasons import season_column
from reportgen.data.store import Array, StoredColumn
from reportgen.errors import ModelError
from reportgen.inference.inference import Inference
from reportgen.inference.residuals.spread import Spread, design_matrix
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.time_terms import Season
from reportgen.spec.transforms import LOG


def try_refit(
    inference: Inference, dataset: Dataset | None = None, formula: Formula | None = None
) -> Inference | None:
    try:
        return inference.refit(dataset, formula)
    except ModelError:
        return None


def without_rows(inference: Inference, numbers: tuple[int, ...]) -> Inference | None:
    dataset = inference.working.dataset
    return try_refit(inference, dataset.take(~np.isin(dataset[ROW], numbers)))


def with_columns(inference: Inference, **columns: Array | StoredColumn) -> Inference | None:
    """The model with further predictors that are not in the user's file."""
    dataset, formula = inference.working.dataset, inference.working.formula
    for name, values in columns.items():
        column = Column(f"\0{name}", "number")
        dataset, formula = dataset.with_column(column, values), formula.adding(Factor(column.name))
    return try_refit(inference, dataset, formula)


def with_seasons(inference: Inference, seasons: Iterable[Season]) -> Inference | None:
    dataset, formula = inference.working.dataset, inference.working.formula
    for season in seasons:
        made = season_column(season, dataset.columns[season.source], dataset[season.source])
        dataset, formula = dataset.with_column(*made), formula.adding(Factor(season.name))
    return try_refit(inference, dataset, formula)


def evened(inference: Inference, spread: Spread) -> Inference | None:
    """The model weighted so that its errors have one size. The spread must come from the same fit."""
    fit, column = inference.working, Column("\0precision", "number")
    sds = spread.at(design_matrix(fit))
    weights = (fit.rows.root_weights * np.median(sds) / sds) ** 2
    return try_refit(
        inference, fit.dataset.with_column(column, weights), replace(fit.formula, weights=column.name)
    )


def with_log_response(inference: Inference) -> Inference | None:
    formula = inference.working.formula
    if not formula.response.is_plain or inference.design.numbers[formula.response.variable].low <= 0:
        return None
    return try_refit(inference, formula=replace(formula, response=replace(formula.response, transform=LOG)))


def as_category(dataset: Dataset, name: str) -> Dataset:
    """With a column of numbers read as `type: category` would read it."""
    column, values = dataset.columns[name], dataset[name]
    if column.kind == "category":
        return dataset
    distinct = np.unique(values[~np.isnan(values)])
    levels = [repr(value).removesuffix(".0") for value in distinct.tolist()]
    codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
    return dataset.with_column(replace(column, kind="category", levels=levels), codes)
