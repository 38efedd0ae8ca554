"""The seven assumptions of the model, each with what the findings say about it."""

from collections.abc import Sequence

from reportgen.assessment.judgement import Assumption, AssumptionName, Status
from reportgen.checks import thresholds
from reportgen.checks.case import Case
from reportgen.checks.finding import Finding, LimitedResponse
from reportgen.spec.schema import FindingCode

_LINEAR: tuple[FindingCode, ...] = (
    "curvature",
    "unequal_slopes",
    "structural_break",
    "hidden_variable",
    "shared_trend",
)
_ERRORS: tuple[FindingCode, ...] = (
    "uneven_spread",
    "non_normal_errors",
    "outlier",
    "autocorrelation",
    "grouped_rows",
)


def assess_assumptions(case: Case, findings: Sequence[Finding]) -> tuple[Assumption, ...]:
    def about(*codes: FindingCode) -> list[Finding]:
        return [finding for finding in findings if finding.code in codes]

    has_power = case.estimation.fit.df_residual >= thresholds.FEW_ROWS_DF
    shape: Status = "holds" if has_power else "too_few_rows"
    errors = about(*_ERRORS) + (about("limited_response") if case.is_two_valued else [])
    lone_rows = [finding for finding in about("influential_point") if finding.consequence == "undefined"]
    return (
        _assess("linear", about(*_LINEAR), shape),
        Assumption("measured_exactly", "not_checkable"),
        _assess("quantities", about("limited_response"), "holds"),
        _doubt("variation", lone_rows, "holds"),
        _assess("distinct_predictors", about("collinearity"), "holds"),
        _assess("errors", errors, "not_checkable" if case.is_exact else shape),
        _random_sample(case, about("missing_rows")),
    )


def _assess(name: AssumptionName, findings: Sequence[Finding], otherwise: Status) -> Assumption:
    if any(map(_refutes, findings)):
        return Assumption(name, "fails", tuple(finding.code for finding in findings))
    return _doubt(name, findings, otherwise)


def _refutes(finding: Finding) -> bool:
    if isinstance(finding.evidence, LimitedResponse):
        return finding.evidence.two_valued
    # Another column may be a consequence, and a shared trend may be a real link: neither proves a fault.
    if finding.code in ("hidden_variable", "shared_trend"):
        return finding.severity == "serious"
    # Many units make it a note, since the ranges allow for them, but the errors are still not independent.
    return finding.severity != "note" or (finding.code == "grouped_rows" and not finding.explained_by)


def _doubt(name: AssumptionName, findings: Sequence[Finding], otherwise: Status) -> Assumption:
    return Assumption(name, "doubtful" if findings else otherwise, tuple(f.code for f in findings))


def _random_sample(case: Case, missing: Sequence[Finding]) -> Assumption:
    """Only the spec can say how the rows were drawn."""
    sampling = case.plan.spec.study.sampling
    if sampling == "convenience":
        return Assumption("random_sample", "fails")
    return _doubt("random_sample", missing, "holds" if sampling else "not_checkable")
