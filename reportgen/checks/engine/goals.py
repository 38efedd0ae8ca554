"""Severity is what a problem does to the answer, and the answer follows the study's goal.

A check grades its finding by the focus's figure. Under another goal, a `Weighing` grades it again.
"""

from collections.abc import Mapping

from msgspec.structs import replace

from reportgen.checks.engine.check import Check, Detection, Weighing
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Severity
from reportgen.checks.engine.stakes import ErrorStake, NoStake, OrderStake, Stake
from reportgen.inference.held_out.accuracy import Accuracy, RootMeanSquares, accuracy_of, accuracy_under
from reportgen.inference.held_out.folds import Scheme
from reportgen.inference.shares.predictors import order_changes, predictor_shares
from reportgen.spec.schema import Goal

# Shares of the squared error on held-out rows.
REMEDY_SHARE = 0.1  # the error falls by a twentieth; less is lost when it is rounded
REMEDY_SERIOUS_SHARE = 0.5
ROWS_SHARE = 0.3  # leaving out the worst few rows flatters any model, so they must do more
STRICTER_TEST_SHARE = 0.3  # other rows and a smaller fit account for some of the difference


def weighed(check: Check, goal: Goal) -> Check:
    """The same check, with its findings graded for this goal."""
    if goal == "explain" or check.worst == "note":
        return check
    usual = {"predict": by_held_out_error, "rank": by_order}[goal] if check.is_pattern else as_found
    weighing: Weighing = check.weighings.get(goal, usual)

    def detect(context: CheckContext) -> Detection | None:
        if (found := check.detect(context)) is None:
            return None
        found = weighing(context, found)
        return found if check.worst == "serious" else as_found(context, found)

    return replace(check, detect=detect)


def as_graded(_: CheckContext, detection: Detection) -> Detection:
    """For a check that is about this goal to begin with."""
    return detection


def harmless(_: CheckContext, detection: Detection) -> Detection:
    return _graded(detection, "note", NoStake())


def as_found(_: CheckContext, detection: Detection) -> Detection:
    """Never serious, since only the focus's figure made it so."""
    return _graded(detection, "caution") if detection.finding.severity == "serious" else detection


def by_held_out_error(context: CheckContext, detection: Detection) -> Detection:
    """By how much better the refit predicts."""
    finding, before = detection.finding, _accuracy(context)
    after = before and finding.refit and accuracy_under(finding.refit.inference.model, before.scheme)
    if not (before and after):
        return as_found(context, detection)
    stake = _error_stake(before, after)
    if finding.rows:
        matters = finding.is_warning and _saves(context, stake.before, stake.after, ROWS_SHARE)
        return _graded(detection, "caution" if matters else "note", stake)
    if not _saves(context, stake.before, stake.after, REMEDY_SHARE):
        return _graded(detection, "note", stake)
    is_grave = _share_saved(stake.before, stake.after) >= REMEDY_SERIOUS_SHARE
    return _graded(detection, "serious" if is_grave else "caution", stake)


def by_test_on_units(context: CheckContext, detection: Detection) -> Detection:
    """For a finding about the units in its first variable: a row is easy to predict from its own unit's."""
    unit, spec = detection.finding.variables[0], context.plan.spec
    if spec.time or spec.study.unit:
        return harmless(context, detection)
    found = _by_stricter_test(context, detection, Scheme("leave_units_out", unit=unit))
    return replace(found, finding=replace(found.finding, amendment=Amendment(unit=unit)))


def by_test_on_future(otherwise: Weighing) -> Weighing:
    """For a finding that asks for a time to be named: a row is easy to predict from those around it."""

    def weighing(context: CheckContext, detection: Detection) -> Detection:
        time = detection.finding.amendment and detection.finding.amendment.time
        if not time:
            return otherwise(context, detection)
        return _by_stricter_test(context, detection, Scheme("future", time, context.plan.spec.study.unit))

    return weighing


def by_order(context: CheckContext, detection: Detection) -> Detection:
    """By whether the refit ranks the predictors otherwise. A leader that rests on a few rows is no leader."""
    finding, whole = detection.finding, context.estimation.inference.model
    if finding.refit is None:
        return as_found(context, detection)
    before, after = (predictor_shares(model) for model in (whole, finding.refit.inference.model))
    changes, first = order_changes(before, after, len(whole.dataset)), _largest(after)
    # A column that the refit brings in counts if it takes the lead.
    overtaking = next(iter(changes), None) if first in before else (first, _largest(before))
    # Some row or column can always be found that moves a share, so only one that is a warning already counts.
    is_searched = bool(finding.rows) or not after.keys() <= before.keys()
    matters = overtaking is not None and (finding.is_warning or not is_searched)
    is_overturned = bool(finding.rows) and finding.severity == "serious" and first != _largest(before)
    severity: Severity = "note" if not matters else "serious" if is_overturned else "caution"
    return _graded(detection, severity, OrderStake(overtaking))


def _largest(shares: Mapping[str, float]) -> str:
    return max(shares, key=shares.__getitem__)


def _by_stricter_test(context: CheckContext, detection: Detection, scheme: Scheme) -> Detection:
    model, before = context.estimation.inference.model, _accuracy(context)
    names = filter(None, [scheme.time, scheme.unit])
    has_gaps = any(model.dataset.has_gaps(name) for name in names)
    after = None if has_gaps else accuracy_under(model, scheme)
    if not (before and after):
        return as_found(context, detection)
    stake = replace(_error_stake(before, after), stricter_test=scheme)
    flatters = _saves(context, stake.after, stake.before, STRICTER_TEST_SHARE)
    return _graded(detection, "caution" if flatters else "note", stake)


def _accuracy(context: CheckContext) -> Accuracy | None:
    return accuracy_of(context.estimation.inference.model, context.plan)


def _error_stake(before: Accuracy, after: Accuracy) -> ErrorStake:
    first, second = before.beside(after)
    return ErrorStake(first, second, first is before.in_logs)


def _share_saved(worse: RootMeanSquares, better: RootMeanSquares) -> float:
    return 1 - (better.held_out / worse.held_out) ** 2 if worse.held_out else 0.0


def _saves(context: CheckContext, worse: RootMeanSquares, better: RootMeanSquares, bar: float) -> bool:
    """Most of an event's error is chance, so less will do there if it is much of what the model explains."""
    share = _share_saved(worse, better)
    is_much = better.explained - worse.explained >= bar * better.explained > 0
    return share >= bar or (is_much and context.weighed(share) >= bar)


def _graded(detection: Detection, severity: Severity, stake: Stake | None = None) -> Detection:
    finding = replace(detection.finding, severity=severity, stake=stake or detection.finding.stake)
    return replace(detection, finding=finding)
