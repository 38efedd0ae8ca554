"""Findings where a forecast is the answer.

Its backtest has met every pattern that the fitted equation misses, so those do not count against it. What is
left is an unusual latest period, and plain facts about the data, such as few rows.
"""

from msgspec.structs import replace

from reportgen.checks.engine.finding import Finding
from reportgen.checks.engine.goals import harmless
from reportgen.checks.engine.latest import has_unusual_latest
from reportgen.checks.engine.stakes import NoStake
from reportgen.checks.registry import CHECKS


def beside_forecast(finding: Finding) -> Finding:
    check = CHECKS[finding.code]
    if finding.severity == "note" or has_unusual_latest([finding.code]):
        return finding
    if check.is_pattern or check.spoils_predictions or check.weighings.get("predict") is harmless:
        return replace(finding, severity="note", stake=NoStake(), amendment=None)
    return replace(finding, severity="caution")
