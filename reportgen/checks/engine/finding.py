"""What a check reports."""

import math
from functools import cached_property
from typing import ClassVar, Literal, Protocol

from msgspec import Struct

from reportgen.checks.engine.stakes import Stake
from reportgen.inference.estimates import Contrast, Estimate
from reportgen.inference.inference import Inference
from reportgen.inference.views import ModelView
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Family, FindingCode
from reportgen.spec.terms import Factor, Term
from reportgen.spec.time_terms import TimeTerm

_ROUNDING = 1e-10
_NOTHING = Estimate(0.0, 0.0, 0.0, 0.0, math.nan)

Severity = Literal["note", "caution", "serious"]

Consequence = Literal[
    "little",  # the headline figure stays much as it is
    "moves",  # it moves by enough to mention
    "shrinks",  # most of its size goes, though a clear link is left
    "grows",  # it becomes several times larger
    "vanishes",  # a clear link becomes unclear
    "appears",  # an unclear link becomes clear
    "reverses",  # it is clear, with the other sign
    "undefined",  # the model can no longer be fitted
]


class Refit(Struct, frozen=True, eq=False, dict=True):
    """The model with the problem dealt with. Both figures are the focus's `overall`, from every row."""

    inference: Inference
    before: Estimate
    after: Estimate
    r_squared_before: float
    residual_sd_before: float

    @staticmethod
    def between(specified: Inference, mended: Inference, before: Estimate, after: Estimate) -> "Refit":
        """A figure that is rounding noise beside the other one is zero."""
        noise = _ROUNDING * max(abs(figure) for figure in (*before.figures, *after.figures))
        before, after = (
            _NOTHING if max(map(abs, estimate.figures)) <= noise else estimate for estimate in (before, after)
        )
        return Refit(mended, before, after, specified.model.r_squared, specified.model.residual_sd)

    @staticmethod
    def of_contrast(specified: Inference, mended: Inference, contrast: Contrast) -> "Refit":
        return Refit.between(specified, mended, specified.compare(contrast), mended.compare(contrast))

    @cached_property
    def view(self) -> ModelView:
        return ModelView(self.inference)


class Evidence(Protocol):
    """Each check has its own, with the figures that its sentences and its picture need."""

    code: ClassVar[FindingCode]


class Amendment(Struct, frozen=True):
    """What a finding asks of the spec. The suggested spec holds those of every warning."""

    categories: tuple[str, ...] = ()  # columns of numbers, to be given `type: category`
    terms: tuple[Term, ...] = ()  # to be added to the predictors
    forms: tuple[Factor, ...] = ()  # for columns of the model, unless a search of all forms finds better
    derived: tuple[TimeTerm, ...] = ()  # how to make the columns of `terms` that the file lacks
    in_changes: bool = False  # the response and the numbers among the predictors give way to their changes
    unit: str | None = None  # for `study.unit`
    time: str | None = None
    within: tuple[str, ...] = ()  # further columns for `model.within`, in place of any `model.random`
    random: str | None = None
    family: Family | None = None
    fills_gaps: bool = False  # `missing: impute`: offered beside the remedies, and not tried with them


def naming_time(plan: Plan, time: str) -> Amendment | None:
    """For a finding that rests on a time, if the spec does not name it."""
    return None if plan.spec.time else Amendment(time=time)


class Finding(Struct, frozen=True, eq=False):
    evidence: Evidence
    severity: Severity
    rows: tuple[int, ...] = ()  # by row number, the worst first
    variables: tuple[str, ...] = ()
    refit: Refit | None = None
    consequence: Consequence = "little"
    amendment: Amendment | None = None
    explained_by: FindingCode | None = None  # demoted to a note: it goes once that one is dealt with
    acknowledged: str | None = None  # the spec's reason; it keeps its severity but leaves the verdict
    stake: Stake | None = None  # under a goal other than `explain`

    @property
    def code(self) -> FindingCode:
        return self.evidence.code

    @property
    def is_warning(self) -> bool:
        """Whether it counts towards the verdict."""
        return self.severity != "note" and self.acknowledged is None
