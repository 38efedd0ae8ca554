"""Why a model cannot be estimated, in terms of the user's columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen import limits
from reportgen.data.dataset import ROW, Dataset
from reportgen.design.summaries import Levels, NumberSummary
from reportgen.errors import ModelError
from reportgen.spec.terms import Formula, Term
from reportgen.spec.transforms import LINE

# Past these, sums of squares leave the range of a float.
_LARGEST_VALUE, _SMALLEST_SPREAD = 1e60, 1e-60
_NEARLY_ALL_ROWS, _MANY_LEVELS = 0.75, 10


def check_rows(rows: int, parameters: int) -> None:
    if rows <= parameters:
        raise ModelError(
            f"Too few rows: {rows} can be used, and this model needs at least {parameters + 1}. "
            "Add rows, or use fewer predictors or levels."
        )


def check_width(columns: int) -> None:
    if columns > limits.MODEL_COLUMNS:
        raise ModelError(
            f"The model has {columns:,} columns, and the limit is {limits.MODEL_COLUMNS:,}. "
            "Use fewer levels or interactions.",
            ("predictors",),
        )


def check_columns(
    dataset: Dataset, formula: Formula, numbers: Mapping[str, NumberSummary], categories: Mapping[str, Levels]
) -> None:
    for factor in (formula.response, *(factor for term in formula.terms for factor in term)):
        name, is_response = factor.variable, factor is formula.response
        key = ("response",) if is_response else ("predictors",)
        if name in categories:
            if is_response or not factor.is_plain:
                use = "be the response" if is_response else f"go into {factor.name}"
                raise ModelError(f"'{name}' is a category, so it cannot {use}. Use a numeric column.", key)
            _check_levels(name, categories[name], len(dataset))
            continue
        summary = numbers[name]
        if summary.low == summary.high:
            fix = "There is nothing to explain." if is_response else "Remove it from the predictors."
            raise ModelError(f"'{name}' has the same value in all {len(dataset):,} rows used. {fix}", key)
        if max(-summary.low, summary.high) > _LARGEST_VALUE or summary.sd < _SMALLEST_SPREAD:
            raise ModelError(f"'{name}' holds values too extreme to compute with. Change its unit.", key)
        if not (transform := factor.transform).admits(summary.low):
            rows = dataset[ROW][~transform.admits(dataset[name])]
            raise ModelError(
                f"{factor.base.name} needs values {transform.domain}, but '{name}' is {transform.outside} in "
                f"{len(rows):,} of the rows, first in data row {rows.min()}. Use '{name}' without the "
                f"{transform.name}, or leave those rows out under rows.exclude.",
                key,
            )


def _check_levels(name: str, levels: Levels, rows: int) -> None:
    if len(levels) == 1:
        problem = f"is '{levels.names[0]}' in all the rows used. Remove it from the predictors."
    elif len(levels) > limits.CATEGORY_LEVELS:
        problem = (
            f"has {len(levels):,} levels, and the limit is {limits.CATEGORY_LEVELS:,}. "
            "If it identifies rows, put it under rows.label instead."
        )
    elif len(levels) >= max(_NEARLY_ALL_ROWS * rows, min(rows, _MANY_LEVELS)):
        problem = (
            f"has {len(levels):,} levels in {rows:,} rows, such as '{levels.names[0][:40]}', so they cannot "
            "be compared. If it identifies rows, put it under rows.label instead. If it holds amounts, "
            "write them as plain numbers."
        )
    else:
        return
    raise ModelError(f"'{name}' {problem}", ("predictors",))


def dependent_columns(
    dataset: Dataset, categories: Mapping[str, Levels], term: Term, variables: Sequence[str], constant: bool
) -> ModelError:
    """Explain why a column of `term` can be computed from others, made of `variables` and a constant."""
    listed = " and ".join(f"'{name}'" for name in variables)
    if len(term) == 2 and (cell := _thin_cell(dataset, categories, term)):
        message = f"{cell}, so their interaction cannot be estimated. List them as separate predictors."
    elif len(variables) == 1 and term[0].basis != LINE:
        message = f"{listed} has too few distinct values for {term[0].name}. Use a simpler curve."
    else:
        how = "add up to a constant, or one follows exactly" if constant else "overlap: one follows exactly"
        message = f"{listed} {how} from the rest, so their shares cannot be told apart. Remove one of them."
    return ModelError(message, ("predictors",))


def _thin_cell(dataset: Dataset, categories: Mapping[str, Levels], term: Term) -> str | None:
    group, other = sorted(term, key=lambda factor: factor.variable not in categories)
    if group.variable not in categories:
        return None
    levels, groups, values = categories[group.variable], dataset[group.variable], dataset[other.variable]
    for code, level in zip(levels.codes, levels.names, strict=True):
        seen = np.unique(values[groups == code])
        if other.variable in categories:
            others = categories[other.variable]
            if len(unseen := np.setdiff1d(others.codes, seen)):
                absent = others.column.levels[unseen[0]]
                return f"No row has '{group.variable}' = '{level}' with '{other.variable}' = '{absent}'"
        elif len(seen) <= other.basis.width:
            return f"'{other.variable}' varies too little where '{group.variable}' is '{level}'"
    return None
