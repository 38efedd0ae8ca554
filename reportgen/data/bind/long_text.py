"""Refusing a level too long to print. Typesetting it again and again would take minutes."""

from itertools import islice

from reportgen import limits
from reportgen.data.table import Table
from reportgen.errors import DataError


def refuse_long_levels(table: Table) -> None:
    plan = table.plan
    for name in filter(None, [*plan.formula.predictors, *plan.spec.study.confounders, plan.spec.each]):
        levels = islice(table.dataset.columns[name].levels, limits.CATEGORY_LEVELS)
        if (longest := max(map(len, levels), default=0)) > limits.TEXT_CHARACTERS:
            raise DataError(
                f"A value in '{name}' has {longest:,} characters, and a report can print at most "
                f"{limits.TEXT_CHARACTERS:,}. Use a column of short names."
            )
