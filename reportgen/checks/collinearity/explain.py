"""The finding in words, with its proof and its advice."""

from reportgen.checks.collinearity.detect import Collinearity
from reportgen.data.gaps import complete_rows
from reportgen.document.chart import Chart
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.axes import quantity_axis
from reportgen.document.pictures.layers import MOST_BARS, cloud
from reportgen.document.pictures.overview import bars_chart


class CollinearityExplanation(SeriousExplanation[Collinearity]):
    def seen(self) -> str:
        names, times = self.finding.variables, self.voice.words.number(self.evidence.vif**0.5, 2)
        return self.say("finding.collinearity.seen", len(names), names=self.voice.labels(names), times=times)

    def consequence(self) -> str | None:
        if forms := self.evidence.forms:
            return self.say("finding.collinearity.forms", others=self.voice.labels(forms))
        return None if self.evidence.involves_focus else self.say("finding.collinearity.elsewhere")

    def headline(self) -> str:
        others = [name for name in self.finding.variables if name != self.voice.plan.focus]
        return self.say("headline.collinearity", others=self.voice.labels(others))

    def caveat(self) -> None:
        return None

    def proof(self, height: float) -> Proof:
        voice, result, names = self.voice, self.result, self.finding.variables
        if len(names) == 2 and all(name in result.model.numbers for name in names):
            both = complete_rows(result.sample.dataset, names)
            x, y = (both[name] for name in names)
            across = quantity_axis(voice.words, voice.quantity(names[0]), [x])
            up = quantity_axis(voice.words, voice.quantity(names[1]), [y], grid=True)
            return Proof(Chart(across, up, (cloud(x, y),), height), self.say("caption.overlap"))
        widths = [
            (voice.term_label(t.term), t.inflation.per_column**0.5) for t in result.terms if t.inflation
        ]
        widest = sorted(widths, key=lambda entry: -entry[1])[:MOST_BARS]
        return Proof(bars_chart(voice, self.say("axis.widening"), widest), self.say("caption.widening"))

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = CollinearityExplanation
