"""The finding in words, with its proof and its advice."""

from reportgen.checks.few_events.detect import EVENTS_A_COEFFICIENT, FewEvents
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof


class FewEventsExplanation(CautionExplanation[FewEvents]):
    doubts_accuracy = True

    def seen(self) -> str:
        evidence = self.evidence
        key = "finding.few_events.seen.absences" if evidence.are_absences else "finding.few_events.seen"
        needed = self.voice.words.integer(round(EVENTS_A_COEFFICIENT * evidence.coefficients))
        return self.say(key, evidence.events, needed=needed)

    def caveat(self) -> str:
        return self.say("caveat.few_events")

    def proof(self, height: float) -> Proof | None:
        return self.before_and_after()

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = FewEventsExplanation
