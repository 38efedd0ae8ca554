"""The contract of a check: what it declares, and what it gives back."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Literal, get_args

from msgspec import Struct

from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.inference.inference import Inference
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Family, FindingCode, Goal

AssumptionName = Literal[
    "linear",
    "measured_exactly",
    "quantities",
    "variation",
    "distinct_predictors",
    "errors",
    "random_sample",
    "parallel_trends",
    "no_anticipation",
    "independent_units",
]
Bearing = Mapping[AssumptionName, Literal["fails", "doubtful"]]
Remedy = Callable[[], Inference | None]


class Priority(IntEnum):
    """The order in which explanations are heard. Gain decides only within a turn."""

    TREND = 0  # unrelated trends leave errors with every other pattern
    LATEST = 1  # a bad last period bends, breaks and fans everything before it
    CODES = 2  # a line through names leaves bends, and rows that seem far out
    FAR_ROWS = 3  # almost any added term can be bent through a freak row
    PATTERN = 4
    SPREAD = 5  # a missed pattern makes the misses uneven, while patterns are confirmed against a fan
    WIDE_END = 6  # outliers that a fan may account for
    SHAPE = 7  # nearly every other fault distorts the errors
    TAIL = 8  # outliers that are the tail of that shape, and bends that are one far row


class Detection(Struct, frozen=True, eq=False):
    """A finding, with what is needed to weigh it against rival explanations."""

    finding: Finding
    gain: float = 0.0  # the deviance that it accounts for, less a charge for what was searched and fitted
    remedy: Remedy | None = None  # the searched model with the problem dealt with
    covers: tuple[FindingCode, ...] = ()  # problems that are part of this one, with no need to look again
    spares: tuple[FindingCode, ...] = ()  # problems that its remedy hides but does not answer
    spares_bends: bool = False  # likewise any finding that asks for another form of a predictor
    priority: Priority = Priority.PATTERN
    is_allowed_for: bool = (
        False  # by the ranges: it is heard as a warning, to explain others, and told as a note
    )


Weighing = Callable[[CheckContext, Detection], Detection]
"""It grades a finding again, for a goal other than the focus's figure."""


class Check(Struct, frozen=True, eq=False):
    """Only what concerns other goals and designs has a default, so that a new check answers the rest."""

    code: FindingCode
    families: tuple[Family, ...]
    detect: Callable[[CheckContext], Detection | None]
    # A pattern in the residuals, as opposed to a plain fact. One fault can leave several patterns, so
    # they are weighed against one another.
    is_pattern: bool
    worst: Severity
    bears_on: Callable[[Finding], Bearing]
    spoils_predictions: bool  # even where it leaves the answer standing
    thresholds: Mapping[str, float]  # the main ones, for a report's appendix
    # Without one, a pattern counts by what its refit does to that goal's answer, and a fact stays as found.
    weighings: Mapping[Goal, Weighing] = {}
    suits: Callable[[Plan], bool] | None = None  # for one that only some questions can need


def refutes(assumption: AssumptionName, from_severity: Severity = "caution") -> Callable[[Finding], Bearing]:
    """For `bears_on`: a milder finding only puts the assumption in doubt."""
    grave = get_args(Severity)[get_args(Severity).index(from_severity) :]
    return lambda finding: {assumption: "fails" if finding.severity in grave else "doubtful"}


def no_assumption(_: Finding) -> Bearing:
    return {}
