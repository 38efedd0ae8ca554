"""One explanation first: the best one leads, and findings that go once it is dealt with become notes."""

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
    pending = _search(case, [])
    leaders: list[Finding] = []
    demoted: dict[FindingCode, Finding] = {}
    shown = {code: detection.finding for code, detection in pending.items()}
    while warnings := [found for found in pending.values() if found.finding.severity != "note"]:
        lead = min(warnings, key=lambda found: (found.turn, -found.gain))
        code = lead.finding.code
        leaders.append(shown.pop(code))
        del pending[code]
        gone = [other for other in pending if other in lead.covers and pending[other].finding.is_warning]
        remedied = lead.remedy() if lead.remedy and len(leaders) <= _MOST_REMEDIES else None
        if remedied:
            case = replace(case, inference=remedied)
            again = _search(case, [*(finding.code for finding in leaders), *demoted, *lead.covers])
            gone += [
                other
                for other in pending
                if other not in (*gone, *lead.spares) and _has_gone(pending[other], again.get(other))
            ]
            again = {
                other: found for other, found in again.items() if other in pending or _stands(case, found)
            }
            pending = _update(pending, again, shown)
        for other in gone:
            demoted[other] = replace(shown.pop(other), severity="note", explained_by=code)
            del pending[other]
    return [*leaders, *shown.values(), *demoted.values()]


def _search(case: Case, settled: list[FindingCode]) -> dict[FindingCode, Detection]:
    found = ((code, check(case)) for code, check in SEARCHES.items() if code not in settled)
    return {code: detection for code, detection in found if detection}


def _has_gone(before: Detection, after: Detection | None) -> bool:
    return before.finding.severity != "note" and (after is None or after.finding.severity == "note")


def _stands(case: Case, uncovered: Detection) -> bool:
    """A term that helps only once other columns are added is no advice about the user's model."""
    refit, own = uncovered.finding.refit, case.own.fit
    if refit is None or case.fit.k == own.k or refit.inference.fit.k <= own.k:
        return True
    mended = refit.inference.fit
    share = 1 - (1 - mended.r_squared) / (1 - refit.r_squared_before)
    return p_value_of(share, mended.k - own.k, mended.df_residual) < thresholds.CONFIRMATION_P


def _update(
    pending: dict[FindingCode, Detection],
    again: dict[FindingCode, Detection],
    shown: dict[FindingCode, Finding],
) -> dict[FindingCode, Detection]:
    """Take in a search of the remedied model, which may uncover what the leading problem hid."""
    updated = dict(pending)
    for code, detection in again.items():
        if detection.finding.severity == "note":
            continue
        updated[code] = detection
        # Which rows stand out is seen best with the leading problem out of the way.
        if code not in shown or shown[code].severity == "note" or detection.finding.rows:
            shown[code] = detection.finding
    return updated
