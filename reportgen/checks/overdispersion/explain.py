"""The finding in words, with its proof and its advice."""

from reportgen.checks.overdispersion.detect import Overdispersion
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.language.words import sentences


class OverdispersionExplanation(SeriousExplanation[Overdispersion]):
    def seen(self) -> str:
        times = self.voice.words.number(self.evidence.ratio**0.5, 2)
        seen = self.say("finding.overdispersion.seen", times=times)
        return sentences(seen, self.ranges_sentence(self.finding.refit is None))

    def consequence(self) -> str | None:
        refit, amounts = self.finding.refit, self.voice.amounts
        allowing = refit.after if refit else self.result.focus.overall.estimate
        if self.result.model.is_impossible(allowing):
            return None
        return self.say(
            "finding.overdispersion.both",
            per=self.compared(),
            allowing=amounts.signed_range(allowing),
            ignoring=amounts.signed_range(self.evidence.textbook),
        )

    def headline(self) -> str:
        return self.say("headline.overdispersion")

    def caveat(self) -> str:
        return self.say("caveat.overdispersion")

    def proof(self, height: float) -> Proof | None:
        return self.before_and_after()

    def advice(self) -> Advice:
        return self.covariance_advice("standard_errors: auto")


EXPLANATION = OverdispersionExplanation
