"""The finding in words."""

from reportgen.checks.extrapolation.detect import Extrapolation
from reportgen.document.explanations.finding import NoteExplanation


class ExtrapolationExplanation(NoteExplanation[Extrapolation]):
    def seen(self) -> str:
        return self.say("finding.extrapolation.seen", self.evidence.count)


EXPLANATION = ExtrapolationExplanation
