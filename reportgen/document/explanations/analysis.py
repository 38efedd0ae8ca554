"""The contract of an analysis's `explain` module, which holds its `PRESENTATION`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar, cast

from reportgen.document.blocks import Block, Paragraph, Picture
from reportgen.language.voice import Voice
from reportgen.results.figures import Json
from reportgen.results.result import Result

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class OwnAnswer:
    """For an analysis that answers the report's question in place of the focus's slope."""

    headline: str
    detail: str
    cause: str
    next_step: str
    picture: Callable[[float], Picture]  # for a height


class Presentation(ABC, Generic[T]):
    json_key: ClassVar[str]
    section: ClassVar[str]  # the key of the section that takes its blocks
    glossary: ClassVar[tuple[str, ...]] = ()

    def __init__(self, voice: Voice, result: Result, figures: object) -> None:
        self.voice, self.result, self.say, self.figures = voice, result, voice.say, cast(T, figures)

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    @abstractmethod
    def json(self) -> Json: ...

    @abstractmethod
    def answer(self) -> OwnAnswer | None:
        """None to leave page one to the focus."""

    def lines(self) -> Iterable[Paragraph]:
        """For page one, ahead of the other predictors'."""
        return ()

    def compared_category(self) -> str | None:
        """A predictor whose levels its tables compare, so that other parts leave them to it."""
        return None

    def shares_note(self) -> str | None:
        """A remark under the table of each term's share."""
        return None

    def sums_of_squares(self) -> Iterable[tuple[str, float, int]]:
        """Further lines for that table: a name, a sum and its degrees of freedom."""
        return ()


def presentation_of(name: str) -> type[Presentation[Any]]:
    kind: type[Presentation[Any]] = import_module(f"reportgen.analyses.{name}.explain").PRESENTATION
    return kind


def presentations(voice: Voice, result: Result) -> list[Presentation[Any]]:
    applying = {name: figures for name, figures in result.analyses.items() if figures is not None}
    return [presentation_of(name)(voice, result, figures) for name, figures in applying.items()]


def analysis_blocks(voice: Voice, result: Result, section: str) -> Iterator[Block]:
    for presentation in presentations(voice, result):
        if presentation.section == section:
            yield from presentation.blocks()


def own_answer(voice: Voice, result: Result) -> OwnAnswer | None:
    return next(filter(None, (one.answer() for one in presentations(voice, result))), None)


def compared_category(voice: Voice, result: Result) -> str | None:
    return next(filter(None, (one.compared_category() for one in presentations(voice, result))), None)
