"""The finding in words, with its proof and its advice."""

from reportgen.checks.autocorrelation.detect import Autocorrelation
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.series import residuals_over_time
from reportgen.language.words import sentences


class AutocorrelationExplanation(CautionExplanation[Autocorrelation]):
    def seen(self) -> str:
        lag_one = self.evidence.lag_one
        way, share = (
            "positive" if lag_one > 0 else "negative",
            self.voice.words.percent(min(abs(lag_one), 0.99)),
        )
        return sentences(
            self.say(f"finding.autocorrelation.seen.{way}", share=share),
            self.ranges_sentence(self.result.model.covariance_type.kind == "hac"),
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
        return self.usual_advice()


EXPLANATION = AutocorrelationExplanation
