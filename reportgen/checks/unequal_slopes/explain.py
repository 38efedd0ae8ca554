"""The finding in words, with its proof and its advice."""

from reportgen.checks.unequal_slopes.detect import UnequalSlopes
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.layers import response_chart
from reportgen.document.pictures.relation import lines_by_level


class UnequalSlopesExplanation(SeriousExplanation[UnequalSlopes]):
    @property
    def _labels(self) -> dict[str, str]:
        return {
            "x": self.voice.label(self.evidence.variable),
            "other": self.voice.label(self.evidence.category),
        }

    def seen(self) -> str:
        return self.say("finding.unequal_slopes.seen", None, **self._labels)

    def consequence(self) -> str | None:
        is_aside = self.voice.plan.focus not in self.finding.variables
        return super().consequence() if is_aside else self.closer_fit()

    def next_step(self) -> str:
        return self.say("next.unequal_slopes", None, **self._labels)

    def headline(self) -> str:
        return self.say("headline.unequal_slopes", None, **self._labels)

    def caveat(self) -> str | None:
        others = [name for name in self.finding.variables if name != self.voice.plan.focus]
        return (
            self.say("caveat.unequal_slopes", other=self.voice.label(others[0])) if len(others) == 1 else None
        )

    def proof(self, height: float) -> Proof | None:
        if self.finding.refit is None:
            return None
        name, category, sample = self.evidence.variable, self.evidence.category, self.result.sample
        x, y = sample.dataset[name], sample.adjusted_response([name, category])
        layers = lines_by_level(self.finding.refit.view, name, category, sample.dataset[category], x, y)
        return Proof(response_chart(self.voice, name, layers, height), self.say("caption.own_slopes"))

    def advice(self) -> Advice:
        return self.usual_advice(self.refitted_predictors())


EXPLANATION = UnequalSlopesExplanation
