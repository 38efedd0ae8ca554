"""A scored file, as a line of page one, a part of the predictions, and JSON. It names no row."""

from collections.abc import Iterator

from reportgen.analyses.scoring.compute import Scoring
from reportgen.analyses.scoring.drift import PredictorDrift
from reportgen.data.table import Table
from reportgen.document.blocks import Block, Bullets, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.document.sections.predictions import prediction_doubt
from reportgen.language.symbols import NOTHING
from reportgen.language.words import sentences
from reportgen.results.exports import source_of_figures, told_by
from reportgen.results.figures import Json


class ScoringPresentation(Presentation[Scoring]):
    json_key, section = "scoring", "predictions"

    def lines(self) -> Iterator[Paragraph]:
        warning = self._doubt() if self._is_doubted else None
        yield Paragraph(
            sentences(
                self._count(),
                None if self._is_doubted else self._spread(),
                self._beyond(),
                self._difference(),
                warning,
            ),
            self.say("scoring.lead"),
        )

    def blocks(self) -> Iterator[Block]:
        figures = self.figures
        yield Paragraph(sentences(self._count(), self._spread() if self._is_doubted else None, self._doubt()))
        if figures.withheld:
            yield Bullets(tuple(self._withheld()))
        if figures.drifts:
            verdict = self._difference() or self.say("scoring.alike")
            yield Paragraph(sentences(verdict, self._beyond()))
            yield self._comparison()

    def json(self) -> Json:
        """Of the model that wrote the file."""
        told = told_by(self.result, "scoring")
        figures = told.analyses["scoring"]
        assert isinstance(figures, Scoring)
        names = ("min", "lower_quartile", "median", "upper_quartile", "max")
        return {
            "source": source_of_figures(self.result, told),
            "rows_read": len(figures.scores),
            "rows_scored": figures.scored,
            "extrapolated": figures.extrapolated,
            "withheld": [
                {"reason": reason, "variable": name, "count": count}
                for (reason, name), count in figures.withheld.items()
            ],
            "estimates": dict(zip(names, figures.quantiles, strict=True))
            | {"mean": figures.total / figures.scored}
            if figures.scored
            else None,
            "differs": [drift.variable for drift in figures.drifts if drift.differs],
        }

    def answer(self) -> None:
        return None

    @property
    def _new_rows(self) -> Table:
        assert self.result.table.new_rows is not None
        return self.result.table.new_rows

    @property
    def _is_doubted(self) -> bool:
        """Page one then gives the doubt, and leaves the estimates to the section."""
        return bool(self.result.remedy or self.result.is_unreliable)

    def _doubt(self) -> str | None:
        """A result with a remedy is told here only if the remedy could not score the file."""
        specified = self.say("scoring.specified") if self.result.remedy else None
        return sentences(specified, prediction_doubt(self.voice, self.result))

    def _count(self) -> str:
        read, scored, name = len(self.figures.scores), self.figures.scored, self._new_rows.reading.name or ""
        if self.voice.spec.each in self._new_rows.dataset.columns:
            name = self.say("scoring.own_rows", file=name)
        kind = "empty" if not read else "all" if scored == read else "some" if scored else "none"
        return self.say(f"scoring.count.{kind}", read, scored=self.voice.words.integer(scored), file=name)

    def _spread(self) -> str | None:
        figures, voice, events = self.figures, self.voice, self.result.model.events
        if figures.scored < 2:
            return None
        is_count = voice.formula.exposure in self._new_rows.dataset.columns
        quantity = voice.quantity(voice.formula.response.variable) if is_count else voice.response
        per = 1.0 if is_count else voice.scale.per
        low, _, middle, _, high = (per * value for value in figures.quantiles)
        is_plain_count = voice.scale.is_rate and not voice.formula.exposure
        adds_up = is_count or is_plain_count or (events and events.totals.is_yes_or_no)
        return sentences(
            self.say("scoring.spread", span=quantity.span(low, high), middle=quantity.value(middle)),
            self.say("scoring.events", total=voice.words.number(figures.total, 2)) if adds_up else None,
        )

    def _beyond(self) -> str | None:
        count = self.figures.extrapolated
        return self.say("scoring.beyond", count) if count else None

    def _difference(self) -> str | None:
        names = [drift.variable for drift in self.figures.drifts if drift.differs]
        return self.say("scoring.differ", names=self.voice.labels(names)) if names else None

    def _withheld(self) -> Iterator[Paragraph]:
        for (reason, name), count in self.figures.withheld.items():
            label = self.voice.label(name) if name else ""
            yield Paragraph(self.say(f"scoring.withheld.{reason}", count, name=label))

    def _comparison(self) -> Grid:
        drifts = self.figures.drifts
        head = ("head.predictor", "scoring.head.fitted", "scoring.head.new", "scoring.head.outside")
        return Grid(
            self.say("scoring.table"),
            tuple(map(self.say, head)),
            tuple(map(self._line, drifts)),
            note=self.say("scoring.note"),
            marks={i: "doubtful" for i, drift in enumerate(drifts) if drift.differs},
        )

    def _line(self, drift: PredictorDrift) -> tuple[str, ...]:
        quantity, words = self.voice.quantity(drift.variable), self.voice.words
        sides = (drift.fitted, drift.new)
        if drift.level is not None:
            return (f"{quantity.label}: {quantity.value(drift.level)}", *map(words.percent, sides), NOTHING)
        places = quantity.places(drift.fitted)
        means = (quantity.value(one) if quantity.is_time else words.fixed(one, places) for one in sides)
        return (quantity.axis_label, *means, words.integer(drift.outside))


PRESENTATION = ScoringPresentation
