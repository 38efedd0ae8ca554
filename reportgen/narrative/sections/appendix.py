"""The appendix, for the statistician that the report is forwarded to."""

from collections.abc import Iterator

from reportgen.narrative.document import Block, Heading, Paragraph
from reportgen.narrative.sections import appendix_checks, appendix_data, appendix_model
from reportgen.narrative.voice import Voice


def blocks(voice: Voice) -> Iterator[Block]:
    for key, part in (
        ("model", appendix_model.blocks),
        ("checks", appendix_checks.blocks),
        ("data", appendix_data.blocks),
        ("glossary", _glossary),
        ("reproduce", appendix_data.reproduction),
    ):
        yield Heading(voice.say(f"appendix.{key}"))
        yield from part(voice)


def _glossary(voice: Voice) -> Iterator[Block]:
    estimation = voice.estimation
    terms = ["slope", "range", "r_squared", "miss", "p_value", "leverage"]
    terms += ["beta", "vif"] * (len(estimation.terms) > 1)
    terms += ["adjusted_mean"] * bool(estimation.ancova) + ["extrapolation"] * bool(estimation.predictions)
    for term in terms:
        yield Paragraph(voice.say(f"glossary.{term}"), voice.say(f"glossary.{term}.name"), small=True)
