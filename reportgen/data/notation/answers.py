"""Words that answer a question: yes and no, and the usual scales of surveys, in English and Italian."""

import re
from collections.abc import Sequence

# Each pair is an event and its absence.
_OPPOSITES = (
    "1/0, yes/no, y/n, true/false, t/f, sì/no, si/no, s/n, vero/falso, positive/negative, pos/neg, "
    "positivo/negativo, success/failure, present/absent, presente/assente"
)
_NEGATION = r"(?:not|no|non|never|did not|didn't|un) ?"
# From the lowest to the highest. Each rung lists its usual wordings.
_SCALES = (
    "strongly disagree|completely disagree|totally disagree, disagree|somewhat disagree, "
    "neutral|neither|neither agree nor disagree|undecided, agree|somewhat agree, "
    "strongly agree|completely agree|totally agree",
    "strongly disagree, disagree, somewhat disagree|slightly disagree, neutral|neither agree nor disagree, "
    "somewhat agree|slightly agree, agree, strongly agree",
    "very dissatisfied|very unsatisfied|extremely dissatisfied, "
    "dissatisfied|unsatisfied|somewhat dissatisfied, "
    "neutral|neither|neither satisfied nor dissatisfied, satisfied|somewhat satisfied, "
    "very satisfied|extremely satisfied",
    "not at all satisfied, slightly satisfied, moderately satisfied, very satisfied, "
    "extremely satisfied|completely satisfied",
    "never, rarely|seldom, sometimes|occasionally, often|frequently|usually, always|very often",
    "fortemente in disaccordo|molto in disaccordo|completamente in disaccordo|totalmente in disaccordo, "
    "in disaccordo|abbastanza in disaccordo, "
    "neutrale|neutro|indifferente|incerto|né d'accordo né in disaccordo, d'accordo|abbastanza d'accordo, "
    "fortemente d'accordo|molto d'accordo|completamente d'accordo|totalmente d'accordo",
    "per niente d'accordo|per nulla d'accordo, poco d'accordo, abbastanza d'accordo, molto d'accordo",
    "molto insoddisfatto, insoddisfatto|abbastanza insoddisfatto, "
    "neutrale|neutro|indifferente|né soddisfatto né insoddisfatto, soddisfatto|abbastanza soddisfatto, "
    "molto soddisfatto",
    "per niente soddisfatto|per nulla soddisfatto, poco soddisfatto, "
    "abbastanza soddisfatto, molto soddisfatto",
    "per niente|per nulla, poco, abbastanza, molto, moltissimo",
    "mai, raramente, a volte|qualche volta|talvolta, spesso, sempre",
)
_LEAST_RUNGS = 3


def _plain(text: str) -> str:
    return " ".join(re.split(r"[\s_-]+", text.casefold().replace("’", "'").strip()))


def _uncoded(level: str) -> str:
    """Less the code before a word, as in "1_yes" and "0 = no"."""
    return re.sub(r"^\d[ .:=)]+(?=[^\W\d])", "", _plain(level))


def is_yes(level: str) -> bool:
    """Whether a value says only that something happened, and not what."""
    return any(pair.startswith(f"{_uncoded(level)}/") for pair in _OPPOSITES.split(", "))


def plain_event(levels: Sequence[str]) -> str | None:
    """Which of one or two values is plainly the event: 1, yes or their like, or "paid" beside "not paid"."""
    for event, other in (levels, levels[::-1]) if len(levels) == 2 else ():
        is_negated = re.fullmatch(_NEGATION + re.escape(_uncoded(event)), _uncoded(other))
        if f"{_uncoded(event)}/{_uncoded(other)}" in _OPPOSITES.split(", ") or is_negated:
            return event
    return levels[0] if len(levels) == 1 and is_yes(levels[0]) else None


def scale_scores(levels: Sequence[str]) -> dict[str, int] | None:
    """From 1, if the values are rungs of one usual scale. A rung that nobody chose keeps its place."""
    return rungs_on(_SCALES, levels) if len(levels) >= _LEAST_RUNGS else None


def rungs_on(scales: Sequence[str], levels: Sequence[str]) -> dict[str, int] | None:
    """Each level's place on the first scale that has them all, the lowest first. A rung is a pattern."""
    for scale in scales:
        rungs = list(enumerate(scale.split(", "), 1))
        scores = {
            level: next((i for i, rung in rungs if re.fullmatch(rung, _plain(level))), 0) for level in levels
        }
        if all(scores.values()) and len(set(scores.values())) == len(set(map(_plain, levels))):
            return dict(sorted(scores.items(), key=lambda item: item[1]))
    return None
