"""The finding in words, with its proof and its advice."""

import numpy as np

from reportgen.checks.seasonality.detect import Seasonality
from reportgen.data.notation.seasons import place_in, turns_of
from reportgen.data.prepare.calendar import season_days
from reportgen.data.store import Array
from reportgen.document.chart import Axis, Chart, Line, Points
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.axes import number_axis
from reportgen.document.pictures.layers import level_line, residual_axis, thinned
from reportgen.document.pictures.seasons import season_axis
from reportgen.language.periods import season_name, season_noun
from reportgen.language.words import sentences
from reportgen.spec.write import as_yaml

_MOST_OF_THE_SCATTER = 0.5
_MOST_POINTS = 400


class SeasonalityExplanation(SeriousExplanation[Seasonality]):
    leads_its_remedy = True

    def seen(self) -> str:
        evidence, words = self.evidence, self.voice.words
        high, low = (
            words(f"season.when.{evidence.cycle}", name=season_name(words, evidence.cycle, place))
            for place in (evidence.highest, evidence.lowest)
        )
        size = self.voice.amounts.rough(evidence.swing)
        return sentences(
            self.say("finding.seasonality.seen", cycle=self._cycle, high=high, low=low, size=size),
            self.say("finding.seasonality.more") if len(evidence.seasons) > 1 else None,
        )

    @property
    def _cycle(self) -> str:
        return season_noun(self.voice.words, self.evidence.cycle)

    def remedy(self) -> str:
        return self.say("remedy.seasonality", cycle=self._cycle)

    def consequence(self) -> str | None:
        return self.closer_fit() if self.finding.consequence == "little" else super().consequence()

    def headline(self) -> str:
        return self.say("headline.seasonality", cycle=self._cycle)

    def caveat(self) -> str | None:
        is_unmoved = self.finding.consequence == "little"
        return None if is_unmoved else self.say("caveat.seasonality", cycle=self._cycle)

    @property
    def takes_page_one(self) -> bool:
        return super().takes_page_one or self.evidence.share >= _MOST_OF_THE_SCATTER

    def proof(self, height: float) -> Proof:

        sample, cycle, words = self.result.sample, self.evidence.cycle, self.voice.words
        days = season_days(sample.dataset.columns[self.evidence.time], sample.dataset[self.evidence.time])
        assert days is not None
        seen, place = np.unique(place_in(cycle, days), return_inverse=True)
        x = season_axis(words, cycle, seen.tolist())
        if self.finding.consequence in ("vanishes", "reverses") and self.voice.plan.focus in sample.numbers:
            return Proof(
                self._both(x, place, height), self.say("caption.seasonality.both", cycle=self._cycle)
            )
        cells, cell = np.unique(turns_of(cycle, days) * len(seen) + place, return_inverse=True)
        shown = thinned(len(cells), _MOST_POINTS)
        dots = (np.bincount(cell, sample.residuals) / np.bincount(cell))[shown]
        means = np.bincount(place, sample.residuals) / np.bincount(place)
        layers = (
            level_line(x),
            Points((cells[shown] % len(seen)).astype(float), dots, "muted"),
            Line(np.arange(float(len(seen))), means),
        )
        chart = Chart(x, residual_axis(self.voice, dots), layers, height)
        return Proof(chart, self.say("caption.seasonality", cycle=self._cycle))

    def _both(self, x: Axis, place: Array, height: float) -> Chart:
        """The response and the focus through the cycle, where that is all that links them."""
        lines = []
        for i, name in enumerate((self.voice.formula.response.variable, self.voice.plan.focus)):
            means = np.bincount(place, self.result.sample.dataset[name]) / np.bincount(place)
            scaled = 100 * (means - means.min()) / (np.ptp(means) or 1)
            lines.append(Line(np.arange(float(len(means))), scaled, i, self.voice.quantity(name).label))
        y = number_axis(self.voice.words, self.say("axis.rescaled"), [0, 100], grid=True)
        return Chart(x, y, tuple(lines), height)

    def advice(self) -> Advice:
        if self.finding.refit is None:
            return Advice(self.say("finding.seasonality.advice.overlap", term=self.evidence.seasons[0].name))
        naming = "" if self.voice.spec.time else f"time: {as_yaml(self.evidence.time)}\n"
        return self.usual_advice(f"{naming}{self.refitted_predictors()}")


EXPLANATION = SeasonalityExplanation
