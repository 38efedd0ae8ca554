"""The finding in words, with its proof and its advice."""

from reportgen.checks.missing_rows.detect import MissingRows
from reportgen.document.explanations.finding import Advice, CautionExplanation, Proof
from reportgen.document.pictures.layers import MOST_BARS
from reportgen.document.pictures.overview import bars_chart
from reportgen.language.words import capitalised, sentences


class MissingRowsExplanation(CautionExplanation[MissingRows]):
    def seen(self) -> str:
        table, other = self.result.table, self.evidence.differs_in
        return sentences(
            self.say(
                "finding.missing_rows.seen",
                table.rows_missing,
                share=self.voice.words.percent(table.missing_share),
            ),
            self.say("finding.missing_rows.seen.differ", other=self.voice.label(other))
            if other
            else self.say("finding.missing_rows.seen.unknown"),
        )

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        gaps = (gap for dropped in self.result.table.dropped for gap in dropped.columns.items() if gap[1])
        bars = [(self.say("bar.used"), self.result.model.n)]
        for name, count in sorted(gaps, key=lambda gap: -gap[1]):
            bars.append((self.say("bar.missing", name=self.voice.quantity(name).label), count))
        chart = bars_chart(self.voice, capitalised(self.say("rows")), bars[:MOST_BARS])
        return Proof(chart, self.say("caption.missing"))

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = MissingRowsExplanation
