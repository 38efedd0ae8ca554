"""The finding in words, with its proof and its advice."""

from itertools import islice

from reportgen.checks.engine.consequence import MISLEADING
from reportgen.checks.missing_rows.detect import MissingRows
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.layers import MOST_BARS
from reportgen.document.pictures.overview import bars_chart
from reportgen.language.words import capitalised, sentences

_MOST_NAMED = 4


class MissingRowsExplanation(CautionExplanation[MissingRows]):
    def seen(self) -> str:
        return sentences(self._lost() if self.evidence.has_lost_rows else None, self._void(), self._thin())

    def _void(self) -> str | None:
        if not (void := self.evidence.void):
            return None
        return self.say(
            "finding.missing_rows.void",
            void.rows,
            name=self.voice.label(void.name),
            other=self.voice.label(void.other),
            value=self.voice.quantity(void.other).value(void.value),
        )

    def _thin(self) -> str | None:
        names, table = self.evidence.thin, self.result.table
        if not names:
            return None
        shares = (self.voice.words.percent(table.filled[name] / len(table.dataset)) for name in names)
        return self.say(
            "finding.missing_rows.thin",
            len(names),
            names=self.voice.labels(names, _MOST_NAMED),
            shares=self.voice.words.listed(islice(shares, _MOST_NAMED)),
        )

    def _lost(self) -> str:
        table, other = self.result.table, self.evidence.differs_in
        lacking = [name for dropped in table.dropped for name in dropped.columns]
        return sentences(
            self.say(
                "finding.missing_rows.seen.unfilled" if table.filled else "finding.missing_rows.seen",
                table.rows_missing,
                share=self.voice.words.percent(table.missing_share),
                names=self.voice.labels(lacking),
            ),
            self.say("finding.missing_rows.seen.differ", other=self.voice.label(other))
            if other
            else self.say("finding.missing_rows.seen.unknown"),
        )

    def caveat(self) -> str | None:
        if self.voice.plan.focus in self.evidence.thin:
            return self.say("caveat.missing_rows.thin")
        return self.say("caveat.missing_rows") if self.finding.consequence in MISLEADING else None

    def next_step(self) -> str:
        if self.evidence.void:
            return self.say("next.missing_rows.void", name=self.voice.label(self.evidence.void.name))
        return self.say("next.missing_rows.fill") if self.finding.amendment else super().next_step()

    def proof(self, height: float) -> Proof:
        table = self.result.table
        gaps = [gap for dropped in table.dropped for gap in dropped.columns.items() if gap[1]]
        gaps += table.filled.items()
        bars = [(self.say("bar.used"), self.result.model.n)]
        for name, count in sorted(gaps, key=lambda gap: -gap[1]):
            bars.append((self.say("bar.missing", name=self.voice.quantity(name).label), count))
        chart = bars_chart(self.voice, capitalised(self.say("rows")), bars[:MOST_BARS])
        return Proof(chart, self.say("caption.missing.filled" if table.filled else "caption.missing"))

    def advice(self) -> Advice:
        if self.finding.amendment:
            return Advice(self.say("finding.missing_rows.advice.fill"), "model: {missing: impute}")
        return self.usual_advice()


EXPLANATION = MissingRowsExplanation
