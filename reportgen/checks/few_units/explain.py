"""The finding in words, with its advice."""

from reportgen.checks.few_units.detect import FewUnits
from reportgen.document.explanations.finding import Advice, CautionExplanation
from reportgen.document.sentences.rollout import rollout_words
from reportgen.language.words import sentences


class FewUnitsExplanation(CautionExplanation[FewUnits]):
    def seen(self) -> str:
        source = self.evidence.source
        return sentences(
            self._of_carriers("finding.few_units.seen"), self.say(f"finding.few_units.range.{source}")
        )

    def caveat(self) -> str:
        return self._of_carriers("caveat.few_units")

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        return self.usual_advice()

    def _of_carriers(self, key: str) -> str:
        evidence, label = self.evidence, self.voice.label
        if evidence.side:
            return self.say(f"{key}.{evidence.side}", evidence.carriers, **rollout_words(self.voice))
        return self.say(key, evidence.carriers, x=label(evidence.variable), other=label(evidence.column))


EXPLANATION = FewUnitsExplanation
