"""The finding in words, with its proof and its advice."""

import numpy as np

from reportgen.checks.engine.stakes import NoStake
from reportgen.checks.hidden_variable.detect import HiddenVariable
from reportgen.document.chart import Chart
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.layers import MOST_SERIES, Curve, even_steps, response_chart
from reportgen.document.pictures.relation import series_layers
from reportgen.document.sentences.effects import is_linked
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.write import as_yaml


class HiddenVariableExplanation(SeriousExplanation[HiddenVariable]):
    is_rival = True

    @property
    def takes_page_one(self) -> bool:
        return self.evidence.kinship is None and not (self.result.answer and self.result.answer.interaction)

    @property
    def _other(self) -> str:
        return self.voice.label(self.evidence.column)

    def seen(self) -> str:
        return self.say("finding.hidden_variable.seen", other=self._other)

    def text(self) -> str:
        is_moot = self.finding.explained_by or isinstance(self.finding.stake, NoStake)
        is_sibling = self.evidence.kinship and not is_moot
        doubt = self.say("finding.hidden_variable.sibling", other=self._other) if is_sibling else None
        return sentences(super().text(), doubt)

    def remedy(self) -> str:
        refit = self.finding.refit
        has_gaps = refit is not None and refit.view.n < self.result.model.n
        return self.say("remedy.hidden_variable" + ".where_known" * has_gaps, other=self._other)

    def next_step(self) -> str:
        return self.say("next.hidden_variable", other=self._other)

    def headline(self) -> str:
        if self.finding.consequence == "vanishes":
            return self.say("headline.explained_away", other=self._other)
        return self.say("headline.hidden_variable", clause=self._once_allowed_for())

    def caveat(self) -> str | None:
        # The rows that have the column may show a link that the headline does not claim.
        is_moot = self.finding.consequence != "appears" and not is_linked(self.result, self.result.focus)
        if self.evidence.kinship or is_moot:
            return None
        return self.say("caveat.hidden_variable", clause=self._once_allowed_for())

    def proof(self, height: float) -> Proof | None:
        if self.voice.plan.focus not in self.result.model.numbers or self.result.focus.is_two_valued:
            return self.before_and_after()
        return Proof(
            _within_strata(self.voice, self.result, self.evidence, height), self.say("caption.strata")
        )

    def advice(self) -> Advice:
        lines, column = self.refitted_predictors(), self.evidence.column
        is_recoded = column in self.evidence.drawn.categories and (
            self.result.table.dataset.columns[column].kind != "category"
        )
        if is_recoded:
            lines = f"{lines}\nvariables: {{{as_yaml(column)}: {{type: category}}}}"
        key = "finding.hidden_variable.advice" + ".declared" * self.evidence.declared
        return Advice(self.say(key, other=self._other), lines)

    def _once_allowed_for(self) -> str:
        return self.say(f"allowing.{self.finding.consequence}", other=self._other)


def _within_strata(voice: Voice, result: Result, evidence: HiddenVariable, height: float) -> Chart:
    fit, name, column = evidence.drawn, voice.plan.focus, evidence.column
    x, y, values = fit.dataset[name], fit.adjusted_response([name, column]), fit.dataset[column]
    strata, sizes = np.unique(evidence.strata, return_counts=True)
    kept = np.sort(strata[np.argsort(-sizes, kind="stable")[:MOST_SERIES]]).tolist()
    is_category, quantity = column in fit.categories, voice.quantity(column)
    is_named = column in voice.plan.mentioned
    groups = []
    for i, stratum in enumerate(kept):
        mask = evidence.strata == stratum
        if is_named:
            is_coded = result.table.dataset.columns[column].kind != "category"
            part = (
                (fit.dataset.columns[column].levels[stratum] if is_coded else quantity.value(stratum))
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
    layers = series_layers(fit, name, x, y, groups)
    return response_chart(
        voice, name, [*layers, pooled.line("ink", voice.say("legend.pooled"), dashed=True)], height
    )


EXPLANATION = HiddenVariableExplanation
