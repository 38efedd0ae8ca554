"""The finding in words, with its proof and its advice."""

import math
from collections.abc import Iterator

from reportgen.checks.separation.detect import Separated
from reportgen.document.appendix.figures import column_label
from reportgen.document.blocks import Block, Grid
from reportgen.document.chart import Chart
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.groups import groups_of
from reportgen.document.pictures.layers import MOST_BARS
from reportgen.document.pictures.overview import bars_chart
from reportgen.document.pictures.relation import relation_picture
from reportgen.inference.estimates import wald_p_value
from reportgen.language.words import sentences

_MOST_COEFFICIENTS = 6


class SeparationExplanation(SeriousExplanation[Separated]):
    @property
    def _names(self) -> str:
        return self.voice.labels(self.finding.variables, 4)

    def seen(self) -> str:
        key = "finding.separation.seen.all" if self.evidence.is_complete else "finding.separation.seen"
        settled = self.say(key, names=self._names, some=self.voice.rows(self.evidence.rows))
        return sentences(settled, self.say("finding.separation.method"))

    def headline(self) -> str:
        return self.say("headline.separation", names=self._names)

    def remedy(self) -> str:
        return self.say("remedy.separation", names=self._names)

    def caveat(self) -> str | None:
        return self.say("caveat.separation", names=self._names) if self.evidence.touches_answer else None

    def proof(self, height: float) -> Proof:
        effect = self.result.effects[self.finding.variables[0]]
        groups = groups_of(self.voice, self.result, effect.variable)
        if groups and len(self.finding.variables) == 1:
            observed = sorted(
                self.result.model.observed_by(effect.variable).items(), key=lambda item: item[1]
            )
            ends = (
                observed
                if len(observed) <= MOST_BARS
                else observed[: MOST_BARS // 2] + observed[-MOST_BARS // 2 :]
            )
            named = [(f"{groups[value]}: {self.voice.response.value(rate)}", rate) for value, rate in ends]
            return Proof(
                bars_chart(self.voice, self.voice.response.axis_label, named), self.say("caption.separation")
            )
        picture = relation_picture(self.voice, self.result, effect, height)
        assert isinstance(picture.chart, Chart)
        return Proof(picture.chart, picture.caption)

    def further_proof(self) -> Iterator[Block]:
        voice, words = self.voice, self.voice.words
        involved = [
            (row.estimate, column_label(voice, parts))
            for row, parts in zip(self.result.coefficients, self.result.model.parts, strict=True)
            if any(part.factor.variable in self.finding.variables for part in parts)
            # A coefficient that was not profiled has only Wald's p-value.
            and not math.isclose(row.estimate.p_value, wald_p_value(row.estimate))
        ]
        if not involved:
            return
        involved.sort(key=lambda entry: -entry[0].half_width)
        rows = tuple(
            (
                name,
                words.figure(one.value, 3),
                words("range", low=words.figure(one.low, 3), high=words.figure(one.high, 3)),
                words.p_value(one.p_value),
                words.p_value(wald_p_value(one)),
            )
            for one, name in involved[:_MOST_COEFFICIENTS]
        )
        head = tuple(self.say(f"head.{key}") for key in ("term", "estimate", "range", "p_profile", "p_wald"))
        yield Grid(self.say("table.separation"), head, rows, note=self.say("table.separation.note"))

    def next_step(self) -> str:
        return (
            self.say("next.separation.serious") if self.finding.severity == "serious" else super().next_step()
        )

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = SeparationExplanation
