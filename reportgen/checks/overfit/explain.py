"""The finding in words, with its proof and its advice."""

from reportgen.checks.overfit.detect import Overfit
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.overview import bars_chart
from reportgen.document.sentences.stakes import error_text, is_told_as_share
from reportgen.language.words import sentences


class OverfitExplanation(SeriousExplanation[Overfit]):
    def seen(self) -> str:
        voice, accuracy, coverage = self.voice, self.evidence.accuracy, self.evidence.short_coverage
        errors, is_in_logs = accuracy.judged, accuracy.in_logs is not None
        worse = self.say(
            f"finding.overfit.seen.{'share' if is_told_as_share(voice) else 'error'}",
            fitted=error_text(voice, errors.fitted, errors.baseline, is_in_logs),
            held_out=error_text(voice, errors.held_out, errors.baseline, is_in_logs),
            unseen=self.say(f"unseen.{accuracy.scheme.method}", other=self._unit),
        )
        ranges = coverage is not None and self.say(
            "finding.overfit.ranges", share=voice.words.percent(coverage)
        )
        return sentences(worse if self.evidence.is_worse else None, ranges or None)

    def consequence(self) -> str:
        method = self.evidence.accuracy.scheme.method
        return self.say(f"finding.overfit.why.{method}", other=self._unit)

    def headline(self) -> str:
        return self.say("headline.overfit")

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof | None:
        errors = self.evidence.accuracy.judged
        if not (self.evidence.is_worse and errors.baseline):
            return None
        sizes = {"fitted": errors.fitted, "held_out": errors.held_out, "baseline": errors.baseline}
        bars = [(self.say(f"overfit.{name}"), 100 * size / errors.baseline) for name, size in sizes.items()]
        return Proof(bars_chart(self.voice, self.say("axis.overfit"), bars), self.say("caption.overfit"))

    def advice(self) -> Advice:
        return Advice(self.next_step())

    def next_step(self) -> str:
        is_future = self.evidence.accuracy.scheme.method == "future"
        return self.say("next.overfit.future" if is_future else "next.overfit")

    @property
    def _unit(self) -> str:
        unit = self.evidence.accuracy.scheme.unit
        return self.voice.label(unit) if unit else ""


EXPLANATION = OverfitExplanation
