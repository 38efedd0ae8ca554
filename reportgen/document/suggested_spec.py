"""The spec with its remedies applied, as YAML with the reason for each."""

import textwrap
from collections.abc import Iterator

from reportgen.checks.engine.finding import Amendment
from reportgen.document.explanations.finding import explain_warnings
from reportgen.language.voice import Voice
from reportgen.results.result import Result
from reportgen.spec.record import as_plain_data
from reportgen.spec.schema import Spec
from reportgen.spec.write import as_yaml

_WIDTH = 100


def suggested_yaml(voice: Voice, result: Result, spec: Spec) -> str:
    """`spec` is the user's own, whole."""
    suggestion, before = result.suggestion, as_plain_data(spec)
    after = as_plain_data(suggestion.applied_to(spec)) if suggestion else before
    lines = [] if suggestion else comment(voice.say("suggest.nothing"))
    for key in dict.fromkeys([*after, *before]):
        if after.get(key) != before.get(key):
            lines += [
                line for reason in _reasons(voice, result, key, before.get(key)) for line in comment(reason)
            ]
        if isinstance(value := after.get(key), dict):
            lines += [f"{key}:", *(f"  {as_yaml(name)}: {_nested(item)}" for name, item in value.items())]
        elif value is not None:
            lines.append(f"{key}: {as_yaml(value)}")
    return "\n".join(lines)


def _nested(value: object) -> str:
    """A query keeps its lines."""
    if isinstance(value, str) and "\n" in value.strip() and "".join(value.split()).isprintable():
        return "|\n" + textwrap.indent(value.strip(), "    ")
    return as_yaml(value)


def comment(text: str) -> list[str]:
    """Text as lines of a YAML comment."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(
        printable, _WIDTH, initial_indent="# ", subsequent_indent="#   ", break_long_words=False
    )


def _reasons(voice: Voice, result: Result, key: str, was: object) -> Iterator[str]:
    assert result.suggestion is not None
    if key in ("predict", "gates"):
        yield voice.say("suggest.dropped", key=key)
        return
    told = [one for one in explain_warnings(voice, result) if one.finding.code in result.suggestion.because]
    asking = [one for one in told if _asks_for(one.finding.amendment, key)]
    if key == "response":
        yield voice.say("suggest.response")
    elif asking:
        yield from (one.seen() for one in asking)
    else:
        yield voice.say("suggest.follows")
    if key in ("response", "predictors"):
        yield voice.say("suggest.was", was=as_yaml(was))


def _asks_for(amendment: Amendment | None, key: str) -> bool:
    if amendment is None:
        return key == "predictors"
    asked = {
        "predictors": amendment.forms or amendment.terms,
        "variables": amendment.categories,
        "study": amendment.unit,
        "time": amendment.time,
        "model": amendment.fills_gaps or amendment.family or amendment.within or amendment.random,
    }
    return bool(asked.get(key))
