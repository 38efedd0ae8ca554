"""The finding in words, with its proof and its advice."""

from reportgen.checks.engine.consequence import MISLEADING
from reportgen.document.explanations.rows import RowsWarning

_WORTH_SAYING = 0.9  # a residual standard deviation that falls to this share, or less, is mentioned


class OutlierExplanation(RowsWarning):
    diagnostic_plots = ("residuals", "qq")

    def consequence(self) -> str | None:
        refit = self.finding.refit
        fits_closer = refit and refit.view.residual_sd < _WORTH_SAYING * refit.residual_sd_before
        return (
            self.closer_fit()
            if fits_closer and self.finding.consequence == "little"
            else super().consequence()
        )

    def caveat(self) -> str | None:
        if self.finding.consequence not in MISLEADING and not self.voice.plan.is_rollout:
            return None
        return self.say("caveat.outlier", few=self.voice.rows(self.evidence.count))


EXPLANATION = OutlierExplanation
