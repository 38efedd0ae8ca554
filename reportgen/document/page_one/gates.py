"""The gates, in words."""

import math

from reportgen.document.blocks import Paragraph
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.gates import Gate
from reportgen.results.result import Result
from reportgen.spec.age import parse_age

_MOST_PLACES = 8
_IN_A_DAY = {"minute": 1_440, "hour": 24, "day": 1}


def failed_gates_paragraph(voice: Voice, result: Result) -> Paragraph | None:
    failed = result.failed_gates
    if not failed:
        return None
    text = sentences(*(failure_text(voice, gate) for gate in failed))
    return Paragraph(text, lead=voice.say("gates.lead", len(failed)))


def failure_text(voice: Voice, gate: Gate) -> str:
    words = voice.words
    match gate.kind:
        case "verdict":
            found, required = words(f"verdict.{gate.found}"), words(f"verdict.{gate.required}")
            return voice.say("gates.verdict", found=found, required=required)
        case "min_rows":
            found, required = voice.rows(int(gate.found)), words.integer(int(gate.required))
            return voice.say("gates.min_rows", found=found, required=required)
        case "max_missing":
            return voice.say("gates.max_missing", None, **_shares(voice, gate))
        case "min_r_squared":
            return voice.say("gates.min_r_squared", None, **_shares(voice, gate))
        case "max_age":
            return _too_old(voice, gate)
        case "new_data":
            return voice.say("gates.new_data", date=words.day(gate.since or 0))
        case "signs":
            assert gate.variable is not None
            return voice.say(f"gates.signs.{gate.required}", name=voice.label(gate.variable))


def _too_old(voice: Voice, gate: Gate) -> str:
    words, age = voice.words, parse_age(voice.spec.gates.max_age or "", ())
    unit = age.unit if age.unit in _IN_A_DAY and float(gate.found) < 3 * float(gate.required) + 1 else "day"
    found = math.ceil(float(gate.found) * _IN_A_DAY[unit] - 1e-3)
    return voice.say(
        "gates.max_age",
        date=words.day(gate.since or 0, "day" if unit == "day" else "minute"),
        found=words(f"gates.age.{unit}", found),
        required=words(f"gates.age.{age.unit}", age.count),
    )


def _shares(voice: Voice, gate: Gate) -> dict[str, str]:
    """With enough decimals that a near miss does not read as "30%, under 30%"."""
    words, found, required = voice.words, float(gate.found), float(gate.required)
    apart = (p for p in range(_MOST_PLACES) if abs(found - required) * 100 >= 10**-p)
    return {
        "found": words.percent(found, next(apart, _MOST_PLACES)),
        "required": words("percent", number=words.number(100 * required, 6)),
    }
