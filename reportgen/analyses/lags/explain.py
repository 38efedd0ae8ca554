"""The totals over lags, as lines of page one, a table and JSON."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.analyses.lags.compute import LagTotal
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.inference.estimates import Estimate
from reportgen.language.periods import periods
from reportgen.language.words import capitalised, sentences
from reportgen.results.figures import Json, estimate_json
from reportgen.spec.time_terms import Shift, Spacing

_MOST_ON_PAGE_ONE = 2


class LagsPresentation(Presentation[tuple[LagTotal, ...]]):
    json_key, section = "lags", "predictors"

    def lines(self) -> Iterator[Paragraph]:
        if self.result.is_unreliable:
            return
        ranked = sorted(self.figures, key=lambda one: self.voice.plan.focus not in one.lags.values())
        for one in ranked[:_MOST_ON_PAGE_ONE]:
            if one.is_endless:
                yield Paragraph(self.say("lags.endless"))
                return
            estimate, amounts = one.long_run or one.total, self.voice.amounts
            yield Paragraph(
                self.say(
                    f"lags.{'long_run' if one.long_run else 'total'}",
                    when=self._when(one, max(one.lags)),
                    per=self._per(one),
                    size=amounts.signed(estimate),
                    range=self.say(
                        "lags.clear" if estimate.is_clear else "lags.unclear",
                        range=amounts.signed_range(estimate),
                    ),
                )
            )

    def blocks(self) -> Iterator[Block]:
        def row(when: str, estimate: Estimate) -> tuple[str, ...]:
            return (
                capitalised(when),
                self.voice.amounts.signed(estimate),
                self.voice.amounts.signed_range(estimate),
            )

        for one in self.figures:
            rows = [row(self._when(one, lag), step) for lag, step in zip(one.lags, one.steps, strict=True)]
            rows += [row(self.say("lags.in_all"), one.total)] * (len(one.lags) > 1 and not one.is_endless)
            rows += [row(self.say("lags.in_the_end"), one.long_run)] if one.long_run else []
            head = tuple(self.say(key) for key in ("lags.when", "head.difference", "head.range"))
            note = sentences(
                self.say("lags.endless" if one.is_endless else "lags.note"),
                self.say("lags.note.long_run") if one.long_run else None,
            )
            yield Grid(self.say("table.lags", per=self._per(one)), head, tuple(rows), note=note)

    def json(self) -> Json:
        return {
            "totals": [
                {
                    "terms": list(one.lags.values()),
                    "from": one.contrast.start,
                    "to": one.contrast.end,
                    "total": estimate_json(one.total),
                    "long_run": one.long_run and estimate_json(one.long_run),
                }
                for one in self.figures
            ]
        }

    def answer(self) -> None:
        return None

    def _per(self, one: LagTotal) -> str:
        """In the words of the series itself, whichever of its lags comes first."""
        effect, columns = self.result.effects[one.contrast.variable], self.voice.vocabulary.columns
        term = columns[effect.variable].derived
        if isinstance(term, Shift) and not term.span and effect.shape != "category":
            effect = replace(effect, variable=term.source)
        return step_phrase(self.voice, effect, one.contrast)

    def _when(self, one: LagTotal, lag: int) -> str:
        spacing: Spacing = self.voice.vocabulary.columns[one.lags[lag]].spacing
        return (
            self.say("lags.later", lag=periods(self.voice.words, spacing, lag))
            if lag
            else self.say("lags.now")
        )


PRESENTATION = LagsPresentation
