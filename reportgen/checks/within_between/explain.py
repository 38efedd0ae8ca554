"""The finding in words, with its proof and its advice."""

from reportgen.checks.within_between.detect import WithinBetween
from reportgen.document.explanations.finding import Advice, CautionExplanation
from reportgen.spec.write import as_yaml


class WithinBetweenExplanation(CautionExplanation[WithinBetween]):
    def seen(self) -> str:
        refit, amounts = self.finding.refit, self.voice.amounts
        assert refit is not None
        return self.say(
            "finding.within_between.seen",
            per=self.compared(),
            within=amounts.signed(refit.after),
            between=amounts.signed(self.evidence.between),
        )

    def consequence(self) -> str:
        return self.say(
            "finding.within_between." + ("close" if self.finding.consequence == "little" else "blend")
        )

    def caveat(self) -> str:
        return self.say("caveat.within_between")

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        return self.usual_advice(f"model: {{within: [{as_yaml(self.evidence.column)}]}}")


EXPLANATION = WithinBetweenExplanation
