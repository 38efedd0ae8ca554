"""One explanation first: the best one leads, and findings that go once it is dealt with become notes."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.added_variables import p_value_of
from reportgen.checks.engine.check import Check, Detection, Priority
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Finding
from reportgen.spec.schema import FindingCode

_MOST_REMEDIES = 3  # applied on top of one another; past that, the model is no longer the user's
_HANDFUL = 5

Detections = dict[FindingCode, Detection]


def rank_patterns(context: CheckContext, checks: Sequence[Check]) -> list[Finding]:
    """The patterns in the residuals, the best explanation first."""
    ranking = _Ranking(context, checks)
    while ranking.pending:
        lead = ranking.take_best()
        if lead.priority == Priority.LATEST and ranking.start_again_without(lead):
            continue
        remaining = ranking.left_once_remedied(lead)
        ranking.demote_explained(lead, remaining)
        ranking.adopt_uncovered(lead, remaining)
        ranking.pending = remaining
    return ranking.findings()


class _Ranking:
    def __init__(self, context: CheckContext, checks: Sequence[Check]) -> None:
        self._context, self._checks = context, checks
        self._settled: list[FindingCode] = []
        self._remedies = 0
        self._untold: tuple[FindingCode, ...] = ()
        first = self._search(())
        self._shown = {code: _as_told(detection) for code, detection in first.items()}
        self.pending = _warnings(first)

    def take_best(self) -> Detection:
        code = min(self.pending, key=lambda code: (self.pending[code].priority, -self.pending[code].gain))
        self._settled.append(code)
        return self.pending.pop(code)

    def start_again_without(self, lead: Detection) -> bool:
        """The newest rows are news, and told first. What showed only because of them is not told at all."""
        code = lead.finding.code
        if (remedied := lead.remedy and lead.remedy()) is None:
            return False
        self._settled = [code, *(other for other in self._settled if other not in (code, *lead.covers))]
        self._context = self._context.remedied(remedied)
        self._untold = lead.covers
        again = self._search(self._settled)
        self._shown = {code: self._shown[code] for code in self._settled}
        self._shown |= {code: _as_told(detection) for code, detection in again.items()}
        self.pending = _warnings(again)
        return True

    def left_once_remedied(self, lead: Detection) -> Detections:
        """The warnings that stand, or first show, when the lead's remedy is applied."""
        remedied = lead.remedy() if lead.remedy and self._remedies < _MOST_REMEDIES else None
        if remedied is None:
            return {code: found for code, found in self.pending.items() if code not in lead.covers}
        self._context, self._remedies = self._context.remedied(remedied), self._remedies + 1
        again = _warnings(self._search([*self._settled, *lead.covers]))
        return {code: found for code, found in again.items() if code in self.pending or self._stands(found)}

    def demote_explained(self, lead: Detection, remaining: Detections) -> None:
        for code in (code for code in self.pending if code not in remaining):
            self._settled.append(code)
            shown = self._shown[code]
            if code in lead.spares or (lead.spares_bends and shown.amendment and shown.amendment.forms):
                continue
            # Wider ranges do not mend an answer that hangs on a handful of rows.
            if lead.is_allowed_for and shown.severity == "serious" and 0 < len(shown.rows) <= _HANDFUL:
                self._shown[code] = replace(shown, severity="caution")
            else:
                self._shown[code] = replace(shown, severity="note", explained_by=lead.finding.code)

    def adopt_uncovered(self, lead: Detection, remaining: Detections) -> None:
        """The leading problem may have hidden another, or blurred which rows stand out."""
        for code, found in remaining.items():
            if code not in self.pending or (found.finding.rows and code not in lead.spares):
                self._shown[code] = _as_told(found)

    def findings(self) -> list[Finding]:
        return [self._shown[code] for code in dict.fromkeys([*self._settled, *self._shown])]

    def _search(self, skipped: Collection[FindingCode]) -> Detections:
        found = (
            check.detect(self._context)
            for check in self._checks
            if check.code not in (*skipped, *self._untold)
        )
        return {detection.finding.code: detection for detection in found if detection}

    def _stands(self, uncovered: Detection) -> bool:
        """A term that helps only once other columns are added is no advice about the user's model."""
        refit, own = uncovered.finding.refit, self._context.specified.working
        if refit is None or self._context.working.k == own.k or refit.inference.working.k <= own.k:
            return True
        mended = refit.inference.working
        share = 1 - (1 - mended.r_squared) / (1 - refit.r_squared_before or 1.0)
        if mended.linearisation:
            before = self._context.estimation.working
            share = before.share_gained_by(mended) if before.n == mended.n else 1.0
        return p_value_of(share, mended.k - own.k, mended.df_residual) < thresholds.CONFIRMATION_P


def _as_told(detection: Detection) -> Finding:
    return replace(detection.finding, severity="note") if detection.is_allowed_for else detection.finding


def _warnings(found: Detections) -> Detections:
    return {code: detection for code, detection in found.items() if detection.finding.is_warning}
