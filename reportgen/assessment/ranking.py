"""One explanation first: the best one leads, and findings that go once it is dealt with become notes."""

from collections.abc import Collection
from dataclasses import replace

from reportgen.checks import thresholds
from reportgen.checks.added import p_value_of
from reportgen.checks.case import Case, Detection
from reportgen.checks.catalogue import SEARCHES
from reportgen.checks.finding import Finding
from reportgen.spec.schema import FindingCode

_MOST_REMEDIES = 3  # applied on top of one another; past that, the model is no longer the user's


def explain(case: Case) -> list[Finding]:
    """The patterns in the errors, the best explanation first."""
    first = _search(case, ())
    shown = {code: detection.finding for code, detection in first.items()}
    pending = _warnings(first)
    settled: list[FindingCode] = []
    remedies = 0
    while pending:
        code = min(pending, key=lambda code: (pending[code].turn, -pending[code].gain))
        lead = pending.pop(code)
        settled.append(code)
        again = {other: detection for other, detection in pending.items() if other not in lead.covers}
        if lead.remedy and remedies < _MOST_REMEDIES and (remedied := lead.remedy()):
            case, remedies = replace(case, inference=remedied), remedies + 1
            again = _warnings(_search(case, [*settled, *lead.covers]))
            again = {other: one for other, one in again.items() if other in pending or _stands(case, one)}
        for other in (other for other in pending if other not in again):
            settled.append(other)
            if other not in lead.spares:
                shown[other] = replace(shown[other], severity="note", explained_by=code)
        for other, detection in again.items():
            # The leading problem may have hidden this one, or blurred which rows stand out.
            if other not in pending or (detection.finding.rows and other not in lead.spares):
                shown[other] = detection.finding
        pending = again
    return [shown[code] for code in dict.fromkeys([*settled, *shown])]


def _search(case: Case, settled: Collection[FindingCode]) -> dict[FindingCode, Detection]:
    found = ((code, check(case)) for code, check in SEARCHES.items() if code not in settled)
    return {code: detection for code, detection in found if detection}


def _warnings(found: dict[FindingCode, Detection]) -> dict[FindingCode, Detection]:
    return {code: detection for code, detection in found.items() if detection.finding.is_warning}


def _stands(case: Case, uncovered: Detection) -> bool:
    """A term that helps only once other columns are added is no advice about the user's model."""
    refit, own = uncovered.finding.refit, case.own.fit
    if refit is None or case.fit.k == own.k or refit.inference.fit.k <= own.k:
        return True
    mended = refit.inference.fit
    share = 1 - (1 - mended.r_squared) / (1 - refit.r_squared_before or 1.0)
    return p_value_of(share, mended.k - own.k, mended.df_residual) < thresholds.CONFIRMATION_P
