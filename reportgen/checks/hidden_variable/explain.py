"""The finding in words, with its proof and its advice."""

import numpy as np

from reportgen.checks.engine.finding import Refit
from reportgen.checks.hidden_variable.detect import HiddenVariable
from reportgen.document.chart import Chart
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.layers import MOST_SERIES, Curve, even_steps, response_chart
from reportgen.document.pictures.refits import two_estimates
from reportgen.document.pictures.relation import series_layers
from reportgen.language.voice import Voice
from reportgen.results.result import Result


class HiddenVariableExplanation(SeriousExplanation[HiddenVariable]):
    is_rival = True

    @property
    def _other(self) -> str:
        return self.voice.label(self.evidence.column)

    def seen(self) -> str:
        return self.say("finding.hidden_variable.seen", other=self._other)

    def remedy(self) -> str:
        return self.say("remedy.hidden_variable", other=self._other)

    def headline(self) -> str:
        if self.finding.consequence == "vanishes":
            return self.say("headline.explained_away", other=self._other)
        return self.say("headline.hidden_variable", clause=self._once_allowed_for())

    def caveat(self) -> str:
        return self.say("caveat.hidden_variable", clause=self._once_allowed_for())

    def proof(self, height: float) -> Proof:
        refit = self.finding.refit
        assert refit is not None
        if self.voice.plan.focus not in self.result.model.numbers:
            return Proof(two_estimates(self.voice, refit, self.remedy()), self.say("caption.differences"))
        return Proof(
            _within_strata(self.voice, self.result, refit, self.evidence, height), self.say("caption.strata")
        )

    def advice(self) -> Advice:
        return self.usual_advice(self.refitted_predictors())

    def _once_allowed_for(self) -> str:
        return self.say(f"allowing.{self.finding.consequence}", other=self._other)


def _within_strata(
    voice: Voice, result: Result, refit: Refit, evidence: HiddenVariable, height: float
) -> Chart:
    fit, name, column = refit.view, voice.plan.focus, evidence.column
    x, y, values = fit.dataset[name], fit.adjusted_response([name, column]), fit.dataset[column]
    strata, sizes = np.unique(evidence.strata, return_counts=True)
    kept = np.sort(strata[np.argsort(-sizes, kind="stable")[:MOST_SERIES]]).tolist()
    is_category, quantity = column in fit.categories, voice.quantity(column)
    is_named = column in voice.plan.mentioned
    groups = []
    for i, stratum in enumerate(kept):
        mask = evidence.strata == stratum
        if is_named:
            part = (
                quantity.value(stratum)
                if is_category
                else quantity.span(values[mask].min(), values[mask].max())
            )
        elif is_category:
            part = voice.say("stratum.group", number=str(i + 1))
        else:
            part = voice.say(
                f"stratum.{'lowest' if i == 0 else 'highest' if stratum == kept[-1] else 'band'}",
                number=str(i + 1),
            )
        given = {column: float(stratum if is_category else np.median(values[mask]))}
        groups.append((f"{quantity.label}: {part}", mask, given))
    pooled = Curve(result.sample, name, even_steps(x), {})
    layers = series_layers(refit.view, name, x, y, groups)
    return response_chart(
        voice, name, [*layers, pooled.line("ink", voice.say("legend.pooled"), dashed=True)], height
    )


EXPLANATION = HiddenVariableExplanation
