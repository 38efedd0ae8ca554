"""The finding in words, with its proof and its advice."""

from reportgen.checks.common_periods.detect import CommonPeriods
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.spec.write import as_yaml


class CommonPeriodsExplanation(CautionExplanation[CommonPeriods]):
    def seen(self) -> str:
        return self._say("finding.common_periods.seen")

    def remedy(self) -> str:
        return self._say("remedy.common_periods")

    def caveat(self) -> str:
        return self._say("caveat.common_periods")

    def proof(self, height: float) -> Proof | None:
        return self.before_and_after()

    def advice(self) -> Advice:
        within = as_yaml([*self.voice.spec.model.within, self.evidence.time])
        return Advice(self._say("finding.common_periods.advice"), f"model: {{within: {within}}}")

    def _say(self, key: str) -> str:
        return self.say(key, time=self.voice.label(self.evidence.time).bare)


EXPLANATION = CommonPeriodsExplanation
