"""A rollout as page one, a section and JSON."""

from collections.abc import Iterator
from functools import cached_property, partial
from typing import Any

from reportgen.analyses.rollout.compute import Rollout
from reportgen.analyses.rollout.pictures import gaps_picture, paths_picture
from reportgen.document.appendix.figures import decimals, side_by_side
from reportgen.document.blocks import Block, Grid, KeyFigure, Paragraph
from reportgen.document.explanations.analysis import OwnAnswer, Presentation
from reportgen.document.explanations.finding import NoteExplanation, explain_all, explain_serious
from reportgen.document.pictures.overview import plotted
from reportgen.document.sentences.comparisons import either_way, plausible_range
from reportgen.document.sentences.effects import is_negligible, statement
from reportgen.document.sentences.rollout import rollout_words, span_phrase
from reportgen.language.quantity import supported_places, with_sign
from reportgen.language.words import capitalised, sentences, to_datetime
from reportgen.models.scales import AlreadyLoggedScale
from reportgen.results.figures import Json, estimate_json

_FIRM = 0.5  # a range's half-width over its estimate


class RolloutPresentation(Presentation[Rollout]):
    json_key, section = "rollout", "rollout"
    omits = ("predictors", "fit", "predictions", "rival_rankings", "panel")

    def answer(self) -> OwnAnswer:
        effect, (headline, doubt) = self.figures.effect, self._statement()
        is_sound = effect.is_clear and not self.result.is_unreliable
        meaning = self._say("rollout.figure.gap" if self._doubts else "rollout.figure")
        title = self._say(f"rollout.picture.{self._earlier_trends}")
        return OwnAnswer(
            headline,
            self._levels(),
            self._cause(),
            self._next_step(),
            partial(gaps_picture, self.voice, self.figures, title, sentences(headline, doubt)),
            doubt=doubt,
            title=self._say("question.rollout"),
            figure=KeyFigure(self.voice.amounts.signed(effect), meaning, is_sound),
            per=self._say("rollout.per"),
            fit=Paragraph(self._compared(), self.say("rollout.compared")),
            verdict_reason=self._say("rollout.unreliable") if self.result.is_unreliable else None,
            always_stands=True,
        )

    def blocks(self) -> Iterator[Block]:
        voice, rollout = self.voice, self.figures
        yield paths_picture(voice, rollout)
        yield self._table()
        if unadjusted := self.result.judgement.causality.unadjusted():
            size, span = voice.amounts.signed(unadjusted), voice.amounts.signed_range(unadjusted)
            yield Paragraph(self._say("rollout.unadjusted", others=self._covariates, size=size, range=span))

    def model_note(self) -> str:
        errors, voice = self.result.model.covariance_type, self.voice
        df = voice.words.integer(round(self.figures.effect.df))
        kind = "rollout.errors.classical" if errors.kind == "classical" else "rollout.errors"
        source = self.figures.source if errors.kind != "classical" else None
        return sentences(
            self._say("rollout.method"),
            self.say(kind, df=df, other=voice.label(errors.cluster) if errors.cluster else ""),
            self.say(f"rollout.errors.{source}") if source else None,
        )

    def json(self) -> Json:
        rollout, drift = self.figures, self.figures.drift
        return {
            "effect": estimate_json(rollout.effect) | {"df": rollout.effect.df},
            "units": rollout.units,
            "treated_units": rollout.treated_units,
            "treated_rows": rollout.treated_rows,
            "starts": [self._time(start) for start in rollout.starts.tolist()],
            "periods": [
                {
                    "since_start": gap.first,
                    "through": gap.last,
                    "units": gap.units,
                    **estimate_json(gap.estimate),
                }
                for gap in rollout.gaps
            ],
            "drift": drift and {**estimate_json(drift.slope), "net_effect": estimate_json(drift.net_effect)},
        }

    def _table(self) -> Grid:
        voice, rollout = self.voice, self.figures
        figures, label = plotted(voice, [*(gap.estimate for gap in rollout.phases), rollout.effect])
        value, low, high = figures[:, -1].tolist()
        places = max(supported_places(value, (high - low) / 2), 0)
        rows = side_by_side(
            [
                *(capitalised(span_phrase(voice, gap)) for gap in rollout.phases),
                self.say("rollout.all_after"),
            ],
            [*map(voice.words.integer, (*(gap.units for gap in rollout.phases), rollout.treated_units))],
            *(
                [with_sign(decimals(voice.words, one, places), round(one, places)) for one in row]
                for row in figures.tolist()
            ),
        )
        treated = capitalised(self._say("rollout.treated"))
        head = (self.say("head.when"), treated, label, self.say("head.low"), self.say("head.high"))
        note = self._say("rollout.table.note") if rollout.phases[-1].units < rollout.treated_units else None
        return Grid(self.say("rollout.table"), head, rows, note=note, marks={len(rows) - 1: "total"})

    def _statement(self) -> tuple[str, str]:
        """The headline, and the range that goes with it."""
        voice, effect = self.voice, self.figures.effect
        way = "times" if voice.amounts.is_multiple(effect) else "up" if effect.value > 0 else "down"
        size, span = voice.amounts.difference(effect, unsigned=True).value, voice.amounts.signed_range(effect)
        does = self.say(f"rollout.does.{way}", size=size)
        # Where its condition is in doubt, the gap is described, and not called an effect.
        gap = self._say("rollout.gap", differs=self.say(f"rollout.differs.{way}", size=size))
        if serious := explain_serious(voice, self.result):
            return serious.headline(), sentences(gap, self.say("rollout.gap.range", range=span))
        if self._doubts:
            return gap, self.say(
                "rollout.gap.range" if effect.is_clear else "rollout.gap.unclear", range=span
            )
        if is_negligible(voice, self.result, self.result.focus):
            because = statement(voice, self.result, self.result.focus).doubt
            return self._say("rollout.negligible"), sentences(because, self._say("rollout.condition"))
        if not effect.is_clear:
            best = self.say("rollout.unclear.estimate", does=does, range=either_way(voice, effect))
            return self._say("rollout.unclear"), sentences(
                best if effect.std_error else None, self._say("rollout.condition")
            )
        doubt = self.say("doubt.down" if way == "down" else "doubt", range=plausible_range(voice, effect))
        return self._say("rollout.clear", does=does), doubt if effect.std_error else ""

    def _levels(self) -> str:
        voice, rollout = self.voice, self.figures
        allowing = self.say("rollout.allowing", others=self._covariates) if self._covariates else None
        effect, ends = rollout.effect, [rollout.observed - rollout.effect.value, rollout.observed]
        reach = min(effect.half_width, abs(effect.value) / 3)  # the two must show their difference
        *values, higher = voice.scale.to_response([*ends, rollout.observed + reach]).tolist()
        room = abs(higher - values[1])  # one for both, so that they are rounded alike
        expected, observed = (voice.amounts.stated(one, one - room, one + room).value for one in values)
        # Logs that came with the table are no level that a reader knows.
        is_told = expected != observed and not isinstance(voice.scale, AlreadyLoggedScale)
        levels = self.say(f"rollout.levels.{voice.scale.centre}", expected=expected, observed=observed)
        return sentences(levels if is_told else None, allowing)

    def _compared(self) -> str:
        voice, rollout = self.voice, self.figures
        assert voice.spec.time
        time, rest = voice.quantity(voice.spec.time), rollout.units - rollout.treated_units
        first, last = (time.value(start) for start in rollout.starts[[0, -1]].tolist())
        lost = [one for one in self.result.table.dropped if one.reason in ("always_treated", "all_treated")]
        return sentences(
            self._say(
                "rollout.started.together" if len(rollout.starts) == 1 else "rollout.started.staggered",
                rollout.treated_units,
                all=voice.words.integer(rollout.units),
                first=time.named(first),
                last=last,
            ),
            self._say("rollout.against" + ".both" * (len(rollout.starts) > 1), rest)
            if rest
            else self._say("rollout.against.later"),
            *(self._say(f"rollout.lost.{one.reason}", one.count) for one in lost),
        )

    def _cause(self) -> str:
        if self._doubts:
            return self._say("rollout.cause.doubted")
        return sentences(
            self._say("rollout.cause" if self.figures.effect.is_clear else "rollout.cause.unclear"),
            self._say(f"rollout.cause.{self._earlier_trends}"),
        )

    def _next_step(self) -> str:
        effect = self.figures.effect
        if is_negligible(self.voice, self.result, self.result.focus):
            return self.say("next.rollout.negligible")
        if not effect.is_clear:
            return self._say("next.rollout.unclear")
        return self._say(
            "next.rollout" if effect.half_width < _FIRM * abs(effect.value) else "next.rollout.rough"
        )

    @cached_property
    def _rivals(self) -> list[NoteExplanation[Any]]:
        return [one for one in explain_all(self.voice, self.result) if one.is_rival]

    @property
    def _doubts(self) -> bool:
        return any(one.finding.severity != "note" for one in self._rivals)

    @property
    def _earlier_trends(self) -> str:
        if self._rivals:
            return "apart" if self._doubts else "slight"
        return "alike" if self.figures.drift else "unknown"

    @property
    def _covariates(self) -> str:
        names = [name for name in self.voice.formula.predictors if name != self.voice.plan.focus]
        return self.voice.label(names[0]) if len(names) == 1 else self.voice.labels(names)

    def _time(self, value: float) -> float | str:
        is_date = self.voice.quantity(self.voice.spec.time or "").column.kind == "date"
        return to_datetime(value).isoformat() if is_date else value

    def _say(self, key: str, count: int | None = None, **values: str) -> str:
        return self.say(key, count, **rollout_words(self.voice), **values)


PRESENTATION = RolloutPresentation
