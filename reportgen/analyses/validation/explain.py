"""How well it predicts: page one's answer, the section that backs it, and JSON."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.analyses.validation.compute import Validation
from reportgen.analyses.validation.pictures import accuracy_picture, gains_picture
from reportgen.analyses.validation.tables import bands_table, comparison_table, validation_json
from reportgen.checks.engine.stakes import ErrorStake
from reportgen.data.store import Array
from reportgen.document.blocks import Block, Bullets, KeyFigure, Paragraph
from reportgen.document.explanations.analysis import OwnAnswer, Presentation
from reportgen.document.explanations.finding import CautionExplanation, finding_name
from reportgen.document.sections.fit import auc_grade
from reportgen.document.sentences.stakes import (
    amount_text,
    is_told_as_share,
    largest_error_told,
    response_quantity,
    response_scaling,
)
from reportgen.inference.estimates import Estimate
from reportgen.inference.heterogeneity import heterogeneity
from reportgen.language.voice import Voice
from reportgen.language.words import places_for, sentences
from reportgen.results.figures import Json

_SLIGHT_GAIN = 0.05  # of the guess's error
_PLAIN_GAIN = 0.3  # past it, a few very large rows make a test unclear, and luck does not
_PLAIN_BIAS = 0.33  # of the typical error
_UNEVEN_ERRORS = 2.0  # the root mean square over the mean size; normal errors give 1.25
_WEAK_AUC = 0.6
_ROWS_TO_CALL_WIDE = 200


class AccuracyDigest(Struct, frozen=True):
    key: str
    estimate: Estimate
    text: str


class ValidationPresentation(Presentation[Validation]):
    json_key, section = "validation", "validation"
    omits = ("fit", "cause")

    def answer(self) -> OwnAnswer:
        say, (headline, doubt, figure) = self.say, self._headline
        return OwnAnswer(
            headline,
            sentences(*self._details()),
            say("validation.cause"),
            self._next_step(),
            partial(accuracy_picture, self.voice, self.result, self.figures, headline),
            doubt=doubt,
            title=say("question.predict", y=self._response),
            figure=figure,
            predictor_lines="none",
            fit=self._reliability(),
            verdict_reason=self._verdict_reason(),
            caveat=_caveat,
            always_stands=True,
        )

    def lines(self) -> Iterator[Paragraph]:
        found, voice, say = self.figures, self.voice, self.say
        accuracy, scheme = found.accuracy, found.accuracy.scheme
        how = say(
            f"validation.how.{scheme.method}" + ".dealt" * bool(found.folds and not scheme.time),
            found.folds,
            tested=voice.rows(accuracy.tested),
            units=voice.words.integer(found.units or 0),
            other=voice.label(scheme.unit) if scheme.unit else "",
            when=voice.quantity(scheme.time).value(found.since)
            if scheme.time and found.since is not None
            else "",
        )
        untested = say("validation.untested", accuracy.untested) if accuracy.untested else None
        filled = say("validation.filled") if self.result.table.rows_filled else None
        yield Paragraph(sentences(how, untested, filled), say("validation.how"))
        known = [] if scheme.method == "leave_units_out" else list(voice.formula.units)
        known += filter(None, [voice.formula.size])
        names = voice.labels(
            [
                name
                for name in (*voice.formula.predictors, *known)
                if name in voice.plan.mentioned or name in voice.plan.derived
            ],
            8,
        )
        yield Paragraph(say("validation.needs.text", names=names), say("validation.needs"))

    def blocks(self) -> Iterator[Block]:
        voice, found, study = self.voice, self.figures, self.voice.spec.study
        yield Paragraph(
            sentences(self.say("validation.about"), self.say(f"sampling.{study.sampling or 'unknown'}"))
        )
        yield comparison_table(voice, self.result, found)
        if len(found.bands.rows) > 1:
            yield bands_table(voice, found)
        if found.discrimination and is_told_as_share(voice):
            yield gains_picture(voice, found)
        if study.other_explanations:
            yield Paragraph(self.say("cause.rivals", len(study.other_explanations)))
            yield Bullets(tuple(map(Paragraph, study.other_explanations)))

    def json(self) -> Json:
        remedy, confidence = self.result.remedy, self.voice.spec.model.confidence
        corrected = remedy.analyses[self.json_key] if remedy else None
        return validation_json(self.figures, confidence) | {
            "corrected": validation_json(corrected, confidence) if isinstance(corrected, Validation) else None
        }

    def tracked_name(self, key: str) -> str:
        return self.say("validation.tracked.auc" if key == "auc" else "validation.tracked.error")

    def tracked_text(self, estimate: Estimate) -> tuple[str, str]:
        if "auc" in self.figures.headline:
            value, low, high = self._auc_figures(estimate)
        elif self.figures.accuracy.in_logs:
            value, low, high = map(self.voice.amounts.rough, estimate.figures)
        else:
            value, (low, high) = amount_text(self.voice, estimate.value), _ends(self.voice, estimate)
        return value, self.say("range", low=low, high=high)

    def tracked_points(self, estimates: list[Estimate]) -> tuple[Array, str]:
        points = np.transpose([estimate.figures for estimate in estimates])
        if "auc" in self.figures.headline:
            return points, self.say("validation.row.auc")
        if self.figures.accuracy.in_logs:
            return self.voice.scale.difference(points), self.say("head.miss") + " (%)"
        unit = response_quantity(self.voice).unit
        return points * response_scaling(self.voice), self.say("head.miss") + f" ({unit})" * bool(unit)

    def digest(self) -> dict[str, AccuracyDigest]:
        """By measure, the best for comparing groups first."""
        voice = self.voice
        texts: dict[str, Callable[[float], str]] = {
            "auc": voice.words.percent,
            "log_error": voice.amounts.rough,
        }
        return {
            key: AccuracyDigest(key, one, texts.get(key, partial(amount_text, voice))(one.value))
            for key, one in self.figures.headline.items()
        }

    @staticmethod
    def index_answer(voice: Voice, digests: Mapping[str, Any]) -> tuple[Paragraph, Paragraph] | None:
        shared = [key for key in next(iter(digests.values())) if all(key in one for one in digests.values())]
        if not shared or len(digests) < 2:
            return None
        key, say = shared[0], voice.say
        digests = {name: one[key] for name, one in digests.items()}
        ranked = sorted(digests, key=lambda name: digests[name].estimate.value, reverse=key == "auc")
        ends = {"first": voice.words("level", name=ranked[0]), "last": voice.words("level", name=ranked[-1])}
        test = heterogeneity([_comparable(digest) for digest in digests.values()])
        differ = test is not None and test.p_value < 1 - voice.spec.model.confidence
        figures = say(
            "validation.index.auc" if key == "auc" else "validation.index.error",
            None,
            best=digests[ranked[0]].text,
            worst=digests[ranked[-1]].text,
            **ends,
        )
        lead = say("validation.index.differ" if differ else "validation.index.alike", None, **ends)
        return Paragraph(figures, lead), Paragraph(say("validation.cause"), say("summary.cause"))

    @cached_property
    def _headline(self) -> tuple[str, str, KeyFigure | None]:
        """The answer, its doubt, and its figure."""
        say, percent, sorting = self.say, self.voice.words.percent, self.figures.discrimination
        if "auc" in self.figures.headline:
            auc = self.figures.headline["auc"]
            grade = auc_grade(auc.value) if auc.low > 0.5 else "unclear" if auc.value >= _WEAK_AUC else "none"
            headline = say(f"validation.headline.auc.{grade}", unseen=self._unseen)
            if auc.high < 0.5:  # in a balanced table, leaving a case out tips the rest against it
                return headline, "", None
            share, low, high = self._auc_figures(auc)
            return (
                headline,
                say("validation.auc", share=share, low=low, high=high),
                KeyFigure(share, say("validation.figure.auc"), not self.figures.accuracy.is_weak),
            )
        if sorting and is_told_as_share(self.voice):
            key = "validation.headline.top" + ".none" * self.figures.accuracy.is_weak
            return (
                say(key, unseen=self._unseen, share=percent(sorting.caught)),
                self._top_tenth("validation.top.told"),
                KeyFigure(
                    percent(sorting.caught), say("validation.figure.top"), not self.figures.accuracy.is_weak
                ),
            )
        errors = self.figures.accuracy.in_unit
        amount: Callable[[float], str] = partial(amount_text, self.voice)
        low, high = _ends(self.voice, self.figures.headline["error"])
        has_range = low != high and errors.held_out <= largest_error_told(self.voice)
        span = say("validation.error.range", low=low, high=high) if has_range else None
        if self._is_uneven and (logs := self.figures.accuracy.in_logs):
            errors, amount, span = logs, self.voice.amounts.rough, self._usual_errors()
        error, baseline = amount(errors.held_out), amount(errors.baseline)
        gain = 1 - errors.held_out / errors.baseline if errors.baseline else 0.0
        grade = (
            "better"
            if gain >= _SLIGHT_GAIN
            else "same"
            if error == baseline
            else "slight"
            if gain > 0
            else "worse"
        )
        guess = say(f"validation.guess.{self.figures.accuracy.guess}")
        headline = say(
            f"validation.headline.{grade if errors.held_out else 'exact'}",
            y=self._response,
            unseen=self._unseen,
            error=error,
            baseline=baseline,
            guess=guess,
        )
        doubt = sentences(span, say("validation.luck") if grade == "better" and self._may_be_luck else None)
        return (
            headline,
            doubt,
            KeyFigure(f"±{error}", say("validation.figure.error"), not self.figures.accuracy.is_weak),
        )

    def _details(self) -> Iterator[str]:
        found, voice, say = self.figures, self.voice, self.say
        errors, logs, sorting = found.accuracy.in_unit, found.accuracy.in_logs, found.discrimination
        if self._is_uneven and logs:
            yield say("validation.uneven.in_unit", error=amount_text(voice, errors.held_out))
            return
        if logs and logs.held_out:
            yield say(
                "validation.proportion",
                error=voice.amounts.rough(logs.held_out),
                baseline=voice.amounts.rough(logs.baseline),
            )
        if not is_told_as_share(voice) and errors.held_out:
            if usual := sentences(
                say("validation.uneven") if self._is_uneven else None, self._usual_errors()
            ):
                yield usual
            # A log predicts the typical value, which lies under the average by design.
            if abs(found.bias) >= _PLAIN_BIAS * errors.held_out and found.accuracy.scheme.time and not logs:
                side = "high" if found.bias > 0 else "low"
                yield say(f"validation.bias.{side}", size=amount_text(voice, abs(found.bias)))
        if sorting and ("auc" in found.headline or not is_told_as_share(voice)):
            yield self._top_tenth("validation.top")
        elif sorting:
            error, baseline = (voice.words.figure(size, 2) for size in (errors.held_out, errors.baseline))
            yield say("validation.single", error=error, baseline=baseline)

    def _auc_figures(self, auc: Estimate) -> list[str]:
        """With the fewest places that tell its limits apart."""
        percent = self.voice.words.percent
        places = next((n for n in (0, 1) if percent(auc.low, n) != percent(auc.high, n)), 2)
        return [percent(figure, places) for figure in auc.figures]

    def _usual_errors(self) -> str | None:
        voice, found = self.voice, self.figures
        if not found.usual_errors[1]:
            return None
        amount = voice.amounts.rough if found.accuracy.in_logs else partial(amount_text, voice)
        half, most = map(amount, found.usual_errors)
        return self.say("validation.usual", half=half, most=most)

    @property
    def _is_uneven(self) -> bool:
        """Whether a few rows make up the error in the response's unit, so that it is typical of none."""
        return self.figures.accuracy.in_unit.held_out > _UNEVEN_ERRORS * self.figures.mean_absolute_error

    def _top_tenth(self, key: str) -> str:
        sorting, voice = self.figures.discrimination, self.voice
        assert sorting is not None
        values = voice.scale.to_response([sorting.top, sorting.overall]).tolist()
        top, overall = (voice.amounts.level(value, values[1] / 2) for value in values)
        top = voice.words.percent(1) if sorting.auc is not None and sorting.top >= 1 else top
        return self.say(
            key, share=voice.words.percent(sorting.caught), top=top, overall=voice.amounts.bare(overall)
        )

    def _reliability(self) -> Paragraph:
        """Whether the ranges held or, for what has none, the chances came true."""
        found, voice, say = self.figures, self.voice, self.say
        if found.coverage is not None:
            # Ranges of whole numbers always hold more than they claim.
            is_wide = (
                1 - found.coverage < (1 - voice.spec.model.confidence) / 3 and not voice.scale.is_averaged
            )
            is_wide = is_wide and found.accuracy.tested >= _ROWS_TO_CALL_WIDE
            key = "validation.held" + ".short" * found.are_ranges_short + ".wide" * is_wide
            return Paragraph(say(key, share=voice.words.percent(found.coverage)), say("validation.held.lead"))
        if voice.scale.is_averaged:
            text = say("validation.calibrated", gap=voice.amounts.rough(found.bands.gap))
            return Paragraph(text, say("validation.calibrated.lead"))
        share = voice.words.percent(max(found.accuracy.judged.explained, 0))
        return Paragraph(say("validation.explained", share=share), say("summary.fit"))

    def _verdict_reason(self) -> str | None:
        judgement = self.result.judgement
        if judgement.verdict != "unreliable":
            return None
        names = (
            finding_name(self.voice, one.code) for one in judgement.warnings if one.severity == "serious"
        )
        return self.say("validation.verdict.unreliable", names=self.voice.words.listed(names, 4))

    def _next_step(self) -> str:
        if is_told_as_share(self.voice):
            return self.say("validation.next.sort")
        return self.say("validation.next.luck" if self._may_be_luck else "validation.next.use")

    @property
    def _may_be_luck(self) -> bool:
        errors = self.figures.accuracy.judged
        is_plain = errors.held_out <= (1 - _PLAIN_GAIN) * errors.baseline
        return not (is_plain or errors.is_gain_clear(self.voice.spec.model.confidence))

    @property
    def _response(self) -> str:
        """Events out of a size are predicted as a count."""
        return (self.voice.response if is_told_as_share(self.voice) else response_quantity(self.voice)).noun

    @property
    def _unseen(self) -> str:
        scheme = self.figures.accuracy.scheme
        return self.say(f"unseen.{scheme.method}", other=self.voice.label(scheme.unit) if scheme.unit else "")


def _caveat(warning: CautionExplanation[Any]) -> str | None:
    stake = warning.finding.stake
    if isinstance(stake, ErrorStake) and stake.stricter_test:
        test = stake.stricter_test
        return warning.say(
            f"validation.caveat.{test.method}", other=warning.voice.label(test.time or test.unit or "")
        )
    return warning.caveat() if warning.doubts_accuracy else None


def _ends(voice: Voice, error: Estimate) -> tuple[str, str]:
    """To the two digits of the error itself."""
    value, low, high = (size * response_scaling(voice) for size in error.figures)
    places = max(places_for(value, 2), places_for(low, 1))
    first, second = (response_quantity(voice).fixed_amount(end, places) for end in (low, high))
    return first, second


def _comparable(digest: AccuracyDigest) -> Estimate:
    """An error's logarithm is nearly normal."""
    found = digest.estimate
    if digest.key == "auc" or not found.value:
        return found
    return replace(found, value=math.log(found.value), std_error=found.std_error / found.value)


PRESENTATION = ValidationPresentation
