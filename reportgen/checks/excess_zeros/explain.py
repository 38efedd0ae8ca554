"""The finding in words, with its proof and its advice."""

from reportgen.checks.excess_zeros.detect import ExcessZeros
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.overview import bars_chart


class ExcessZerosExplanation(CautionExplanation[ExcessZeros]):
    diagnostic_plots = ("qq",)

    def seen(self) -> str:
        percent, evidence = self.voice.words.percent, self.evidence
        return self.say(
            "finding.excess_zeros.seen",
            observed=percent(evidence.observed),
            expected=percent(evidence.expected),
        )

    def consequence(self) -> str | None:
        refit, amounts = self.quotable_refit, self.voice.amounts
        if refit is None:
            return None
        return self.say(
            "finding.excess_zeros.both",
            per=self.compared(),
            after=amounts.signed(refit.after),
            range=amounts.signed_range(refit.after),
        )

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        shares = {"observed": self.evidence.observed, "expected": self.evidence.expected}
        named = [(self.say(f"zeros.{key}"), 100 * share) for key, share in shares.items()]
        return Proof(bars_chart(self.voice, self.say("axis.zeros"), named), self.say("caption.zeros"))

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = ExcessZerosExplanation
