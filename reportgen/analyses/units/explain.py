"""The units in words, their ranking as a table, and both as JSON."""

from collections.abc import Iterator

from reportgen.analyses.units.compute import UnitColumn, Units
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.language.words import capitalised, sentences
from reportgen.results.figures import Json, estimate_json

_WORTH_SAYING = 0.8  # of the units: when fewer than this carry the answer, the reader is told


class UnitsPresentation(Presentation[Units]):
    json_key, section = "units", "units"

    def lines(self) -> Iterator[Paragraph]:
        first, integer, percent = self._first, self.voice.words.integer, self.voice.words.percent
        lead, count = self.say("units.lead"), integer(first.levels)
        if shares := self.figures.share_between:
            share, low, high = shares
            key = "units.between" if round(share, 2) else "units.between.none"
            yield Paragraph(
                self.say(key, levels=count, share=percent(share), low=percent(low), high=percent(high)), lead
            )
        elif first.varying < _WORTH_SAYING * first.levels and not self.result.leader:
            yield Paragraph(self.say("units.varying", first.varying, levels=count), lead)

    def blocks(self) -> Iterator[Block]:
        voice, say, model = self.voice, self.say, self.result.model
        if self.result.is_unreliable:
            return
        yield Paragraph(
            sentences(
                say("units.about.random" if model.formula.random else "units.about.within"),
                *map(self._spread, self.figures.columns),
                None
                if model.events
                else say("units.overall", share=voice.words.percent(model.overall_r_squared)),
            )
        )
        if self.figures.ranking:
            yield self._ranking()
        elif voice.spec.output.rank_units:
            yield Paragraph(say("units.ranking.none"))

    def json(self) -> Json:
        first = self.voice.quantity(self._first.name)
        shares = self.figures.share_between
        return {
            "columns": [
                {
                    "column": one.name,
                    "levels": one.levels,
                    "sd": one.sd,
                    "levels_varying_in_focus": one.varying,
                }
                for one in self.figures.columns
            ],
            "share_between": shares and dict(zip(("estimate", "ci_low", "ci_high"), shares, strict=True)),
            "ranking": [
                {
                    "rank": one.rank,
                    "unit": first.cell(one.value),
                    "rows": one.rows,
                    **estimate_json(one.level),
                }
                for one in self.figures.ranking
            ],
        }

    def model_json(self) -> Json:
        first, shares = self._first, self.figures.share_between
        return {"random": shares and {"column": first.name, "sd": first.sd, "icc": shares[0]}}

    def answer(self) -> None:
        return None

    @property
    def _first(self) -> UnitColumn:
        return min(self.figures.columns, key=lambda column: self.voice.is_clock(column.name))

    def _spread(self, column: UnitColumn) -> str:
        voice = self.voice
        words = {"name": voice.label(column.name).bare, "levels": voice.words.integer(column.levels)}
        if self.result.model.events or not column.sd:
            return self.say("units.count", None, **words)
        size = voice.amounts.residual_size(column.sd * self.result.model.mean_weight**0.5)
        return self.say("units.spread", None, size=size, **words)

    def _ranking(self) -> Grid:
        voice, say, quantity = self.voice, self.say, self.voice.quantity(self._first.name)
        surest = min((one.level for one in self.figures.ranking), key=lambda level: level.half_width)
        rows = tuple(
            (
                quantity.value(one.value),
                voice.words.integer(one.rank),
                voice.words.integer(one.rows),
                voice.amounts.signed(surest.moved_to(one.level.value)),
                voice.amounts.signed_range(one.level),
            )
            for one in self.figures.ranking
        )
        head = (
            capitalised(quantity.label),
            *map(say, ("units.head.rank", "head.rows", "units.head.level", "head.range")),
        )
        clear = sum(one.level.is_clear for one in self.figures.ranking)
        note = sentences(
            say("units.ranking.note"),
            say("units.ranking.clear", clear) if clear else say("units.ranking.unclear"),
        )
        return Grid(say("units.ranking"), head, rows, note=note)


PRESENTATION = UnitsPresentation
