"""The forecast in words: its total, how it would have done in the past, and what it takes for granted."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct

from reportgen.analyses.forecast.compute import Forecast
from reportgen.analyses.forecast.pictures import forecast_chart
from reportgen.analyses.forecast.record import forecast_json
from reportgen.analyses.forecast.sentences import ForecastWords, last_outturn
from reportgen.analyses.forecast.tables import forecast_table, outturn_table
from reportgen.checks.engine.latest import has_unusual_latest
from reportgen.document.blocks import Block, KeyFigure, Paragraph, Picture
from reportgen.document.explanations.analysis import OwnAnswer, Presentation
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.figures import Json

_FEW_ORIGINS = 8
_CHART_HEIGHT = 190.0


class ForecastDigest(Struct, frozen=True):
    value: float
    text: str


class ForecastPresentation(Presentation[Forecast]):
    json_key = section = "forecast"
    omits = (
        "predictors",
        "fit",
        "cause",
        "panel",
        "diagnostics",
    )  # they tell of one straight trend, which it does not follow

    @cached_property
    def told(self) -> ForecastWords:
        return ForecastWords(self.voice, self.figures)

    @property
    def leads(self) -> bool:
        """A serious finding takes page one, and leaves the forecast a line there."""
        return self.result.leader == self.section and not self.result.is_unreliable

    @property
    def latest(self) -> str:
        """The checks may find the last period unusual where the forecast's own test does not."""
        is_flagged = has_unusual_latest(finding.code for finding in self.result.judgement.warnings)
        return "followed" if is_flagged and self.figures.latest == "usual" else self.figures.latest

    def answer(self) -> OwnAnswer:
        say, forecast = self.say, self.figures
        figure, skill = self.told.in_all()["value"], forecast.backtest.skill
        is_thin = forecast.backtest.origins < _FEW_ORIGINS
        state = "warned" if self.result.judgement.warnings else "thin" if is_thin else skill
        return OwnAnswer(
            self._headline(),
            sentences(self._per_period(), self._against_last_year(), say("forecast.recent")),
            say("forecast.cause"),
            say("forecast.next.check" if self.latest != "usual" else f"forecast.next.{skill}"),
            self._picture,
            doubt=sentences(self._range(), *self._caveats()),
            title=say("forecast.title"),
            figure=KeyFigure(figure, self._span(), True),
            predictor_lines="none",
            fit=Paragraph(self._backtest(), say("forecast.backtest.lead")),
            verdict_reason=None
            if state == "warned"
            else say(f"forecast.verdict.{state}", baseline=self._baseline()),
            caveat=lambda _: None,
        )

    def lines(self) -> Iterator[Paragraph]:
        if self.leads:
            yield from map(Paragraph, self._landmarks())
        else:
            trust = sentences(*self._caveats()) or self._comparison("short")
            text = sentences(self._headline("brief"), self._covers(), trust)
            yield Paragraph(text, self.say("forecast.lead"))
        if outturn := last_outturn(self.told):
            yield Paragraph(outturn, self.say("forecast.outturn.lead"))

    def blocks(self) -> Iterator[Block]:
        say = self.say
        if not self.leads:
            yield self._picture(_CHART_HEIGHT)
        yield forecast_table(self.told)
        if self.result.leader != self.section:
            allows = (
                say("forecast.allows") if self.result.judgement.warnings and self.latest == "usual" else None
            )
            yield Paragraph(sentences(self._backtest(), allows), say("forecast.backtest.lead"))
        yield Paragraph(sentences(*self._method()), say("forecast.method.lead"))
        if len(self.figures.outturns) > 1:
            yield outturn_table(self.told)

    def json(self) -> Json:
        return forecast_json(self.figures, self.told.time.column, self.latest)

    def index_cell(self) -> tuple[str, str]:
        head = self.say(f"forecast.index.head.{self.told.kind}", coming=self.told.coming())
        return head, self.say("forecast.index.cell", None, **self.told.in_all())

    def digest(self) -> ForecastDigest:
        return ForecastDigest(float(self.figures.average.estimate[0]), self.told.in_all()["value"])

    @staticmethod
    def index_answer(voice: Voice, digests: Mapping[str, Any]) -> tuple[Paragraph, Paragraph] | None:
        if len(digests) < 2:
            return None
        first, last = (pick(digests, key=lambda name: digests[name].value) for pick in (max, min))
        names = {"first": voice.words("level", name=first), "last": voice.words("level", name=last)}
        detail = voice.say(
            "forecast.index.figures", None, highest=digests[first].text, lowest=digests[last].text, **names
        )
        cause = Paragraph(voice.say("forecast.cause"), voice.say("summary.cause"))
        return Paragraph(detail, voice.say("forecast.index", None, **names)), cause

    def _span(self) -> str:
        return self.told.span(self.figures.times[0], self.figures.times[-1])

    def _headline(self, length: str = "headline") -> str:
        told, forecast = self.told, self.figures
        return self.say(
            f"forecast.{length}.{self.told.kind}",
            None,
            coming=told.coming(),
            when=told.named(forecast.times[0]),
            **told.in_all(),
        )

    def _range(self) -> str:
        return sentences(self.say("forecast.range", range=self.told.in_all()["range"]), self._covers())

    def _covers(self) -> str | None:
        """What a period's figure is, where it has several rows. A chance or a rate speaks for itself."""
        forecast, plan = self.figures, self.voice.plan
        if forecast.covers == "row" or self.voice.scale.is_chance or plan.formula.size:
            return None
        unit = self.voice.label(forecast.unit) if forecast.unit else ""
        return self.say(f"forecast.covers.{forecast.covers}", forecast.units, unit=unit)

    def _caveats(self) -> Iterator[str]:
        """All that a reader of the figure alone must know."""
        say, told, forecast, backtest = self.say, self.told, self.figures, self.figures.backtest
        if self.latest != "usual":
            yield say(f"forecast.latest.{self.latest}", when=told.named(forecast.past_times[-1]))
        if backtest.origins < _FEW_ORIGINS or 2 * backtest.horizon < len(forecast.times):
            yield say("forecast.untested", ahead=told.length(backtest.horizon))
        if backtest.skill != "better":
            yield self._comparison("short")
        if forecast.lacks_a_year:
            yield say("forecast.lacks_a_year")
        if forecast.beyond:
            yield say("forecast.beyond", names=self.voice.labels(forecast.beyond))

    def _per_period(self) -> str | None:
        """Whichever of the sum and the average the headline does not give."""
        if self.told.kind == "average" and self.figures.is_additive:
            return self.say("forecast.if_summed", None, **self.told.total())
        average = self.told.amount(float(self.figures.average.estimate[0]))
        return self.say("forecast.per_period", value=average) if self.told.kind == "total" else None

    def _against_last_year(self) -> str | None:
        forecast = self.figures
        before = forecast.year_before.mean()
        if not before > 0 or not forecast.is_additive or forecast.past_values.min() < 0:
            return None
        change = float(forecast.average.estimate[0] / before - 1)
        key = "same" if abs(change) < 0.005 else "more" if change > 0 else "less"
        return (
            self.say(f"forecast.year.{key}", share=self.voice.words.percent(abs(change)))
            if change < 9
            else None
        )

    def _landmarks(self) -> Iterator[str]:
        """The first period, and the highest and the lowest where they are others."""
        forecast, estimates = self.figures, self.figures.periods.estimate
        marks = {int(estimates.argmin()): "lowest", int(estimates.argmax()): "highest", 0: "first"}
        if np.ptp(estimates) < 0.25 * np.median(forecast.periods.high - forecast.periods.low):
            marks = {0: "first", len(estimates) - 1: "first"}
        for index in sorted(marks) if len(estimates) > 1 else ():
            when = self.told.named(forecast.times[index])
            yield self.say(f"forecast.line.{marks[index]}", None, when=when, **self.told.period(index))

    def _baseline(self) -> str:
        return self.say(f"forecast.baseline.{self.figures.backtest.baseline}")

    def _comparison(self, length: str) -> str:
        backtest = self.figures.backtest
        return self.say(
            f"forecast.{length}.{backtest.skill}",
            baseline=self._baseline(),
            miss=self.told.size(backtest.baseline_miss),
            share=self.voice.words.percent(min(abs(1 - backtest.ratio), 0.99)),
        )

    def _backtest(self) -> str:
        told, backtest = self.told, self.figures.backtest
        miss = told.size(backtest.miss)
        if backtest.relative_miss and not self.voice.scale.is_averaged and backtest.relative_miss < 1:
            miss = f"{miss} ({self.voice.words.percent(backtest.relative_miss)})"
        tried = self.say(
            "forecast.backtest", backtest.origins, ahead=told.length(backtest.horizon), miss=miss
        )
        known = self.say("forecast.backtest.known") if self.figures.planned else None
        return sentences(tried, self._comparison("compared"), known)

    def _method(self) -> Iterator[str]:
        say, forecast = self.say, self.figures
        yield say("forecast.method")
        if forecast.planned:
            yield say("forecast.planned", names=self.voice.labels(forecast.planned))
        if len(forecast.discounted):
            names = self.voice.words.listed(map(self.told.when, forecast.discounted[::-1]), 4)
            yield say("forecast.discounted", len(forecast.discounted), names=names)

    def _picture(self, height: float) -> Picture:
        told, forecast = self.told, self.figures
        title = self.say(f"forecast.picture.{self.told.kind}", None, span=self._span(), **told.in_all())
        odd = self.say("forecast.caption.discounted") if len(forecast.discounted) else None
        chart = forecast_chart(told, height)
        is_marked = any(getattr(layer, "marked", False) for layer in chart.layers)
        caption = sentences(
            self.say("forecast.caption"), odd if is_marked else None, None if self.leads else self._covers()
        )
        return Picture(title, caption, sentences(self._headline(), self._range()), chart)


PRESENTATION = ForecastPresentation
