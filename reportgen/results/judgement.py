"""How far the answer can be trusted."""

from collections.abc import Callable, Mapping
from typing import Literal

from msgspec import Struct

from reportgen.checks.engine.check import AssumptionName
from reportgen.checks.engine.finding import Finding
from reportgen.inference.estimates import Estimate
from reportgen.spec.schema import Field, FindingCode, Verdict

AssumptionStatus = Literal[
    "holds", "doubtful", "fails", "too_few_rows", "not_checked", "not_checkable", "supported"
]


class Assumption(Struct, frozen=True):
    name: AssumptionName
    status: AssumptionStatus
    because: tuple[FindingCode, ...] = ()


class Causality(Struct, frozen=True):
    # The focus's `overall` with no other predictor; None when there is no other. It takes a refit on
    # every row, which most formats have no use for, so it is made only when called for.
    unadjusted: Callable[[], Estimate | None]
    # With the declared confounders added too; None when there are none outside the model, or no fit.
    with_confounders: Estimate | None
    tried: tuple[str, ...]  # the columns tried as hidden variables
    untried: int  # how many more the search had no room for
    # Cinelli and Hazlett: the share of what is left of both sides that an unmeasured variable must
    # explain to erase the link, and to make it unclear. None unless the link is clear.
    robustness: float | None
    robustness_to_unclear: float | None
    balanced: tuple[str, ...] = ()  # in an experiment: the columns compared, if the arms are alike in all


class Rating(Struct, frozen=True):
    """r² against one yardstick; `field` is None for the user's own."""

    field: Field | None
    low: float
    high: float
    level: Literal["low", "usual", "high"]


class FitRating(Struct, frozen=True):
    chosen: Rating | None  # None when the spec names no yardstick
    others: tuple[Rating, ...]  # every field, when it names none. Both are empty for an uncentred r².
    is_weak: bool  # the typical miss is nearly that of guessing the mean


class Judgement(Struct, frozen=True, eq=False):
    verdict: Verdict
    findings: tuple[Finding, ...]  # the most important first
    assumptions: tuple[Assumption, ...]
    causality: Causality
    fit_rating: FitRating
    has_few_rows: bool  # too few for the checks to find much
    prediction_spoilers: tuple[Finding, ...]  # warnings that leave the answer standing, but not a forecast
    thresholds: Mapping[FindingCode, Mapping[str, float]]  # the main ones of each check that ran

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.is_warning)
