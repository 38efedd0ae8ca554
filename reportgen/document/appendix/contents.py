"""The parts of the appendix, in their order, and the glossary."""

from collections.abc import Iterator

from reportgen.document.appendix import checks, data, model
from reportgen.document.blocks import Block, Heading, Paragraph
from reportgen.document.explanations.analysis import presentations
from reportgen.language.voice import Voice
from reportgen.results.result import Result


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    for key, part in (
        ("model", model.blocks),
        ("checks", checks.blocks),
        ("data", data.blocks),
        ("glossary", _glossary),
        ("reproduce", data.reproduction),
    ):
        yield Heading(voice.say(f"appendix.{key}"))
        yield from part(voice, result)


def _glossary(voice: Voice, result: Result) -> Iterator[Block]:

    terms = ["slope", "range", "r_squared", "miss", "p_value", "leverage"]
    terms += ["beta", "vif"] * (len(result.terms) > 1)
    terms += [term for one in presentations(voice, result) for term in one.glossary]
    keys = [f"glossary.{term}" for term in terms] + ["glossary.extrapolation"] * bool(result.predictions)
    for key in keys:
        yield Paragraph(voice.say(key), voice.say(f"{key}.name"), small=True)
