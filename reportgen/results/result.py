"""Everything that is known about one run. Every output is made from this and nothing else."""

from collections.abc import Mapping
from datetime import datetime

from msgspec import Struct
from msgspec.structs import asdict, replace

from reportgen.analyses.analysis import OwnEffect
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.design.summaries import NumberSummary
from reportgen.inference.correlation import Correlations
from reportgen.inference.effects import Effect
from reportgen.inference.estimates import Estimate, FTest
from reportgen.inference.prediction import Prediction
from reportgen.inference.residuals.diagnostics import Diagnostics
from reportgen.inference.tables import Coefficient, TermTest
from reportgen.inference.views import ModelView
from reportgen.results.answer import Answer
from reportgen.results.gates import Gate
from reportgen.results.history.changes import Changes
from reportgen.results.history.snapshot import Snapshot
from reportgen.results.judgement import Judgement
from reportgen.spec.schema import FindingCode, Spec


class Result(Struct, frozen=True, eq=False):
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
    answer: Answer | None
    leader: str | None = None  # the analysis that answers the question, where the focus's slope does not
    own_effect: OwnEffect | None = None  # what that analysis puts in the slope's place, for this very model
    tracked: Mapping[str, Estimate] = {}  # and what it has the history follow
    scores: Dataset | None = None  # a row for each of those in a file to score
    suggestion: "Suggestion | None" = None
    gates: tuple[Gate, ...] = ()
    changes: Changes | None = None  # None with no earlier run
    snapshot: Snapshot | None = None  # None when the spec keeps no history

    @property
    def remedy(self) -> "Result | None":
        """The suggested model's result, where it answers in place of this one."""
        return self.suggestion.result if self.suggestion and self.suggestion.answers else None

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
        return test.p_value < 1 - self.model.confidence or self.model.is_exact


class Suggestion(Struct, frozen=True, eq=False):
    result: Result  # of the suggested spec, on the same rows
    because: tuple[FindingCode, ...]
    answers: bool  # the model as specified would mislead, and this one is sound
    specified: Spec

    def applied_to(self, spec: Spec) -> Spec:
        """Another form of the same spec, such as the part that a report may show, with the same changes."""
        amended, before = self.result.table.plan.spec, self.specified
        changes = {key: new for key, new in asdict(amended).items() if new != getattr(before, key)}
        typed = {name: new for name, new in amended.variables.items() if new != before.variable(name)}
        return replace(spec, **changes | {"variables": spec.variables | typed})
