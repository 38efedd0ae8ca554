"""The working of a model of events, step by step, with the user's own numbers."""

import math
from collections.abc import Iterator

from msgspec.structs import asdict

from reportgen.analyses.event_course.compute import EventWorking
from reportgen.document.blocks import Block, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.results.figures import Json


class EventWorkingPresentation(Presentation[EventWorking]):
    json_key, section = "event_working", "working"

    def blocks(self) -> Iterator[Block]:
        say, figure, working, model = self.say, self.voice.words.figure, self.figures, self.result.model
        assert model.events is not None
        compared = self.result.focus.overall.estimate
        start, end = ((compared.midpoint or 0.0) + side * compared.value / 2 for side in (-1, 1))
        steps = {
            "link": {
                "mean": working.mean,
                "odds": math.exp(working.linked_mean),
                "linked": working.linked_mean,
            },
            "case": {"index": working.typical_index, "mean": working.typical_mean},
            "average": {"start": start, "end": end, "difference": compared.value},
            "deviance": {
                "null": model.events.totals.null_deviance,
                "left": model.deviance,
                "gained": working.deviance_gained,
            },
        }
        per = step_phrase(self.voice, self.result.focus)
        for step, figures in steps.items():
            texts = {name: figure(value) for name, value in figures.items()}
            yield Paragraph(
                say(f"event_working.{step}", None, per=per, **texts), say(f"event_working.{step}.lead")
            )

    def json(self) -> Json:
        return asdict(self.figures)

    def answer(self) -> None:
        return None


PRESENTATION = EventWorkingPresentation
