"""The finding in words, with its proof and its advice."""

import numpy as np

from reportgen.checks.uneven_spread.detect import UnevenSpread
from reportgen.data.gaps import gap_mask
from reportgen.document.chart import Chart
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.axes import quantity_axis
from reportgen.document.pictures.layers import MOST_BARS
from reportgen.document.pictures.overview import bars_chart
from reportgen.document.pictures.residuals import fitted_axis, residual_chart
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result


class UnevenSpreadExplanation(CautionExplanation[UnevenSpread]):
    diagnostic_plots = ("spread",)

    def seen(self) -> str:
        evidence, model = self.evidence, self.result.model

        where = "groups" if evidence.along in model.categories else "high" if evidence.widens else "low"
        return sentences(
            self.say(
                f"finding.uneven_spread.seen.{where}{'' if evidence.along else '.estimate'}",
                x=self.voice.label(evidence.along or self.voice.plan.focus),
                ratio=self.voice.words.number(evidence.ratio, 2),
            ),
            self.ranges_sentence(model.covariance_type.is_robust),
        )

    def consequence(self) -> str | None:
        """A note has no advice of its own."""
        is_hint = self.evidence.log_helps and self.finding.severity == "note"
        return self.say("finding.log.advice") if is_hint else None

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        return Proof(_fan(self.voice, self.result, self.evidence.along, height), self.say("caption.fan"))

    def advice(self) -> Advice:
        if self.evidence.log_helps:
            return self.log_advice()
        if not self.result.model.covariance_type.is_robust:
            return self.covariance_advice("standard_errors: hc3")
        return self.usual_advice()


def _fan(voice: Voice, result: Result, along: str | None, height: float) -> Chart:
    if along is None:
        return residual_chart(voice, result, *fitted_axis(voice, result, 7), height)
    values, quantity = result.sample.dataset[along], voice.quantity(along)
    if not (levels := result.sample.categories.get(along)):
        is_filled = gap_mask(result.sample.dataset, [along])
        axis = quantity_axis(voice.words, quantity, [values[~is_filled]])
        return residual_chart(voice, result, np.where(is_filled, np.nan, values), axis, height)
    squares = np.bincount(values, result.sample.weighted_residuals**2)[levels.codes]
    spreads = np.sqrt(squares / np.bincount(values)[levels.codes] / result.sample.mean_weight).tolist()
    named = sorted(zip(levels.names, spreads, strict=True), key=lambda level: -level[1])
    named = named if len(named) <= MOST_BARS else named[: MOST_BARS // 2] + named[-MOST_BARS // 2 :]
    return bars_chart(voice, voice.say("head.miss"), named)


EXPLANATION = UnevenSpreadExplanation
