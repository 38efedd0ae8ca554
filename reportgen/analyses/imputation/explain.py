"""What was filled in, and what the complete rows say: a line of page one, a section, and JSON."""

from collections.abc import Iterator

from reportgen.analyses.imputation.compute import CompleteRows, Imputation
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.language.words import capitalised, sentences
from reportgen.results.figures import Json, estimate_json

_MOST_NAMED = 3
_MOST_COMPARED = 12


class ImputationPresentation(Presentation[Imputation]):
    json_key, section = "imputation", "gaps"

    def lines(self) -> Iterator[Paragraph]:
        table, voice = self.result.table, self.voice
        names, cells = list(table.filled), sum(table.filled.values())
        filled = self.say(
            "gaps.filled.many" if names[_MOST_NAMED:] else "gaps.filled" if names[1:] else "gaps.filled.one",
            cells,
            names=voice.labels(names),
            columns=voice.words.integer(len(names)),
            used=voice.rows(table.rows_filled),
        )
        yield Paragraph(sentences(filled, self._beside()), self.say("gaps.lead"))

    def blocks(self) -> Iterator[Block]:
        voice, say, table = self.voice, self.say, self.result.table
        yield Paragraph(sentences(say("gaps.how", self.figures.tables), say("gaps.assumes")))
        if not self.result.is_unreliable:
            yield self._comparison()
        has_units = voice.formula.units or voice.spec.study.unit or voice.spec.model.cluster
        method = sentences(
            say("gaps.method"),
            say("gaps.method.units") if has_units else None,
            say("gaps.shown.missing") if table.rows_missing else None,
            say("gaps.shown"),
        )
        yield Paragraph(method, small=True)

    def json(self) -> Json:
        table, complete = self.result.table, self.figures.complete
        return {
            "tables": self.figures.tables,
            "rows_filled": table.rows_filled,
            "rows_complete": self._complete_count,
            "variables": [
                {"variable": name, "filled": table.filled.get(name, 0), "share_of_variance": share}
                for name, share in self.figures.doubt.items()
            ],
            "complete_rows": complete and self._complete_json(complete),
        }

    def answer(self) -> None:
        return None

    @property
    def _complete_count(self) -> int:
        return self.result.model.n - self.result.table.rows_filled

    def _beside(self) -> str | None:
        voice, result, complete = self.voice, self.result, self.figures.complete
        count, focus = self._complete_count, result.focus
        if complete is None:
            return self.say("gaps.complete.few" if count else "gaps.complete.none", count)
        if complete.largest:
            return self.say("gaps.complete.first", count, name=voice.label(complete.largest))
        if result.leader or result.is_unreliable or complete.headline is None:
            return None
        quoted = focus.swing or focus.overall
        # A headline about a curve or an interaction has not given this figure, so both are told.
        is_quoted = result.answer and not result.answer.interaction and focus.shape != "curve"
        return self.say(
            "gaps.complete" if is_quoted else "gaps.complete.both",
            count,
            per=step_phrase(voice, focus, quoted.contrast),
            size=voice.amounts.signed(complete.headline),
            range=voice.amounts.signed_range(complete.headline),
            pooled=voice.amounts.signed(quoted.estimate),
        )

    def _comparison(self) -> Grid:
        voice, say, result, complete = self.voice, self.say, self.result, self.figures.complete
        filled, words = result.table.filled, voice.words
        names = [
            n for n in dict.fromkeys([voice.plan.focus, *filled, *result.effects]) if n in result.effects
        ]
        rows = []
        for name in names[:_MOST_COMPARED]:
            effect = result.effects[name]
            rows.append(
                (
                    capitalised(step_phrase(voice, effect)),
                    words.integer(filled.get(name, 0)),
                    voice.amounts.signed_with_range(effect.overall.estimate),
                    voice.amounts.signed_with_range(complete.effects.get(name) if complete else None),
                    words.percent(round(self.figures.doubt[name], 2)),
                )
            )
        head = (
            say("head.comparison"),
            say("gaps.head.filled"),
            say("gaps.head.all", result.model.n),
            say("gaps.head.complete", self._complete_count),
            say("gaps.head.doubt"),
        )
        left = len(names) - len(rows)
        note = sentences(say("gaps.note"), say("gaps.more", left) if left else None)
        return Grid(say("gaps.table"), head, tuple(rows), note=note)

    def _complete_json(self, complete: CompleteRows) -> Json:
        coefficients = complete.coefficients.items()
        return {
            "answer": complete.headline and estimate_json(complete.headline),
            "r_squared": complete.r_squared,
            "coefficients": [{"term": name, **estimate_json(estimate)} for name, estimate in coefficients],
            "largest_share": complete.largest,
        }


PRESENTATION = ImputationPresentation
