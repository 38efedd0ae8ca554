"""The technical terms that a report uses, and what they mean."""

from reportgen.document.blocks import Definition
from reportgen.document.explanations.analysis import presentations, shows_rival_rankings
from reportgen.document.sections.warnings import shows_diagnostics
from reportgen.language.voice import Voice
from reportgen.results.result import Result


def glossary(voice: Voice, result: Result) -> tuple[Definition, ...]:
    terms = ["slope", "range", "r_squared", "miss", "p_value", "leverage"]
    terms = [term for term in terms if not (result.model.events and term == "r_squared")]
    terms += ["beta", "vif"][bool(result.model.events) :] * (len(result.terms) > 1)
    terms = [term for term in terms if term != "beta" or shows_rival_rankings(result)]
    terms = ["range", "p_value"] if voice.plan.is_rollout or not shows_diagnostics(result) else terms
    terms += [term for one in presentations(voice, result) for term in one.glossary]
    keys = [f"glossary.{term}" for term in terms] + ["glossary.extrapolation"] * bool(result.predictions)
    # In a report on the slope of roofs, that word is no technical term.
    labels = " ".join(["", *(voice.quantity(name).label for name in voice.formula.variables), ""]).lower()

    def define(key: str) -> Definition:
        term = key.removeprefix("glossary.")
        phrases = voice.say(f"{key}.phrases").split(", ") if f"{key}.phrases" in voice.words else []
        is_ambiguous = any(f" {phrase.lower()} " in labels for phrase in phrases)
        return Definition(
            term, voice.say(f"{key}.name"), voice.say(key), () if is_ambiguous else tuple(phrases)
        )

    return tuple(map(define, keys))
