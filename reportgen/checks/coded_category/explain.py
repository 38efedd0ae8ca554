"""The finding in words, with its proof and its advice."""

import numpy as np

from reportgen.checks.coded_category.detect import CodedCategory
from reportgen.document.chart import Points
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.layers import Curve, cloud, even_steps, response_chart
from reportgen.language.words import capitalised, sentences
from reportgen.spec.write import as_yaml


class CodedCategoryExplanation(SeriousExplanation[CodedCategory]):
    @property
    def _first(self) -> str:
        return self.voice.label(self.finding.variables[0])

    def seen(self) -> str:
        reason, others = "named" if self.evidence.is_named else "means", self.finding.variables[1:]
        return sentences(
            self.say(f"finding.coded_category.seen.{reason}", self.evidence.values, other=self._first),
            self.say("finding.coded_category.also", others=self.voice.labels(others)) if others else None,
        )

    def compared(self) -> str:
        if self.evidence.pair is None:
            return super().compared()
        low, high = self.evidence.pair
        return self.say("figure_for.values", start=low, end=high)

    def headline(self) -> str:
        return self.say("headline.coded_category", other=self._first)

    def caveat(self) -> str | None:
        return self.say("caveat.coded_category") if self.evidence.pair else None

    def proof(self, height: float) -> Proof:
        voice, sample, name = self.voice, self.result.sample, self.finding.variables[0]
        x, y = sample.dataset[name], sample.adjusted_response([name])
        line = Curve(sample, name, even_steps(x), {}).line("ink", self.say("as_specified"))
        layers = [cloud(x, y), line]
        if refit := self.finding.refit:
            levels = refit.view.categories[name]
            means = refit.view.curve({name: levels.codes})[0]
            codes = np.array(levels.names, float)
            layers.append(Points(codes, means, "alert", capitalised(self.remedy()), marked=True))
        return Proof(response_chart(voice, name, layers, height), self.say("caption.coded_category"))

    def advice(self) -> Advice:
        entries = (f"  {as_yaml(name)}: {{type: category}}" for name in self.finding.variables)
        return self.usual_advice("\n".join(["variables:", *entries]))


EXPLANATION = CodedCategoryExplanation
