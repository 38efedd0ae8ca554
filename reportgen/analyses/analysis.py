"""The contract of an analysis. Its `explain` module, which `document` finds by name, presents the figures."""

from collections.abc import Callable, Mapping
from typing import Any

from msgspec import Struct

from reportgen.analyses.stored import EarlierForecasts, StoredForecast
from reportgen.checks.engine.finding import Finding
from reportgen.data.dataset import Dataset
from reportgen.data.table import Table
from reportgen.inference.estimates import Estimate
from reportgen.inference.estimation import Estimation
from reportgen.spec.schema import Family


class OwnEffect(Struct, frozen=True):
    """What the focus does to the response, on the model's scale, where its coefficient is not the answer."""

    estimate: Estimate
    expected: tuple[float, float]  # the two responses that it lies between


class Analysis(Struct, frozen=True, eq=False):
    name: str  # of its folder
    families: tuple[Family, ...]
    suits: Callable[[Table], bool]  # it raises `SpecError` where the spec asks for it in vain
    compute: Callable[[Estimation], object]
    # Set for one that answers the report's question, and so is computed for a remedy that answers too.
    # From its figures, what stands in for the focus's slope: `no_effect` where nothing does.
    answer: Callable[[Any], OwnEffect | None] | None = None
    # What the history follows when it answers, in place of the slopes: by name, the headline's first.
    tracked: Callable[[Any], Mapping[str, Estimate]] | None = None
    follows_remedy: bool = False  # it does not answer, but belongs with the model that does
    # For one that answers only some of the specs that it suits.
    leads: Callable[[Table], bool] = lambda _: True
    # The predictor that the checks should centre on, where the spec leaves that to the order of its list.
    focus: Callable[[Table], str] | None = None
    # For one whose answer does not rest on the fit: how much a finding counts, wherever `leads` holds.
    regrade: Callable[[Finding], Finding] | None = None
    # Its figures with how the earlier forecasts turned out, and today's for the history to keep.
    track_record: Callable[[Any, Table, EarlierForecasts], tuple[object, StoredForecast]] | None = None
    # From its figures, a row of `score_columns` for each of the table's new rows.
    scores: Callable[[Any], Dataset] | None = None

    def answers(self, table: Table) -> bool:
        return self.answer is not None and self.leads(table)

    def applies(self, table: Table) -> bool:
        return self.suits(table) and table.plan.family in self.families


def no_effect(_: object) -> None:
    """The `answer` of an analysis whose question is not about the focus."""
