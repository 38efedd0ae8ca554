"""The finding in words, with its proof and its advice."""

import numpy as np
from msgspec.structs import replace

from reportgen.checks.grouped_rows.detect import GroupedRows
from reportgen.document.chart import Chart, Points
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.axes import name_axis
from reportgen.document.pictures.layers import cloud, level_line, residual_axis
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.write import as_yaml

_MOST_UNITS = 40


class GroupedRowsExplanation(CautionExplanation[GroupedRows]):
    def seen(self) -> str:
        evidence, other = self.evidence, self.voice.label(self.evidence.column)
        ranges = self.ranges_sentence(evidence.column in self.result.model.covariance_type.clusters)
        if not evidence.are_blocks:
            return sentences(self.say("finding.grouped_rows.seen", evidence.units, other=other), ranges)
        others = (self.say("finding.grouped_rows.others"), ranges) if evidence.bears_on_others else ()
        kind = "blurs" if self.finding.refit else "few_blocks" if self.finding.is_warning else "blocks"
        return sentences(self.say(f"finding.grouped_rows.seen.{kind}", evidence.units, other=other), *others)

    def remedy(self) -> str:
        return self.say("remedy.grouped_rows", other=self.voice.label(self.evidence.column))

    def consequence(self) -> str | None:
        refit, amounts = self.finding.refit, self.voice.amounts
        if refit is None:
            return None
        if not refit.after.is_clear:
            return super().consequence()
        return self.say(
            "finding.grouped_rows.narrower",
            remedy=self.remedy(),
            per=step_phrase(self.voice, self.result.focus),
            after=amounts.signed(refit.after),
            range=amounts.signed_range(refit.after),
        )

    def caveat(self) -> str | None:
        if self.finding.consequence != "appears":
            return None
        return self.say("caveat.grouped_rows", other=self.voice.label(self.evidence.column))

    def next_step(self) -> str:
        return self.advice().text if self.finding.refit else super().next_step()

    def proof(self, height: float) -> Proof:
        return Proof(
            _by_unit(self.voice, self.result, self.evidence.column, height), self.say("caption.units")
        )

    def advice(self) -> Advice:
        column, amendment = as_yaml(self.evidence.column), self.finding.amendment
        other, own = self.voice.label(self.evidence.column), None
        if amendment and amendment.within:
            own = f"model: {{within: {as_yaml([*self.voice.spec.model.within, *amendment.within])}}}"
        elif amendment and amendment.random:
            own = f"model: {{random: {column}}}"
        if self.finding.refit and amendment:
            typed = f"\nvariables: {{{column}: {{type: category}}}}" if amendment.categories else ""
            lines = (
                f"{self.refitted_predictors()}{typed}" if amendment.terms else f"study: {{unit: {column}}}"
            )
            return Advice(self.say("finding.grouped_rows.advice.blocks", other=other), own or lines)
        covariance_type = self.result.model.covariance_type
        if self.evidence.column not in covariance_type.clusters and not covariance_type.automatic:
            return self.covariance_advice(f"standard_errors: cluster, cluster: {column}")
        if own:
            return Advice(
                sentences(
                    self.usual_advice().text, self.say("finding.grouped_rows.advice.random", other=other)
                ),
                own,
            )
        return self.usual_advice()


def _by_unit(voice: Voice, result: Result, column: str, height: float) -> Chart:
    """Each unit's residuals in a strip of their own, ordered by their mean. No unit is named."""
    _, unit, sizes = np.unique(result.sample.dataset[column], return_inverse=True, return_counts=True)
    residuals = result.sample.residuals
    means = np.bincount(unit, residuals) / sizes
    largest = np.argsort(-sizes, kind="stable")[:_MOST_UNITS]
    place = np.full(len(sizes), np.nan)
    place[largest[np.argsort(means[largest])]] = np.arange(len(largest))
    shown = ~np.isnan(place[unit])
    x = replace(
        name_axis([""] * len(largest), voice.say("axis.units", name=voice.label(column)), downwards=False),
        ticks=(),
    )
    dots = cloud(place[unit][shown], residuals[shown], "muted")
    layers = (
        level_line(x),
        dots,
        Points(place[largest], means[largest], "alert", voice.say("legend.unit_mean"), True),
    )
    return Chart(x, residual_axis(voice, residuals[shown]), layers, height)


EXPLANATION = GroupedRowsExplanation
