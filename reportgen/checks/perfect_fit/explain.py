"""The finding in words, with its proof and its advice."""

from reportgen.checks.perfect_fit.detect import PerfectFit
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.residuals import observed_against_fitted


class PerfectFitExplanation(CautionExplanation[PerfectFit]):
    doubts_accuracy = True

    def seen(self) -> str:
        return self.say("finding.perfect_fit.seen")

    def caveat(self) -> str:
        return self.say("caveat.perfect_fit")

    def proof(self, height: float) -> Proof:
        return Proof(observed_against_fitted(self.voice, self.result, height), self.say("caption.observed"))

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = PerfectFitExplanation
