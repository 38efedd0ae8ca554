"""What a refit does to the headline figure."""

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.finding import Consequence, Refit
from reportgen.inference.estimates import Estimate

MISLEADING: frozenset[Consequence] = frozenset(
    {"shrinks", "grows", "vanishes", "appears", "reverses", "undefined"}
)


def relative_change(before: float, after: float) -> float:
    """As a share of the larger figure; over 1 when the sign changes."""
    return abs(after - before) / (max(abs(before), abs(after)) or 1.0)


def consequence_of(refit: Refit | None) -> Consequence:
    return "little" if refit is None else consequence_between(refit.before, refit.after)


def consequence_between(before: Estimate, after: Estimate) -> Consequence:
    # The problem itself often inflates one of the two errors, so the smaller is the yardstick.
    error = min(before.std_error, after.std_error)
    is_slight = relative_change(before.value, after.value) < thresholds.MOVES_SHARE
    if is_slight or abs(after.value - before.value) < thresholds.MOVES_ERRORS * error:
        return "little"
    if before.is_clear != after.is_clear:
        return "vanishes" if before.is_clear else "appears"
    if not before.is_clear:
        return "moves"
    ratio = after.value / before.value
    if ratio < 0:
        return "reverses"
    if ratio <= thresholds.SHRINKS_TO:
        return "shrinks"
    return "grows" if ratio >= thresholds.GROWS_TO else "moves"
