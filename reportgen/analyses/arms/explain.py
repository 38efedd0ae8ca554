"""The arms of an experiment, as a line of page one, a table and JSON."""

from collections.abc import Iterator

from reportgen.analyses.arms.compute import Arm
from reportgen.document.blocks import Block, Grid, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.inference.estimates import Estimate
from reportgen.language.amounts import Amounts
from reportgen.language.symbols import NOTHING
from reportgen.language.words import magnitude, sentences
from reportgen.results.figures import Json, estimate_json
from reportgen.spec.transforms import LOG

_MOST_ON_PAGE_ONE = 4


class ArmsPresentation(Presentation[tuple[Arm, ...]]):
    json_key, section = "arms", "predictors"

    def lines(self) -> Iterator[Paragraph]:
        if len(self.figures) <= _MOST_ON_PAGE_ONE and self._is_counted:
            number = self.voice.words.number
            arms = (
                self.say(
                    "arms.one",
                    arm=self.voice.group(self.voice.plan.focus, arm.value),
                    events=number(arm.events, 12),
                    size=number(arm.size, max(magnitude(arm.size) + 1, 3)),
                )
                for arm in self.figures
            )
            yield Paragraph("; ".join(arms) + ".", self.say("arms.lead"))

    def blocks(self) -> Iterator[Block]:
        voice, amounts = self.voice, self.voice.amounts

        def with_range(told: Amounts, estimate: Estimate | None) -> str:
            return f"{told.signed(estimate)} ({told.signed_range(estimate)})" if estimate else NOTHING

        rows = tuple(
            (
                voice.focus.value(arm.value),
                voice.words.integer(round(arm.size)),
                voice.words.integer(round(arm.events)) if self._is_counted else NOTHING,
                amounts.expected(arm.expected).value,
                with_range(amounts, arm.difference),
                with_range(amounts.relative, arm.log_ratio),
            )
            for arm in self.figures
        )
        head = tuple(
            self.say(f"head.{key}") for key in ("arm", "size", "events", "estimate", "difference", "lift")
        )
        is_adjusted = len(voice.formula.predictors) > 1
        note = sentences(self.say("arms.note"), self.say("caption.adjusted") if is_adjusted else None)
        yield Grid(self.say("table.arms"), head, rows, note=note)

    def json(self) -> Json:
        def described(arm: Arm) -> Json:
            ratio = arm.log_ratio and (LOG.invert(arm.log_ratio.figures) - 1).tolist()
            return {
                "arm": self.voice.focus.value(arm.value),
                "size": arm.size,
                "events": arm.events,
                "expected": arm.expected.value,
                "difference": arm.difference and estimate_json(arm.difference),
                "lift": ratio and dict(zip(("estimate", "ci_low", "ci_high"), ratio, strict=True)),
            }

        return {"groups": [described(arm) for arm in self.figures]}

    def answer(self) -> None:
        return None

    def compared_category(self) -> str | None:
        return self.voice.plan.focus if self.voice.plan.focus in self.result.model.categories else None

    @property
    def _is_counted(self) -> bool:
        return bool(self.result.model.events and self.result.model.events.totals.is_counted)


PRESENTATION = ArmsPresentation
