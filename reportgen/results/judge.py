"""From an estimated model to its findings and verdict."""

from collections.abc import Mapping, Sequence
from typing import get_args

from msgspec.structs import replace

from reportgen.analyses.registry import regrading
from reportgen.checks.engine.context import open_context
from reportgen.checks.engine.finding import Finding
from reportgen.checks.engine.goals import weighed
from reportgen.checks.engine.ranking import rank_patterns
from reportgen.checks.registry import CHECKS, checks_for
from reportgen.inference.estimation import Estimation
from reportgen.results.assumptions import assess_assumptions
from reportgen.results.causality import assess_causality
from reportgen.results.fit_rating import rate_fit
from reportgen.results.judgement import Judgement
from reportgen.spec.schema import FindingCode, Verdict


def judge(estimation: Estimation) -> Judgement:
    spec, context = estimation.table.plan.spec, open_context(estimation)
    family, goal = estimation.inference.model.family, spec.study.goal
    checks = [weighed(check, goal) for check in checks_for(estimation.table.plan) if family in check.families]
    thresholds = {check.code: check.thresholds for check in checks}
    facts = filter(None, (check.detect(context) for check in checks if not check.is_pattern))
    found = rank_patterns(context, [check for check in checks if check.is_pattern])
    found += [fact.finding for fact in facts]
    if regrade := regrading(estimation.table):
        found = list(map(regrade, found))
    findings = sorted((_acknowledge(finding, spec.acknowledge) for finding in found), key=_importance)
    return Judgement(
        _verdict(findings),
        tuple(findings),
        assess_assumptions(context, findings),
        assess_causality(context),
        rate_fit(estimation.working, spec.study),
        context.has_few_rows,
        tuple(f for f in findings if f.is_warning and CHECKS[f.code].spoils_predictions),
        {code: thresholds[code] for code in get_args(FindingCode) if code in thresholds},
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
