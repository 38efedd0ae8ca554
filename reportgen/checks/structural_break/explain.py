"""The finding in words, with its proof and its advice."""

from reportgen.checks.structural_break.detect import StructuralBreak
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.series import residuals_over_time
from reportgen.document.sentences.exclusions import typed_value
from reportgen.spec.write import as_yaml


class StructuralBreakExplanation(SeriousExplanation[StructuralBreak]):
    @property
    def _when(self) -> str:
        time = self.voice.quantity(self.evidence.time)
        return time.named(time.value(self.evidence.at))

    def seen(self) -> str:
        evidence = self.evidence
        way = "slope" if evidence.change == "slope" else "above" if evidence.shift > 0 else "below"
        size = self.voice.amounts.rough(abs(evidence.shift))
        return self.say(f"finding.structural_break.seen.{way}", when=self._when, size=size)

    def headline(self) -> str:
        return self.say("headline.structural_break", when=self._when)

    def caveat(self) -> str | None:
        is_unmoved = self.finding.refit and self.finding.consequence == "little"
        if is_unmoved and self.voice.plan.focus != self.evidence.time:
            return None
        return self.say("caveat.structural_break", when=self._when)

    def proof(self, height: float) -> Proof:
        chart = residuals_over_time(self.voice, self.result, self.evidence.time, height, self.evidence.at)
        return Proof(chart, self.say("caption.break"))

    def advice(self) -> Advice:
        start = typed_value(self.voice, self.evidence.time, self.evidence.at)
        return self.usual_advice(f"rows:\n  keep: {{{as_yaml(self.evidence.time)}: {{from: {start}}}}}")


EXPLANATION = StructuralBreakExplanation
