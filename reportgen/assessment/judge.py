"""From an estimated model to its findings and verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reportgen.assessment.assumptions import assess_assumptions
from reportgen.assessment.causality import assess_causality
from reportgen.assessment.fit_rating import rate_fit
from reportgen.assessment.judgement import Judgement
from reportgen.assessment.ranking import explain
from reportgen.checks.case import open_case
from reportgen.checks.catalogue import FACTS
from reportgen.checks.finding import Finding
from reportgen.model.estimation import Estimation
from reportgen.spec.schema import FindingCode, Verdict


def judge(estimation: Estimation) -> Judgement:
    spec, case = estimation.table.plan.spec, open_case(estimation)
    found = [*explain(case), *filter(None, (check(case) for check in FACTS))]
    findings = sorted((_acknowledge(finding, spec.acknowledge) for finding in found), key=_importance)
    return Judgement(
        _verdict(findings),
        tuple(findings),
        assess_assumptions(case, findings),
        assess_causality(case),
        rate_fit(estimation.fit, spec.study),
    )


def _acknowledge(finding: Finding, reasons: Mapping[FindingCode, str]) -> Finding:
    return (
        replace(finding, acknowledged=reasons.get(finding.code)) if finding.severity == "caution" else finding
    )


def _importance(finding: Finding) -> tuple[int, bool, bool]:
    """Ties keep their order, which is that of the best explanation."""
    severity = ("serious", "caution", "note").index(finding.severity)
    return severity, not finding.is_warning, finding.explained_by is not None


def _verdict(findings: Sequence[Finding]) -> Verdict:
    severities = {finding.severity for finding in findings if finding.is_warning}
    return "unreliable" if "serious" in severities else "caution" if severities else "usable"
