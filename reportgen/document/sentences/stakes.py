"""What a finding does to a ranking or to the error of predictions, in words."""

from collections.abc import Callable

from reportgen.checks.engine.finding import Finding
from reportgen.checks.engine.stakes import ErrorStake, NoStake, OrderStake
from reportgen.language.quantity import Quantity
from reportgen.language.voice import Voice
from reportgen.language.words import magnitude

_ORDERS_PAST_THE_DATA = 3


def is_told_as_share(voice: Voice) -> bool:
    """The error of a chance, or of a rare event's count, means nothing to a reader."""
    mean = voice.vocabulary.summaries[voice.formula.response.variable].mean
    return "outcome" in voice.scale.wordings or ("rate" in voice.scale.wordings and mean < 1)


def response_quantity(voice: Voice) -> Quantity:
    """Events go by their count, and a share by its percentage."""
    is_counted = voice.scale.is_averaged and "share" not in voice.scale.wordings
    return voice.quantity(voice.formula.response.variable) if is_counted else voice.response


def response_scaling(voice: Voice) -> float:
    """From the values in the table to that quantity."""
    return voice.scale.per if "share" in voice.scale.wordings else 1.0


def largest_error_told(voice: Voice) -> float:
    """One count that a fit in logs sends sky-high makes an error whose digits mean nothing."""
    seen = voice.vocabulary.summaries[voice.formula.response.variable]
    return 10.0 ** (magnitude(seen.high - seen.low) + _ORDERS_PAST_THE_DATA)


def amount_text(voice: Voice, size: float) -> str:
    """An error in the response's own unit."""
    if size > (most := largest_error_told(voice)):
        return voice.words("number.over", number=amount_text(voice, most))
    return response_quantity(voice).rough_amount(size * response_scaling(voice))


def error_text(voice: Voice, error: float, baseline: float, is_in_logs: bool) -> str:
    if is_told_as_share(voice):
        return voice.words.percent(max(1 - (error / baseline) ** 2, 0) if baseline else 0)
    return voice.amounts.rough(error) if is_in_logs else amount_text(voice, error)


def stake_sentence(voice: Voice, finding: Finding, remedy: Callable[[], str]) -> str | None:
    match finding.stake:
        case ErrorStake() as stake:
            return _error_sentence(voice, stake, remedy)
        case OrderStake(None):
            return voice.say("stake.order.same", remedy=remedy())
        case OrderStake((first, second)):
            names = {"first": voice.label(first), "second": voice.label(second)}
            return voice.say("stake.order", None, remedy=remedy(), **names)
        case NoStake():
            return voice.say(f"stake.none.{voice.spec.study.goal}")
    return None


def _error_sentence(voice: Voice, stake: ErrorStake, remedy: Callable[[], str]) -> str:
    before, after = (
        error_text(voice, errors.held_out, errors.baseline, stake.is_in_logs)
        for errors in (stake.before, stake.after)
    )
    if test := stake.stricter_test:
        how = voice.say(f"stake.test.{test.method}", other=voice.label(test.time or test.unit or ""))
    else:
        how = remedy()
    kind = "share" if is_told_as_share(voice) else "error"
    return voice.say(f"stake.{kind}" + ".same" * (before == after), remedy=how, before=before, after=after)
