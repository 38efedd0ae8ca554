"""The finding in words, with its proof and its advice."""

import numpy as np

from reportgen.checks.unusual_latest.detect import UnusualLatest
from reportgen.data.store import Array
from reportgen.document.chart import Chart, Layer, Line, Points, Ranges, Tags
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.axes import quantity_axis
from reportgen.document.pictures.layers import extent
from reportgen.document.pictures.series import time_axis
from reportgen.document.sentences.exclusions import typed_value
from reportgen.language.words import sentences
from reportgen.spec.write import as_yaml

_PERIODS_SHOWN = 60


class UnusualLatestExplanation(SeriousExplanation[UnusualLatest]):
    @property
    def _when(self) -> str:
        time, evidence = self.voice.quantity(self.evidence.time), self.evidence
        dates = (
            time.span(evidence.first, evidence.last) if evidence.periods > 1 else time.value(evidence.last)
        )
        return time.named(dates)

    def _tell(self, key: str) -> str:
        way = self.say(f"latest.{'above' if self.evidence.is_above else 'below'}")
        return self.say(key, self.evidence.periods, when=self._when, way=way)

    def _expected(self) -> tuple[float, float, float] | None:
        """In the response's own unit, with the ends of what would not have been unusual."""
        middle, reach = self.evidence.expected, self.evidence.half_width
        if middle is None:
            return None
        value, low, high = self.voice.scale.to_response([middle, middle - reach, middle + reach]).tolist()
        return value, low, high

    def seen(self) -> str:
        expected, observed = self._expected(), self.evidence.observed
        if expected is None or observed is None:
            return self._tell("finding.unusual_latest.seen")
        response = self.voice.response
        figures = self.say(
            "finding.unusual_latest.figures",
            self.evidence.periods,
            observed=response.value(float(self.voice.scale.to_response([observed])[0])),
            expected=response.figures(*expected, difference=False).value,
        )
        return sentences(self._tell("finding.unusual_latest.seen"), figures)

    def consequence(self) -> str | None:
        """A forecast does not follow the fitted trend, so what becomes of that is beside the point."""
        is_moot = self.voice.spec.forecast and self.voice.plan.focus == self.evidence.time
        return None if is_moot else super().consequence()

    def remedy(self) -> str:
        return self._tell("remedy.unusual_latest")

    def headline(self) -> str:
        return self._tell("headline.unusual_latest")

    def caveat(self) -> str:
        return self._tell("caveat.unusual_latest")

    @property
    def takes_page_one(self) -> bool:
        return True

    def proof(self, height: float) -> Proof:
        voice, evidence = self.voice, self.evidence
        times, values = self._recent()
        is_latest = times >= evidence.first
        layers: list[Layer] = [Line(times, values, thin=True), Points(times[~is_latest], values[~is_latest])]
        if expected := self._expected():
            value, low, high = np.array(expected)[:, None]
            layers.append(Ranges(times[-1:], value, low, high, "ink", upright=True))
        layers.append(Points(times[is_latest], values[is_latest], "alert", marked=True))
        y = quantity_axis(voice.words, voice.response, extent(layers, "y"), grid=True)
        layers.append(Tags(((float(times[-1]), float(values[-1]), self._when),), essential=("alert",)))
        is_mean = len(self.result.table.dataset) > len(np.unique(self.result.table.dataset[evidence.time]))
        caption = sentences(
            self.say("caption.latest.means" if is_mean else "caption.latest"),
            self.say("caption.latest.expected") if expected else None,
        )
        return Proof(Chart(time_axis(voice, evidence.time, times), y, tuple(layers), height), caption)

    def _recent(self) -> tuple[Array, Array]:
        """The last periods, and the response in each, from every row."""
        dataset, formula, scale = self.result.table.dataset, self.voice.formula, self.voice.scale
        times = np.unique(dataset[self.evidence.time])[-_PERIODS_SHOWN:]
        rows = dataset.select(dict.fromkeys([self.evidence.time, *formula.variables]))
        rows = rows.take(dataset[self.evidence.time] >= times[0])
        period, values = np.searchsorted(times, rows[self.evidence.time]), rows[formula.response.variable]
        weights = rows[formula.weights] if formula.weights else np.ones(len(rows))
        sizes = np.bincount(period, weights * (rows[formula.size] if formula.size else 1))
        return times, scale.to_response(
            np.bincount(period, weights * formula.response.transform.apply(values)) / sizes
        )

    def advice(self) -> Advice:
        evidence, why = self.evidence, as_yaml(self.say("advice.why"))
        times = np.unique(self.result.table.dataset[evidence.time])[-evidence.periods :].tolist()
        cells = (f"{as_yaml(evidence.time)}: {typed_value(self.voice, evidence.time, at)}" for at in times)
        entries = (f"    - {{where: {{{cell}}}, why: {why}}}" for cell in cells)
        return self.usual_advice("\n".join(["rows:", "  exclude:", *entries]))


EXPLANATION = UnusualLatestExplanation
