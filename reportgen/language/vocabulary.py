"""What a report needs to know in order to name its columns and quote its response. It holds no rows."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Column
from reportgen.design.summaries import NumberSummary
from reportgen.models.scales import ResponseScale
from reportgen.spec.plan import Plan


class Vocabulary(Struct, frozen=True, eq=False):
    plan: Plan
    columns: Mapping[str, Column]
    summaries: Mapping[str, NumberSummary]  # their ranges decide the rounding
    scale: ResponseScale
    mean_weight: float

    def only(self, names: Iterable[str]) -> "Vocabulary":
        """With just these columns and none of their levels: small enough to send between processes."""
        names = list(names)
        columns = {
            name: replace(self.columns[name], levels=()) for name in (*names, *self.plan.sources(names))
        }
        summaries = {name: summary for name, summary in self.summaries.items() if name in columns}
        return replace(self, columns=columns, summaries=summaries)
