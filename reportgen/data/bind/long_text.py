"""Refusing a level too long to print. Typesetting it again and again would take minutes."""

from itertools import islice

from reportgen import limits
from reportgen.data.table import Table
from reportgen.errors import DataError
from reportgen.messages import Message


def refuse_long_levels(table: Table) -> None:
    plan = table.plan
    for name in filter(None, [*plan.formula.predictors, *plan.spec.study.confounders, plan.spec.each]):
        levels = islice(table.dataset.columns[name].levels, limits.CATEGORY_LEVELS)
        if (longest := max(map(len, levels), default=0)) > limits.TEXT_CHARACTERS:
            raise DataError(
                Message(
                    "A value in '{name}' has {longest:,} characters, and a report can print at most "
                    "{limit:,}. Use a column of short names.",
                    name=name,
                    longest=longest,
                    limit=limits.TEXT_CHARACTERS,
                )
            )
