"""The contract of an analysis. Its `explain` module, which `document` finds by name, presents the figures."""

from collections.abc import Callable
from dataclasses import dataclass

from reportgen.data.table import Table
from reportgen.inference.estimation import Estimation
from reportgen.spec.schema import Family


@dataclass(frozen=True, eq=False)
class Analysis:
    name: str  # of its folder
    families: tuple[Family, ...]
    suits: Callable[[Table], bool]  # it raises `SpecError` where the spec asks for it in vain
    compute: Callable[[Estimation], object]

    def applies(self, table: Table) -> bool:
        return self.suits(table) and table.plan.family in self.families
