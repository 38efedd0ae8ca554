"""The finding in words, with its proof and its advice."""

from reportgen.checks.engine.rows.claims import ClaimKind
from reportgen.checks.influential_point.detect import InfluentialPoint
from reportgen.document.explanations.rows import RowsWarning


class InfluentialPointExplanation(RowsWarning):
    diagnostic_plots = ("influence",)

    @property
    def _moves(self) -> ClaimKind:
        assert isinstance(self.evidence, InfluentialPoint)
        return self.evidence.moves

    def seen(self) -> str:
        variables, count = self.finding.variables, self.evidence.count
        if self._moves != "size":
            shaped = self.voice.label(variables[0])
            return self.say(
                f"finding.influential_point.seen.{self._moves}", count, names=self.names(), other=shaped
            )
        if not variables or self.voice.plan.focus in variables:
            return super().seen()
        others = self.voice.labels(variables)
        return self.say("finding.influential_point.seen.other", count, names=self.names(), others=others)

    def caveat(self) -> str | None:
        if self.voice.plan.focus not in self.finding.variables:
            return None
        key = "caveat.influential_point" + ("" if self._moves == "size" else f".{self._moves}")
        count = self.evidence.count
        return self.say(key, few=self.say("single_row") if count == 1 else self.voice.rows(count))


EXPLANATION = InfluentialPointExplanation
