"""The parts of the appendix, in their order."""

from collections.abc import Iterator

from reportgen.document.appendix import checks, data, model, remarks
from reportgen.document.appendix.descriptives import descriptives
from reportgen.document.blocks import Block, Heading, Paragraph
from reportgen.document.glossary import glossary
from reportgen.language.voice import Voice
from reportgen.results.result import Result


def blocks(voice: Voice, result: Result) -> Iterator[Block]:
    # The software's versions do not come last, where they could be alone on a page.
    for key, part in (
        ("data", _data),
        ("model", model.blocks),
        ("checks", checks.blocks),
        ("spec", remarks.spec_changes),
        ("reproduce", data.reproduction),
        ("glossary", _glossary),
    ):
        if content := list(part(voice, result)):
            yield Heading(voice.say(f"appendix.{key}"))
            yield from content
        if key == "model":
            yield from remarks.context(voice, result)


def _data(voice: Voice, result: Result) -> Iterator[Block]:
    yield from data.blocks(voice, result)
    yield descriptives(voice, result)


def _glossary(voice: Voice, result: Result) -> Iterator[Block]:
    return (Paragraph(entry.text, entry.name, small=True) for entry in glossary(voice, result))
