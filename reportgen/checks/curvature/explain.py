"""The finding in words, with its proof and its advice."""

from reportgen.checks.curvature.detect import Curvature
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.refits import two_lines


class CurvatureExplanation(SeriousExplanation[Curvature]):
    diagnostic_plots = ("residuals",)

    def seen(self) -> str:
        return self.say("finding.curvature.seen", x=self.voice.label(self.evidence.variable))

    def consequence(self) -> str | None:
        return self.closer_fit()

    def headline(self) -> str:
        return self.say("headline.curvature", x=self.voice.label(self.evidence.variable))

    def caveat(self) -> str | None:
        return self.say("caveat.curvature") if self.evidence.variable == self.voice.plan.focus else None

    def next_step(self) -> str:
        if self.evidence.variable == self.voice.plan.focus or self.finding.stake:
            return super().next_step()
        return self.say("next.curvature.aside", x=self.voice.label(self.evidence.variable))

    def proof(self, height: float) -> Proof:
        chart = two_lines(
            self.voice, self.result, self.finding, self.evidence.variable, self.remedy(), height
        )
        return Proof(chart, self.say("caption.line_and_curve"))

    def advice(self) -> Advice:
        return self.usual_advice(self.refitted_predictors())


EXPLANATION = CurvatureExplanation
