"""The finding in words, with its advice. Page one's picture is its proof."""

from reportgen.checks.unparallel_trends.detect import UnparallelTrends
from reportgen.document.explanations.finding import Advice, SeriousExplanation
from reportgen.document.sentences.rollout import rollout_words, span_phrase
from reportgen.language.words import sentences


class UnparallelTrendsExplanation(SeriousExplanation[UnparallelTrends]):
    is_rival = True

    def seen(self) -> str:
        drift, gap, amounts = self.evidence.drift, self.evidence.gap, self.voice.amounts
        if drift is None:
            assert gap
            return self._say(
                "finding.unparallel_trends.seen.gap",
                when=span_phrase(self.voice, gap),
                size=amounts.signed(gap.estimate),
                range=amounts.signed_range(gap.estimate),
            )
        way, net = "up" if drift.slope.value > 0 else "down", drift.net_effect
        return sentences(
            self._say(f"finding.unparallel_trends.seen.{'early' if drift.is_by_start else 'treated'}.{way}"),
            self.say(
                "finding.unparallel_trends.net" if net.is_clear else "finding.unparallel_trends.net.unclear",
                before=amounts.signed(self.result.focus.overall.estimate),
                after=amounts.signed(net),
                range=amounts.signed_range(net),
            ),
        )

    def headline(self) -> str:
        return self._say("headline.unparallel_trends")

    def caveat(self) -> str | None:
        return None if self.finding.severity == "serious" else self._say("caveat.unparallel_trends")

    def proof(self, height: float) -> None:
        return None

    def next_step(self) -> str:
        return self._say("next.unparallel_trends")

    def advice(self) -> Advice:
        response = self.voice.formula.response
        can_log = not self.voice.scale.is_ratio and self.result.model.numbers[response.variable].low > 0
        in_logs = self._say("finding.unparallel_trends.advice.log") if can_log else None
        lines = self.log_advice().spec_lines if can_log else None
        return Advice(sentences(self._say("finding.unparallel_trends.advice"), in_logs), lines)

    def _say(self, key: str, **values: str) -> str:
        return self.say(key, None, **rollout_words(self.voice), **values)


EXPLANATION = UnparallelTrendsExplanation
