"""The finding in words."""

from reportgen.checks.intercept_outside_data.detect import InterceptOutsideData
from reportgen.document.explanations.finding import NoteExplanation


class InterceptOutsideDataExplanation(NoteExplanation[InterceptOutsideData]):
    is_about_equation = True  # nearly every model has it

    def seen(self) -> str:
        return self.say("finding.intercept_outside_data.seen")


EXPLANATION = InterceptOutsideDataExplanation
