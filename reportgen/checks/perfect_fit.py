"""A response that is probably computed from the predictors."""

from reportgen.checks.case import Case
from reportgen.checks.finding import Finding, PerfectFit


def check(case: Case) -> Finding | None:
    return Finding(PerfectFit(), "caution") if case.is_exact else None
