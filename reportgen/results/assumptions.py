"""The assumptions of the model, each with what the findings say about it."""

from collections.abc import Sequence

from reportgen.checks.engine.check import AssumptionName
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.checks.registry import CHECKS
from reportgen.inference.rollout.covariance import study_in
from reportgen.results.judgement import Assumption, AssumptionStatus


def assess_assumptions(context: CheckContext, findings: Sequence[Finding]) -> tuple[Assumption, ...]:
    patterns_first = sorted(findings, key=lambda finding: not CHECKS[finding.code].is_pattern)
    bearings = [(finding.code, CHECKS[finding.code].bears_on(finding)) for finding in patterns_first]

    def assess(name: AssumptionName, otherwise: AssumptionStatus) -> Assumption:
        against = {code: bearing[name] for code, bearing in bearings if name in bearing}
        status = "fails" if "fails" in against.values() else "doubtful" if against else otherwise
        return Assumption(name, status, tuple(against))

    if study := study_in(context.estimation.inference.covariances):
        return (
            assess("parallel_trends", "supported" if study.drift else "too_few_rows"),
            assess("no_anticipation", "not_checkable"),
            assess("independent_units", "not_checkable"),
        )
    unrefuted: AssumptionStatus = "too_few_rows" if context.has_few_rows else "holds"
    is_unchecked = context.estimation.dependence.is_order_unchecked or (
        context.is_two_valued and not context.specified.model.events
    )
    of_errors: AssumptionStatus = "not_checked" if is_unchecked and not context.has_few_rows else unrefuted
    # Only the spec can say how the rows were drawn.
    sampling = context.plan.spec.study.sampling
    return (
        assess("linear", unrefuted),
        assess("measured_exactly", "not_checkable"),
        assess("quantities", "holds"),
        assess("variation", "holds"),
        assess("distinct_predictors", "holds"),
        assess("errors", "not_checkable" if context.is_exact else of_errors),
        Assumption("random_sample", "fails")
        if sampling == "convenience"
        else assess("random_sample", "holds" if sampling else "not_checkable"),
    )
