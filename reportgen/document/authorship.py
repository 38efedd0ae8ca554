"""What the author adds in their own words: their name, the data's source, and a commentary."""

import math
import re
from typing import Protocol

from msgspec.structs import replace

from reportgen.document.blocks import PageOne, Paragraph
from reportgen.document.chart import Chart
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.spec.schema import Spec

_MOST_CHARACTERS_ON_PAGE_ONE = 900
_MOST_PARAGRAPHS_ON_PAGE_ONE = 3
_CHARACTERS_PER_LINE = 100
# In points.
_LINE_HEIGHT, _PARAGRAPH_GAP, _LOWEST_PICTURE = 14.7, 10, 140


class Author(Protocol):
    """A `Voice`, or as much of one as there is where no model was fitted."""

    @property
    def spec(self) -> Spec: ...

    def say(self, key: str, count: int | None = None, /, **values: str) -> str: ...


def byline(voice: Author) -> str:
    credits = {"author": _one_line(voice.spec.author), "source": _one_line(voice.spec.data_credit)}
    return sentences(
        *(voice.say(f"byline.{key}", name=name.removesuffix(".")) for key, name in credits.items() if name)
    )


def metadata(voice: Author) -> dict[str, str]:
    spec = voice.spec
    given = {"author": spec.author, "dcterms.source": spec.data_credit, "description": spec.commentary}
    return {name: line for name, text in given.items() if (line := _one_line(text))}


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def commentary(voice: Author) -> tuple[Paragraph, ...]:
    """An empty line starts a paragraph, and so does a line that opens with a dash or a bullet."""
    texts = re.split(r"\n\s*\n|\n(?=\s*[-–•*] )", voice.spec.commentary or "")
    return tuple(Paragraph(_one_line(text)) for text in texts if text.strip())


def long_commentary(voice: Voice) -> tuple[Paragraph, ...]:
    """The commentary, if page one has no room for it."""
    paragraphs = commentary(voice)
    fits = (
        sum(len(paragraph.text) for paragraph in paragraphs) <= _MOST_CHARACTERS_ON_PAGE_ONE
        and len(paragraphs) <= _MOST_PARAGRAPHS_ON_PAGE_ONE
    )
    return () if fits else paragraphs


def with_lead(voice: Author, paragraphs: tuple[Paragraph, ...]) -> tuple[Paragraph, ...]:
    """Marked as the author's, so that nobody takes them for findings."""
    return (*(replace(first, lead=voice.say("commentary.lead")) for first in paragraphs[:1]), *paragraphs[1:])


def signed(voice: Voice, page: PageOne) -> PageOne:
    """Page one with the author's words. The picture gives up the room that they take."""
    follows = (Paragraph(voice.say("commentary.follows")),)
    paragraphs = with_lead(voice, follows if long_commentary(voice) else commentary(voice))
    credit, picture = byline(voice), page.picture
    lines = sum(math.ceil((len(one.text) + 25) / _CHARACTERS_PER_LINE) for one in paragraphs)
    lines += math.ceil(len(credit) / _CHARACTERS_PER_LINE)
    if isinstance(chart := picture.chart, Chart) and chart.y.grid and chart.height > _LOWEST_PICTURE:
        height = chart.height - lines * _LINE_HEIGHT - len(paragraphs) * _PARAGRAPH_GAP
        picture = replace(picture, chart=replace(chart, height=max(height, _LOWEST_PICTURE)))
    return replace(page, byline=credit, commentary=paragraphs, picture=picture)
