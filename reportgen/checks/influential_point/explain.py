"""The finding in words, with its proof and its advice."""

from reportgen.document.explanations.rows import RowsWarning


class InfluentialPointExplanation(RowsWarning):
    diagnostic_plots = ("influence",)

    def seen(self) -> str:
        variables = self.finding.variables
        if not variables or self.voice.plan.focus in variables:
            return super().seen()
        others = self.voice.labels(variables)
        return self.say(
            "finding.influential_point.seen.other", self.evidence.count, names=self.names(), others=others
        )

    def caveat(self) -> str | None:
        if self.voice.plan.focus not in self.finding.variables:
            return None
        return self.say("caveat.influential_point", few=self.voice.rows(self.evidence.count))


EXPLANATION = InfluentialPointExplanation
