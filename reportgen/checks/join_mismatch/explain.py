"""The finding in words, with its advice."""

from collections.abc import Iterator

from reportgen.checks.join_mismatch.detect import JoinMismatch
from reportgen.data.provenance import JoinAccount
from reportgen.document.appendix.derivation import sides
from reportgen.document.explanations.finding import Advice, CautionExplanation
from reportgen.language.words import sentences


class JoinMismatchExplanation(CautionExplanation[JoinMismatch]):
    def seen(self) -> str:
        return sentences(*(sentence for join in self.evidence.joins for sentence in self._faults(join)))

    def _faults(self, join: JoinAccount) -> Iterator[str]:
        words, names = self.voice.words, sides(self.voice, join)
        for fault, count in (("repeated", join.repeated.count), ("lost", join.lost)):
            if count and self.result.table.group is not None:
                yield self.say(f"finding.join_mismatch.{fault}.some", **names)
            elif count:
                yield self.say(f"finding.join_mismatch.{fault}", count, all=words.integer(join.rows), **names)

    def caveat(self) -> str | None:
        return self.say("caveat.join_mismatch") if self._repeats else None

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        loses = any(join.lost for join in self.evidence.joins)
        faults = (fault for fault, holds in (("repeated", self._repeats), ("lost", loses)) if holds)
        return Advice(sentences(*(self.say(f"finding.join_mismatch.advice.{fault}") for fault in faults)))

    @property
    def _repeats(self) -> bool:
        return any(join.repeated.count for join in self.evidence.joins)


EXPLANATION = JoinMismatchExplanation
