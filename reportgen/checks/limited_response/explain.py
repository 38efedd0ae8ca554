"""The finding in words, with its proof and its advice."""

from reportgen.checks.limited_response.detect import LimitedResponse
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.residuals import observed_against_fitted


class LimitedResponseExplanation(CautionExplanation[LimitedResponse]):
    def seen(self) -> str:
        evidence, voice = self.evidence, self.voice
        if evidence.two_valued or evidence.limit is None:
            return self.say("finding.limited_response.seen")
        is_floor = evidence.limit < self.result.model.numbers[voice.formula.response.variable].mean
        return self.say(
            f"finding.limited_response.seen.{'below' if is_floor else 'above'}",
            limit=voice.response.value(evidence.limit),
            share=voice.words.percent(evidence.share_impossible),
        )

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        return Proof(observed_against_fitted(self.voice, self.result, height), self.say("caption.observed"))

    def advice(self) -> Advice:
        if self.finding.amendment is None:
            return self.usual_advice()
        family = self.finding.amendment.family
        return Advice(self.say(f"finding.limited_response.advice.{family}"), f"model: {{family: {family}}}")


EXPLANATION = LimitedResponseExplanation
