"""A row, or a few, far out among the predictors that carry or distort the result."""

from typing import ClassVar

from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection
from reportgen.checks.engine.consequence import MISLEADING
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding, Severity
from reportgen.checks.engine.remedies import without_rows
from reportgen.checks.engine.rows.claims import ClaimKind
from reportgen.checks.engine.rows.influence import find_influence
from reportgen.checks.engine.rows.leaving_out import leave_out
from reportgen.spec.schema import EVERY_FAMILY, FindingCode


class InfluentialPoint(Struct, frozen=True):
    code: ClassVar[FindingCode] = "influential_point"
    count: int  # there is no refit when the consequence is "undefined"
    moves: ClaimKind  # of the first of the finding's variables


def detect(context: CheckContext) -> Detection | None:
    found = find_influence(context)
    if found is None:
        return None
    omission = leave_out(context, found.rows)
    # One level of several that rests on a single row leaves the rest of the answer standing.
    is_one_level = (
        omission.refit is None and len(context.working.design.categories.get(context.plan.focus, ())) > 2
    )
    severity: Severity = "serious" if omission.consequence in MISLEADING and not is_one_level else "caution"
    evidence = InfluentialPoint(len(omission.rows), found.claims[0].kind)
    finding = Finding(
        evidence, severity, omission.rows, found.variables, omission.refit, omission.consequence
    )
    return Detection(
        finding, found.gain, lambda: without_rows(context.searched, omission.rows), priority=found.priority
    )


INFLUENTIAL_POINT = Check(
    code="influential_point",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=True,
    worst="serious",
    bears_on=lambda finding: {"variation": "doubtful"} if finding.consequence == "undefined" else {},
    spoils_predictions=False,
    thresholds={
        "shift_in_standard_errors": thresholds.INFLUENCE_ERRORS,
        "share_of_estimate": thresholds.INFLUENCE_SHARE,
    },
)
