"""The finding in words, with its proof and its advice."""

from reportgen.checks.poor_calibration.detect import PoorCalibration
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.calibration import calibration_chart


class PoorCalibrationExplanation(CautionExplanation[PoorCalibration]):
    def seen(self) -> str:
        return self.say("finding.poor_calibration.seen", gap=self.voice.amounts.rough(self.evidence.gap))

    def remedy(self) -> str:
        added = self.evidence.added
        return self.say("remedy.poor_calibration", len(added), names=self.voice.labels(added))

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        return Proof(calibration_chart(self.voice, self.result, height), self.say("caption.calibration"))

    def advice(self) -> Advice:
        return self.usual_advice(self.refitted_predictors())


EXPLANATION = PoorCalibrationExplanation
