"""The finding in words, with its advice."""

from reportgen.checks.weak_prediction.detect import WeakPrediction
from reportgen.document.explanations.finding import Advice, CautionExplanation


class WeakPredictionExplanation(CautionExplanation[WeakPrediction]):
    doubts_accuracy = True

    def seen(self) -> str:
        accuracy = self.evidence.accuracy
        guess, share = self.say(f"validation.guess.{accuracy.guess}"), accuracy.judged.explained
        key = "finding.weak_prediction.seen" + ".none" * (share <= 0)
        return self.say(key, guess=guess, share=self.voice.words.percent(share))

    def caveat(self) -> str:
        return self.say("caveat.weak_prediction")

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        return Advice(self.next_step())

    def next_step(self) -> str:
        accuracy = self.evidence.accuracy
        return self.say(
            f"next.weak_prediction.{'average' if accuracy.scheme.lagged_response else accuracy.guess}"
        )


EXPLANATION = WeakPredictionExplanation
