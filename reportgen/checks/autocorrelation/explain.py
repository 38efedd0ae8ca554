"""The finding in words, with its proof and its advice."""

from reportgen.checks.autocorrelation.detect import Autocorrelation
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.series import residuals_over_time
from reportgen.language.words import sentences
from reportgen.spec.write import as_yaml


class AutocorrelationExplanation(CautionExplanation[Autocorrelation]):
    def seen(self) -> str:
        evidence, covariance_type = self.evidence, self.result.model.covariance_type
        way = "file" if evidence.time is None else "positive" if evidence.lag_one > 0 else "negative"
        found = None if self.voice.spec.time else evidence.time
        # `auto` leaves it alone only where it does not bear on the ranges.
        is_allowed_for = covariance_type.includes("hac") or evidence.unit in covariance_type.clusters
        return sentences(
            self.say("finding.time.found", other=self.voice.label(found)) if found else None,
            self.say(
                f"finding.autocorrelation.seen.{way}",
                share=self.voice.words.percent(min(abs(evidence.lag_one), 0.99)),
            ),
            None
            if covariance_type.automatic and not is_allowed_for
            else self.ranges_sentence(is_allowed_for),
        )

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        return Proof(
            residuals_over_time(self.voice, self.result, self.evidence.time, height), self.say("caption.runs")
        )

    def advice(self) -> Advice:
        covariance_type = self.result.model.covariance_type
        if covariance_type.kind != "hac" and not covariance_type.automatic:
            return self.covariance_advice("standard_errors: auto")
        if self.evidence.time is None:
            return Advice(self.say("finding.autocorrelation.advice.file"))
        formula, amendment = self.voice.formula, self.finding.amendment
        if not (amendment and amendment.terms):
            return self.usual_advice()
        for term in amendment.terms:
            formula = formula.adding(*term)
        naming = f"time: {as_yaml(amendment.time)}\n" if amendment.time else ""
        lines = f"{naming}predictors: {as_yaml(formula.entries)}"
        return Advice(self.say("finding.autocorrelation.advice.lags"), lines)


EXPLANATION = AutocorrelationExplanation
