"""Why a model cannot be estimated, in terms of the user's columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from reportgen import limits
from reportgen.data.dataset import ROW, Dataset
from reportgen.design.summaries import Levels, NumberSummary
from reportgen.errors import ModelError
from reportgen.messages import Message, joined
from reportgen.spec.terms import Formula, Term
from reportgen.spec.transforms import LINE

# Past these, sums of squares leave the range of a float.
_LARGEST_VALUE, _SMALLEST_SPREAD = 1e60, 1e-60
_NEARLY_ALL_ROWS, _MANY_LEVELS = 0.75, 10


def check_rows(rows: int, parameters: int) -> None:
    if rows <= parameters:
        raise ModelError(
            Message(
                "Too few rows: {rows} can be used, and this model needs at least {needed}. Add rows, or use "
                "fewer predictors or levels.",
                rows=rows,
                needed=parameters + 1,
            )
        )


def check_width(columns: int) -> None:
    if columns > limits.MODEL_COLUMNS:
        raise ModelError(
            Message(
                "The model has {columns:,} columns, and the limit is {limit:,}. Use fewer levels or "
                "interactions.",
                columns=columns,
                limit=limits.MODEL_COLUMNS,
            ),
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
                use = (
                    Message("be the response") if is_response else Message("go into {term}", term=factor.name)
                )
                raise ModelError(
                    Message(
                        "'{name}' is a category, so it cannot {use}. Use a numeric column.",
                        name=name,
                        use=use,
                    ),
                    key,
                )
            _check_levels(name, categories[name], len(dataset), formula.size is not None)
            continue
        summary = numbers[name]
        if is_response and formula.size:
            continue  # equal counts out of unequal sizes still differ
        if summary.low == summary.high:
            fix = (
                Message("There is nothing to explain.")
                if is_response
                else Message("Remove it from the predictors.")
            )
            raise ModelError(
                Message(
                    "'{name}' has the same value in all {count:,} rows used. {fix}",
                    name=name,
                    count=len(dataset),
                    fix=fix,
                ),
                key,
            )
        if max(-summary.low, summary.high) > _LARGEST_VALUE or summary.sd < _SMALLEST_SPREAD:
            raise ModelError(
                Message("'{name}' holds values too extreme to compute with. Change its unit.", name=name), key
            )
        if not (transform := factor.transform).admits(summary.low):
            rows = dataset[ROW][~transform.admits(dataset[name])]
            raise ModelError(
                Message(
                    "{term} needs values {domain}, but '{name}' is {outside} in {count:,} of the rows, "
                    "first in data row {first}. Use '{name}' without the {transform}, or leave those rows "
                    "out under rows.exclude.",
                    term=factor.base.name,
                    domain=transform.domain,
                    name=name,
                    outside=transform.outside,
                    count=len(rows),
                    first=rows.min(),
                    transform=transform.name,
                ),
                key,
            )


def _check_levels(name: str, levels: Levels, rows: int, are_totals: bool) -> None:
    if len(levels) == 1:
        problem = Message(
            "'{name}' is '{level}' in all the rows used. Remove it from the predictors.",
            name=name,
            level=levels.names[0],
        )
    elif len(levels) > limits.CATEGORY_LEVELS:
        problem = Message(
            "'{name}' has {levels:,} levels, and the limit is {limit:,}. If it identifies rows, put it "
            "under rows.label instead.",
            name=name,
            levels=len(levels),
            limit=limits.CATEGORY_LEVELS,
        )
    elif not are_totals and len(levels) >= max(_NEARLY_ALL_ROWS * rows, min(rows, _MANY_LEVELS)):
        problem = Message(
            "'{name}' has {levels:,} levels in {rows:,} rows, such as '{level}', so they cannot be "
            "compared. If it identifies rows, put it under rows.label instead. If it holds amounts, write "
            "them as plain numbers.",
            name=name,
            levels=len(levels),
            rows=rows,
            level=levels.names[0][:40],
        )
    else:
        return
    raise ModelError(problem, ("predictors",))


def dependent_columns(
    dataset: Dataset, categories: Mapping[str, Levels], term: Term, variables: Sequence[str], constant: bool
) -> ModelError:
    """Explain why a column of `term` can be computed from others, made of `variables` and a constant."""
    listed = joined(Message(" and "), (f"'{name}'" for name in variables))
    if len(term) == 2 and (cell := _thin_cell(dataset, categories, term)):
        message = Message(
            "{cell}, so their interaction cannot be estimated. List them as separate predictors.", cell=cell
        )
    elif len(variables) == 1 and term[0].basis != LINE:
        message = Message(
            "{listed} has too few distinct values for {term}. Use a simpler curve.",
            listed=listed,
            term=term[0].name,
        )
    elif constant:
        message = Message(
            "{listed} add up to a constant, or one follows exactly from the rest, so their shares cannot be "
            "told apart. Remove one of them.",
            listed=listed,
        )
    else:
        message = Message(
            "{listed} overlap: one follows exactly from the rest, so their shares cannot be told apart. "
            "Remove one of them.",
            listed=listed,
        )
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
                return Message(
                    "No row has '{group}' = '{level}' with '{other}' = '{absent}'",
                    group=group.variable,
                    level=level,
                    other=other.variable,
                    absent=absent,
                )
        elif len(seen) <= other.basis.width:
            return Message(
                "'{other}' varies too little where '{group}' is '{level}'",
                other=other.variable,
                group=group.variable,
                level=level,
            )
    return None
