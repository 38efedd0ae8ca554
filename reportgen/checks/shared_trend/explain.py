"""The finding in words, with its proof and its advice."""

from collections.abc import Iterable

import numpy as np

from reportgen.checks.engine.finding import Consequence
from reportgen.checks.shared_trend.detect import SharedTrend
from reportgen.data.gaps import complete_rows
from reportgen.design.differences import in_changes
from reportgen.document.blocks import Block, Gallery, Picture
from reportgen.document.chart import Chart, Line
from reportgen.document.explanations.finding import Advice, Proof, SeriousExplanation
from reportgen.document.pictures.axes import number_axis
from reportgen.document.pictures.layers import HALF_HEIGHT, cloud, response_chart
from reportgen.document.pictures.series import means_by_period, time_axis
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.terms import Factor
from reportgen.spec.write import as_yaml


class SharedTrendExplanation(SeriousExplanation[SharedTrend]):
    leads_its_remedy = True

    def seen(self) -> str:
        return sentences(
            self.say("finding.shared_trend.seen", x=self.voice.label(self.evidence.variable)),
            self.say(f"finding.changes.{self.finding.consequence}"),
        )

    def headline(self) -> str:
        return self.say("headline.shared_trend", x=self.voice.label(self.evidence.variable))

    def caveat(self) -> str:
        return self.say("caveat.shared_trend")

    def proof(self, height: float) -> Proof:
        return Proof(
            _both_over_time(self.voice, self.result, self.evidence, height), self.say("caption.trend")
        )

    def further_proof(self) -> Iterable[Block]:
        return [_levels_and_changes(self.voice, self.result, self.evidence, self.finding.consequence)]

    def advice(self) -> Advice:
        time, formula, amendment = self.evidence.time, self.voice.formula, self.finding.amendment
        naming = f"time: {as_yaml(time)}\n" if self.voice.spec.time is None else ""
        if (
            amendment
            and amendment.in_changes
            and (new := in_changes(formula, self.result.table.dataset, time))
        ):
            naming += f"study: {{unit: {as_yaml(amendment.unit)}}}\n" if amendment.unit else ""
            response, predictors = as_yaml(new.formula.response.entry), as_yaml(new.formula.entries)
            return self.usual_advice(f"{naming}response: {response}\npredictors: {predictors}")
        if time in formula.predictors:
            return self.usual_advice()
        return self.usual_advice(f"{naming}predictors: {as_yaml(formula.adding(Factor(time)).entries)}")


def _both_over_time(voice: Voice, result: Result, trend: SharedTrend, height: float) -> Chart:
    layers = []
    for i, name in enumerate((voice.formula.response.variable, trend.variable)):
        dataset = complete_rows(result.sample.dataset, [name])
        times, values = means_by_period(dataset[trend.time], dataset[name])
        scaled = 100 * (values - values.min()) / (np.ptp(values) or 1)
        layers.append(Line(times, scaled, i, voice.quantity(name).label))
    x = time_axis(voice, trend.time, times)
    return Chart(
        x, number_axis(voice.words, voice.say("axis.rescaled"), [0, 100], grid=True), tuple(layers), height
    )


def _levels_and_changes(
    voice: Voice, result: Result, trend: SharedTrend, consequence: Consequence
) -> Gallery:
    dataset, predictor = (
        complete_rows(result.sample.dataset, [trend.variable]),
        voice.quantity(trend.variable),
    )
    dots = cloud(dataset[trend.variable], dataset[voice.formula.response.variable])
    levels = response_chart(voice, trend.variable, [dots], HALF_HEIGHT, half=True)
    across = number_axis(
        voice.words, voice.say("axis.change", name=predictor.label), [trend.predictor_changes], ticks=4
    )
    up = number_axis(
        voice.words,
        voice.say("axis.change", name=voice.response.label),
        [trend.response_changes],
        grid=True,
        ticks=5,
    )
    changes = Chart(across, up, (cloud(trend.predictor_changes, trend.response_changes),), HALF_HEIGHT, True)
    titles = {"levels": voice.say("picture.levels"), "changes": voice.say(f"picture.changes.{consequence}")}
    return Gallery(
        tuple(
            Picture(title, voice.say(f"caption.{key}"), title, chart)
            for (key, title), chart in zip(titles.items(), (levels, changes), strict=True)
        )
    )


EXPLANATION = SharedTrendExplanation
