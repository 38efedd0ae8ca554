"""The words in which a rollout and its checks are told."""

from reportgen.data.notation.answers import is_yes
from reportgen.inference.rollout.study import PeriodGap
from reportgen.language.voice import Voice
from reportgen.spec.schema import Unit


def rollout_words(voice: Voice) -> dict[str, str]:
    """`unit` and `units` for what is treated, and `change` for the treatment."""
    name, switch = voice.spec.study.unit, voice.plan.switch
    assert name and switch
    given, label = voice.spec.variable(name).unit, voice.quantity(name).label
    nouns = dict(pair.split(":") for pair in voice.say("rollout.unit_nouns").split())
    known = [word for word in label.lower().split() if word in nouns] or [next(iter(nouns))]
    one, many = (given.one, given.many) if isinstance(given, Unit) else (known[-1], nouns[known[-1]])
    unit, units = voice.words.grammar.counted(one, many)
    on = voice.focus.value(switch[1])
    end = voice.words("level", name=on) if voice.focus.column.kind == "category" else on
    key = "rollout.change" if voice.spec.variable(voice.plan.focus).label else "rollout.change.unlabelled"
    quoted = voice.words("level", name=voice.focus.label)  # a bare name, such as treated, may be no noun
    change = voice.say(key if is_yes(on) else "rollout.change.to", name=quoted, end=end)
    return {"unit": unit, "units": units, "change": change}


def span_phrase(voice: Voice, gap: PeriodGap) -> str:
    """As in "2 to 4 weeks before", or "weeks 1 to 3", which count from the start."""
    is_before, integer = gap.first < 0, voice.words.integer
    first, last = (-gap.last, -gap.first) if is_before else (gap.first + 1, gap.last + 1)
    key = f"rollout.span.{'before' if is_before else 'after'}{'' if first == last else '.several'}"
    period = voice.say(f"rollout.period.{gap.spacing}", last if is_before else last - first + 1)
    return voice.say(key, first=integer(first), last=integer(last), period=period)
