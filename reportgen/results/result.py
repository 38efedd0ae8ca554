"""Everything that is known about one run. Every output is made from this and nothing else."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.design.summaries import NumberSummary
from reportgen.inference.correlation import Correlations
from reportgen.inference.effects import Effect
from reportgen.inference.estimates import FTest
from reportgen.inference.prediction import Prediction
from reportgen.inference.residuals.diagnostics import Diagnostics
from reportgen.inference.tables import Coefficient, TermTest
from reportgen.inference.views import ModelView
from reportgen.results.gates import Gate
from reportgen.results.history.changes import Changes
from reportgen.results.history.snapshot import Snapshot
from reportgen.results.judgement import Judgement


@dataclass(frozen=True, eq=False)
class Result:
    table: Table
    date: datetime  # in UTC
    model: ModelView  # as specified, on every row
    sample: ModelView  # the same on the rows that pictures use; for a small table, all of them
    added_rows: Array  # marks the rows that are in the sample for being extreme, not by chance
    summaries: Mapping[str, NumberSummary]  # of every number and date that a report may speak of
    test: FTest  # of all the predictors together
    coefficients: tuple[Coefficient, ...]
    terms: tuple[TermTest, ...]
    effects: Mapping[str, Effect]  # by predictor
    correlations: Correlations
    predictions: tuple[Prediction, ...]
    diagnostics: Diagnostics
    analyses: Mapping[str, object | None]  # each one's figures by its name; None where it does not apply
    judgement: Judgement
    gates: tuple[Gate, ...]
    changes: Changes | None  # None with no earlier run
    snapshot: Snapshot | None  # None when the spec keeps no history

    @property
    def focus(self) -> Effect:
        return self.effects[self.table.plan.focus]

    @property
    def is_sampled(self) -> bool:
        return self.sample.n < self.model.n

    @property
    def is_unreliable(self) -> bool:
        return self.judgement.verdict == "unreliable"

    @property
    def failed_gates(self) -> tuple[Gate, ...]:
        return tuple(gate for gate in self.gates if not gate.passed)

    @property
    def shared_share(self) -> float:
        """The part of r² that belongs to no one term. It is negative when predictors mask one another."""
        return self.model.r_squared - sum(term.unique_share for term in self.terms)

    def is_clear(self, test: FTest) -> bool:
        """With no error left to test against, any link is clear."""
        return test.p_value < 1 - self.model.confidence or not self.model.ss_residual
