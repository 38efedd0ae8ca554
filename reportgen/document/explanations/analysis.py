"""The contract of an analysis's `explain` module, which holds its `PRESENTATION`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast
from weakref import WeakValueDictionary

from msgspec import Struct

from reportgen.data.store import Array
from reportgen.document.blocks import Block, KeyFigure, Paragraph, Picture
from reportgen.document.explanations.finding import CautionExplanation, SeriousExplanation
from reportgen.document.narrator import answering
from reportgen.document.pictures.overview import plotted
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.results.figures import Json
from reportgen.results.result import Result

T = TypeVar("T")


class OwnAnswer(Struct, frozen=True, eq=False, weakref=True):
    """For an analysis that answers the report's question in place of the focus's slope.

    What is left at None stays as in any report. It is asked for often, so it holds only words.
    """

    headline: str
    detail: str
    cause: str
    next_step: str  # where no warning has one
    picture: Callable[[float], Picture]  # for a height
    doubt: str = ""  # the range, which goes wherever the headline goes
    title: str | None = None  # unless the spec has one
    figure: KeyFigure | None = None
    per: str | None = None  # what the result's `answer` is the difference for, as a batch's index says it
    predictor_lines: Literal["others", "all", "none"] = "others"  # than the focus
    fit: Paragraph | None = None
    verdict_reason: str | None = None  # a corrected model keeps the usual one
    # What a warning adds to the headline, where its own caveat, about the focus, does not suit.
    caveat: Callable[[CautionExplanation[Any]], str | None] | None = None
    # The headline under a serious finding, in place of the finding's own.
    spoiled: Callable[[SeriousExplanation[Any]], str] | None = None
    always_stands: bool = False  # it is true of a faulty model too, so a serious finding only qualifies it


class Presentation(ABC, Generic[T]):
    json_key: ClassVar[str]
    section: ClassVar[str]  # the key of the section that takes its blocks
    glossary: ClassVar[tuple[str, ...]] = ()
    # The sections that have nothing to add when it answers; also "rival_rankings" and "diagnostics".
    omits: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self, voice: Voice, result: Result, figures: object, specified: Result | None = None
    ) -> None:
        self.voice, self.result, self.say, self.figures = voice, result, voice.say, cast(T, figures)
        self.specified = specified or result  # the spec's own result, where `result` is a remedy's

    @abstractmethod
    def blocks(self) -> Iterator[Block]: ...

    @abstractmethod
    def json(self) -> Json | list[Json]: ...

    @abstractmethod
    def answer(self) -> OwnAnswer | None:
        """Asked only of an analysis that has an `answer` of its own. The others give None."""

    def lines(self) -> Iterable[Paragraph]:
        """For page one, ahead of the other predictors'."""
        return ()

    def tracked_name(self, key: str) -> str:
        """What one of the figures that its analysis has the history follow is of, to stand in brackets."""
        return key

    def tracked_text(self, estimate: Estimate) -> tuple[str, str]:
        """Such a figure, and its range."""
        return self.voice.amounts.signed(estimate), self.voice.amounts.signed_range(estimate)

    def tracked_points(self, estimates: list[Estimate]) -> tuple[Array, str]:
        """Their values, lows and highs as a chart has them, and a label for its axis."""
        return plotted(self.voice, estimates)

    def index_cell(self) -> tuple[str, str] | None:
        """A column's head and this group's cell, for an index that compares something else."""
        return None

    def digest(self) -> object:
        """Plain data, from which `index_answer` compares the groups of a batch. None leaves this one out."""
        return None

    @staticmethod
    def index_answer(voice: Voice, digests: Mapping[str, Any]) -> tuple[Paragraph, Paragraph] | None:
        """What the groups say together, its lead as the headline; and a word on cause."""
        return None

    def compared_category(self) -> str | None:
        """A predictor whose levels its tables compare, so that other parts leave them to it."""
        return None

    def model_note(self) -> str | None:
        """How the coefficients were found, where that is not by least squares on every row."""
        return None

    def model_json(self) -> Json:
        """Its keys under `model` in results.json."""
        return {}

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


def told_presentations(voice: Voice, result: Result) -> list[Presentation[Any]]:
    """Where a remedy answers, its analyses stand in for those of the model as specified."""
    mended = {
        type(one): type(one)(one.voice, one.result, one.figures, result)
        for one in presentations(*answering(voice, result))
    }
    return list(({type(one): one for one in presentations(voice, result)} | mended).values())


def analysis_blocks(voice: Voice, result: Result, section: str) -> Iterator[Block]:
    for presentation in told_presentations(voice, result):
        if presentation.section == section:
            yield from presentation.blocks()


def leading_presentation(voice: Voice, result: Result) -> Presentation[Any] | None:
    voice, told = answering(voice, result)
    return (
        presentation_of(told.leader)(voice, told, told.analyses[told.leader], result) if told.leader else None
    )


def shows_rival_rankings(result: Result) -> bool:
    """Betas and correlations, which a reader takes for an order of importance."""
    return not (result.leader and "rival_rankings" in presentation_of(result.leader).omits)


# Every part of page one asks for it. A lasting cache would keep the table alive.
_ANSWERS_IN_USE = WeakValueDictionary[tuple[Voice, Result], OwnAnswer]()


def own_answer(voice: Voice, result: Result) -> OwnAnswer | None:
    if answer := _ANSWERS_IN_USE.get((voice, result)):
        return answer
    leading = leading_presentation(voice, result)
    if answer := leading.answer() if leading else None:
        _ANSWERS_IN_USE[voice, result] = answer
    return answer


def standing_answer(voice: Voice, result: Result) -> OwnAnswer | None:
    """The same, unless a serious finding spoils it."""
    own = own_answer(voice, result)
    return own if own and (own.always_stands or not (result.remedy or result).is_unreliable) else None


def compared_category(voice: Voice, result: Result) -> str | None:
    return next(filter(None, (one.compared_category() for one in presentations(voice, result))), None)
