"""The finding in words, with its proof and its advice."""

from reportgen.checks.non_normal_errors.detect import NonNormalErrors
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.residuals import qq_chart


class NonNormalErrorsExplanation(CautionExplanation[NonNormalErrors]):
    diagnostic_plots = ("qq",)

    def seen(self) -> str:
        kind = "allowed" if self.evidence.is_allowed_for else "seen"
        return self.say(f"finding.non_normal_errors.{kind}.{self.evidence.shape}")

    def consequence(self) -> str | None:
        """A note has no advice of its own."""
        is_hint = self.evidence.log_helps and self.finding.severity == "note"
        return self.say("finding.non_normal_errors.log") if is_hint else None

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        return Proof(qq_chart(self.voice, self.result, height), self.say("caption.qq"))

    def advice(self) -> Advice:
        return self.log_advice() if self.evidence.log_helps else self.usual_advice()


EXPLANATION = NonNormalErrorsExplanation
