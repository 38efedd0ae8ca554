"""What the weights mean, as a line of page one and as JSON."""

from collections.abc import Iterator

from reportgen.analyses.weighting.compute import Weighting
from reportgen.document.blocks import Block, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.results.figures import Json


class WeightingPresentation(Presentation[Weighting]):
    json_key, section = "weighting", "fit"

    def lines(self) -> Iterator[Paragraph]:
        options, integer = self.voice.spec.model, self.voice.words.integer
        told = self.say(
            f"weighting.{options.weights_are}",
            name=self.voice.label(options.weights or "").bare,
            used=integer(self.figures.rows),
            effective=integer(round(self.figures.effective)),
        )
        yield Paragraph(told, self.say("weighting.lead"))

    def blocks(self) -> Iterator[Block]:
        yield from ()

    def json(self) -> Json:
        options = self.voice.spec.model
        figures = {"rows": self.figures.rows, "effective_size": self.figures.effective}
        return {"column": options.weights, "kind": options.weights_are, **figures}

    def answer(self) -> None:
        return None


PRESENTATION = WeightingPresentation
