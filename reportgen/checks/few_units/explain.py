"""The finding in words, with its advice."""

from reportgen.checks.few_units.detect import FewUnits
from reportgen.document.explanations.finding import Advice, CautionExplanation
from reportgen.language.words import sentences


class FewUnitsExplanation(CautionExplanation[FewUnits]):
    def seen(self) -> str:
        evidence, label = self.evidence, self.voice.label
        return sentences(
            self.say(
                "finding.few_units.seen",
                evidence.carriers,
                x=label(evidence.variable),
                other=label(evidence.column),
            ),
            self.say(f"finding.few_units.range.{evidence.source}"),
        )

    def caveat(self) -> str:
        evidence = self.evidence
        return self.say("caveat.few_units", evidence.carriers, other=self.voice.label(evidence.column))

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = FewUnitsExplanation
