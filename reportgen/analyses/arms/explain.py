"""The arms of an experiment, as a line of page one, a table and JSON."""

from collections.abc import Iterable, Iterator
from statistics import median

from msgspec.structs import replace

from reportgen.analyses.arms.compute import Arm
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation, presentations
from reportgen.language.labels import is_cryptic
from reportgen.language.words import magnitude, sentences
from reportgen.results.figures import Json, estimate_json
from reportgen.spec.transforms import LOG

_MOST_ON_PAGE_ONE = 4


class ArmsPresentation(Presentation[tuple[Arm, ...]]):
    json_key, section = "arms", "predictors"

    def lines(self) -> Iterator[Paragraph]:
        if len(self.figures) <= _MOST_ON_PAGE_ONE:
            is_raw = len(self.voice.formula.predictors) > 1 and not self._is_counted
            lead = self.say("arms.lead.raw" if is_raw else "arms.lead")
            yield Paragraph("; ".join(map(self._in_brief, self._in_order(self.figures))) + ".", lead)

    def blocks(self) -> Iterator[Block]:
        voice, amounts, has_events = self.voice, self.voice.amounts, bool(self.result.model.events)
        # Where page one has given the arms of a plain trial of two, a table would only repeat it.
        if self._is_left_to_others or (not has_events and len(self.figures) == 2 and not self._is_adjusted):
            return

        reach = median(arm.expected.half_width for arm in self.figures)  # one format for the column

        def cells(arm: Arm) -> dict[str, str]:
            found = {"arm": voice.focus.value(arm.value), "size": voice.words.integer(round(arm.size))}
            if self._is_counted:
                found["events"] = voice.words.integer(round(arm.events or 0))
            else:
                found[f"raw.{voice.scale.centre}"] = self._observed(arm)
            # A corrected model's answer must not stand beside the figures that it replaces.
            if self.result.remedy:
                return found
            if has_events or self._is_adjusted or voice.plan.focus in self.result.model.numbers:
                found["estimate"] = self._rounded(arm, arm.expected.value, reach)
            found["difference"] = amounts.signed_with_range(arm.difference)
            return found | ({"lift": amounts.relative.signed_with_range(arm.log_ratio)} if has_events else {})

        rows = [cells(arm) for arm in (self.figures[0], *self._in_order(self.figures[1:]))]
        note = sentences(
            self.say("arms.note" if has_events else "arms.note.measured"),
            self.say("caption.adjusted") if self._is_adjusted else None,
        )
        head = tuple(self.say(f"head.{key}") for key in rows[0])
        body = tuple(tuple(row.values()) for row in rows)
        yield Grid(self.say("table.arms"), head, body, note=None if self.result.remedy else note)

    def json(self) -> Json:
        def described(arm: Arm) -> Json:
            ratio = arm.log_ratio and (LOG.invert(arm.log_ratio.figures) - 1).tolist()
            return {
                "arm": self.voice.focus.cell(arm.value),
                "size": arm.size,
                "events": arm.events,
                "observed": arm.observed,
                "expected": arm.expected.value,
                "difference": arm.difference and estimate_json(arm.difference),
                "lift": ratio and dict(zip(("estimate", "ci_low", "ci_high"), ratio, strict=True)),
            }

        return {"groups": [described(arm) for arm in self.figures]}

    def answer(self) -> None:
        return None

    def compared_category(self) -> str | None:
        focus = self.voice.plan.focus
        # The comparisons at each value of a crossed predictor are not in its table.
        is_whole = self.result.model.events or not self.result.focus.moderations
        return focus if focus in self.result.model.categories and is_whole else None

    def _in_order(self, arms: Iterable[Arm]) -> list[Arm]:
        return sorted(arms, key=lambda arm: self.voice.focus.rank(arm.value))

    def _in_brief(self, arm: Arm) -> str:
        voice, number = self.voice, self.voice.words.number
        name = voice.group(voice.plan.focus, arm.value)
        # Beside "Control", "Low" needs no label.
        if not all(is_cryptic(voice.focus.value(one.value)) for one in self.figures):
            name = voice.words("level", name=voice.focus.value(arm.value))
        if self._is_counted:
            size = number(arm.size, max(magnitude(arm.size) + 1, 3))
            return self.say("arms.one", arm=name, events=number(arm.events or 0, 12), size=size)
        size = voice.rows(round(arm.size))
        return self.say(f"arms.measured.{voice.scale.centre}", arm=name, size=size, value=self._observed(arm))

    def _observed(self, arm: Arm) -> str:
        """Rounded as finely as the closest comparison, so that two of them show their difference."""
        rivals = [one.difference.half_width for one in self.figures if one.difference]
        return self._rounded(arm, arm.observed, min(arm.expected.half_width, *rivals))

    def _rounded(self, arm: Arm, value: float, reach: float) -> str:
        narrowed = replace(arm.expected, value=value, low=value - reach, high=value + reach)
        return self.voice.amounts.expected(narrowed).value

    @property
    def _is_adjusted(self) -> bool:
        return len(self.voice.formula.predictors) > 1 or bool(self.voice.formula.units)

    @property
    def _is_left_to_others(self) -> bool:
        """Another analysis has a table of the same groups."""
        others = (
            one for one in presentations(self.voice, self.result) if not isinstance(one, ArmsPresentation)
        )
        return any(one.compared_category() == self.voice.plan.focus for one in others)

    @property
    def _is_counted(self) -> bool:
        return bool(self.result.model.events and self.result.model.events.totals.is_counted)


PRESENTATION = ArmsPresentation
