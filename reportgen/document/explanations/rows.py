"""What the findings about particular rows have in common."""

from typing import Protocol

from reportgen.document.explanations.finding import Advice, NoteExplanation, Proof, SeriousExplanation
from reportgen.document.pictures.refits import two_lines
from reportgen.document.pictures.residuals import fitted_axis, residual_chart
from reportgen.document.sentences.exclusions import exclusion_lines
from reportgen.document.sentences.row_names import row_names
from reportgen.language.words import sentences

_MOST_EXCLUSIONS = 15
_MOST_SLIPS = 0.02  # of the rows


class CountsRows(Protocol):
    @property
    def count(self) -> int: ...


class RowsNote(NoteExplanation[CountsRows]):
    def seen(self) -> str:
        return self.say(f"finding.{self.finding.code}.seen", self.evidence.count, names=self.names())

    def names(self) -> str:
        return row_names(self.voice, self.result, self.finding.rows, self.evidence.count)

    def remedy(self) -> str:
        return self.say("remedy.rows", self.evidence.count)


class RowsWarning(RowsNote, SeriousExplanation[CountsRows]):
    def headline(self) -> str:
        outcome = {"vanishes": "rests", "undefined": "rests", "reverses": "reverses", "appears": "hides"}
        count = self.evidence.count
        few = self.say("single_row") if count == 1 else self.say("few_rows", rows=self.voice.rows(count))
        return self.say(f"headline.rows.{outcome.get(self.finding.consequence, 'size')}", few=few)

    def next_step(self) -> str:
        if self._are_many:
            return self.say("next.rows.many")
        key = "next.rows.serious" if self.finding.severity == "serious" else "next.rows"
        return self.say(key, self.evidence.count)

    def proof(self, height: float) -> Proof:
        voice, result, finding, focus = self.voice, self.result, self.finding, self.voice.plan.focus
        if (
            focus in result.model.numbers
            and not (result.focus.is_two_valued or result.model.events)
            and (focus in finding.variables or not finding.variables)
        ):
            chart = two_lines(voice, result, finding, focus, self.remedy(), height)
            return Proof(chart, self.say("caption.with_and_without" if finding.refit else "caption.flagged"))
        fitted, axis = fitted_axis(voice, result, 7)
        return Proof(
            residual_chart(voice, result, fitted, axis, height, rows=finding.rows),
            self.say("caption.flagged"),
        )

    def advice(self) -> Advice:
        resistant = self.say("finding.rows.resistant") if self.quotable_refit else None
        if self._are_many:
            return Advice(sentences(resistant, self.say("next.rows.many")))
        lines = exclusion_lines(self.voice, self.result, self.finding.rows[:_MOST_EXCLUSIONS])
        if self.evidence.count > _MOST_EXCLUSIONS:
            lines += f"\n    # {self.say('advice.more_rows', self.evidence.count - _MOST_EXCLUSIONS)}"
        return Advice(sentences(resistant, self.say("finding.rows.advice")), lines)

    @property
    def _are_many(self) -> bool:
        """Too many to look up one by one, or to be slips."""
        return self.evidence.count > max(_MOST_EXCLUSIONS, _MOST_SLIPS * self.result.model.n)
