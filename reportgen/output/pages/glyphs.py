"""Which characters a PDF can do without, when no font has them."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from reportgen.data.table import Table


def incidental_characters(table: Table) -> frozenset[str]:
    """Those that come only from the names of unused columns, of the file or of its sheet."""
    columns, plan = table.dataset.columns, table.plan

    def characters(names: Iterable[str]) -> set[str]:
        texts = ((columns[name].name, columns[name].label, columns[name].unit) for name in names)
        return set("".join(part or "" for parts in texts for part in parts))

    unused = characters(columns.keys() - plan.mentioned) | set(f"{table.reading.name}{table.reading.sheet}")
    levels = (level for name in plan.formula.predictors for level in columns[name].levels)
    variables = {name: plan.spec.variable(name) for name in plan.mentioned}
    spec = replace(plan.spec, data=None, variables=variables)
    asked_for = set(msgspec.json.encode([spec, table.group, *levels]).decode())
    return frozenset(unused - asked_for - characters(plan.mentioned & columns.keys()))
