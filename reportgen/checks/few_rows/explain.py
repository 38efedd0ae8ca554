"""The finding in words, with its proof and its advice."""

from reportgen.checks.few_rows.detect import FewRows
from reportgen.document.explanations.finding import Advice, CautionExplanation


class FewRowsExplanation(CautionExplanation[FewRows]):
    def seen(self) -> str:
        return self.say("finding.few_rows.seen", used=self.voice.rows(self.result.model.n))

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = FewRowsExplanation
