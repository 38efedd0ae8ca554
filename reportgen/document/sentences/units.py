"""What a model with units compares."""

from collections.abc import Iterator, Sequence

from reportgen.language.voice import Voice

_MOST_NAMED = 5


def within_units(voice: Voice, alike: Sequence[str]) -> Iterator[str]:
    """`alike` are the other predictors that the comparison holds equal."""
    within = voice.formula.within
    clocks = [name for name in within if voice.is_clock(name)]
    units = [name for name in within if name not in clocks]
    if voice.formula.random or voice.plan.is_experiment or not units:
        if same := [*within, *alike]:
            yield voice.say("held.alike", others=voice.labels(same, _MOST_NAMED))
        return
    if same := [*units[1:], *alike]:
        yield voice.say("held.itself.alike", others=voice.labels(same, _MOST_NAMED))
    else:
        yield voice.say("held.itself")
    if clocks:
        yield voice.say("held.itself.periods", time=voice.label(clocks[0]).bare)
