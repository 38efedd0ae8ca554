"""What matters most, in words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from reportgen.analyses.importance.compute import Importance, Standing
from reportgen.analyses.importance.pictures import ranked_picture
from reportgen.analyses.importance.tables import (
    Direction,
    direction_of,
    is_reversed,
    range_text,
    ranking_table,
)
from reportgen.checks.engine.stakes import OrderStake
from reportgen.data.store import Array
from reportgen.document.blocks import Block, Gallery, KeyFigure, Paragraph, Picture
from reportgen.document.explanations.analysis import OwnAnswer, Presentation
from reportgen.document.explanations.finding import CautionExplanation
from reportgen.document.narrator import answering
from reportgen.document.pictures.relation import relation_picture
from reportgen.document.sections.fit import fit_sentences
from reportgen.document.sentences.effects import is_linked, short_statement
from reportgen.inference.estimates import Estimate
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.figures import Json

_MOST_NAMED = 3  # as joint leaders, and with a line of their own on page one
_MOST_PICTURED = 4
_MOST_LEVELS_PICTURED = 6
_NOTABLE_PART = 0.05
_NEARLY_ALL = 0.9999  # "about" cannot stand before "over 99.99%"
_WEAK = 0.1  # an r² under which the order is of little use


class Leaders(NamedTuple):
    """Of one group, for the index of a batch."""

    labels: tuple[str, ...]  # those that could be first, the largest share first; none if no link is clear


class ImportancePresentation(Presentation[Importance]):
    json_key, section = "importance", "importance"
    omits = ("predictors", "fit", "rival_rankings")

    def answer(self) -> OwnAnswer:
        say, (headline, doubt, figure) = self.say, self._statement()
        return OwnAnswer(
            headline,
            self._runners_up(),
            say("importance.cause.experiment" if self.voice.plan.is_experiment else "importance.cause"),
            self._next_step(),
            self._picture,
            doubt=doubt,
            title=say("importance.question"),
            figure=figure,
            predictor_lines="none",
            fit=self._fit(),
            caveat=self._caveat,
            spoiled=lambda serious: say("importance.spoiled", name=serious.name),
        )

    def lines(self) -> Iterator[Paragraph]:
        """The size of the leading links, which a share does not tell."""
        for one in self._told[:_MOST_NAMED]:
            effect, x = self.result.effects[one.variable], self.voice.label(one.variable)
            if is_linked(self.result, effect):
                aside = self.say("importance.line.reversed", x=x) if is_reversed(effect) else None
                yield Paragraph(sentences(short_statement(self.voice, self.result, effect), aside))
            elif one.part.value >= _NOTABLE_PART and one.part.low > 0:
                yield Paragraph(self.say("importance.line.shared", x=x))

    def blocks(self) -> Iterator[Block]:
        yield Paragraph(self.say("importance.about"))
        yield ranking_table(self.voice, self.result, self.figures, self._direction)
        effects = (self.result.effects[one.variable] for one in self._told)
        pictured = [
            effect
            for effect in effects
            if is_linked(self.result, effect)
            and not effect.moderations
            and len(self.result.model.categories.get(effect.variable, ())) <= _MOST_LEVELS_PICTURED
        ][:_MOST_PICTURED]
        if pictured := pictured[: len(pictured) // 2 * 2]:
            yield Gallery(
                tuple(relation_picture(self.voice, self.result, one, half=True) for one in pictured)
            )

    def json(self) -> list[Json]:
        voice, told = answering(self.voice, self.result)
        corrected = {}
        if self.result.remedy and isinstance(figures := told.analyses.get(self.json_key), Importance):
            mended = type(self)(voice, told, figures, self.result)
            corrected = {one.variable: mended._entry(one) for one in figures.standings}
        own = {one.variable: self._entry(one) for one in self.figures.standings}
        # One that only the correction brings in explains nothing in the spec's own model, and is last there.
        for name in (name for name in corrected if name not in own):
            nothing, last = {"ci_low": 0.0, "ci_high": 0.0}, len(self.figures.standings) + 1
            own[name] = corrected[name] | {
                "share": 0.0,
                **nothing,
                "of_explained": {"estimate": 0.0, **nothing},
            }
            own[name] |= {"best_place": last, "worst_place": last, "direction": "unclear"}
        return [
            entry | {"corrected": corrected.get(name), "added": name not in self.result.effects}
            for name, entry in own.items()
        ]

    def tracked_name(self, key: str) -> str:
        return self.say("importance.tracked", x=self.voice.label(key))

    def tracked_text(self, estimate: Estimate) -> tuple[str, str]:
        return self.voice.words.percent(estimate.value), range_text(self.voice, estimate)

    def tracked_points(self, estimates: list[Estimate]) -> tuple[Array, str]:
        return 100 * np.transpose([one.figures for one in estimates]), self.say("importance.axis")

    def digest(self) -> Leaders | None:
        leaders = self.figures.leaders if self._has_order else ()
        labels = tuple(self.voice.quantity(one.variable).label for one in leaders)
        return None if self.result.is_unreliable else Leaders(labels)

    @staticmethod
    def index_answer(voice: Voice, digests: Mapping[str, Leaders]) -> tuple[Paragraph, Paragraph]:
        return _groups_answer(voice, digests), Paragraph(
            voice.say("importance.cause"), voice.say("index.cause")
        )

    @cached_property
    def _has_order(self) -> bool:
        """Whether anything is explained beyond chance, by all the predictors or by any one."""
        effects, bar = self.result.effects.values(), 1 - self.result.model.confidence
        is_any_clear = any(effect.test.p_value * len(effects) < bar for effect in effects)
        return is_any_clear or self.result.is_clear(self.result.test)

    @cached_property
    def _told(self) -> list[Standing]:
        """Those that may get a sentence or a picture. One that only a remedy brought in keeps its values."""
        if self.result.is_unreliable or not self._has_order:
            return []
        return [one for one in self.figures.standings if one.variable in self.specified.effects]

    def _direction(self, standing: Standing) -> Direction:
        name = standing.variable
        return direction_of(
            self.voice, self.result, self.result.effects[name], name in self.specified.effects
        )

    def _statement(self) -> tuple[str, str, KeyFigure | None]:
        """The headline, its range, and its figure."""
        say, leaders, count = self.say, self.figures.leaders, len(self.figures.standings)
        first = leaders[0]
        part = min(first.part.value, _NEARLY_ALL) if first.part.value < 1 else 1
        own = {"x": self.voice.label(first.variable), "part": self.voice.words.percent(part)}
        if not self._has_order:
            return say("importance.none", count), "", None
        if len(leaders) == 1:
            doubt = say("importance.sole.doubt", count, range=range_text(self.voice, first.part), **own)
            return (
                say("importance.sole", None, **own),
                doubt,
                KeyFigure(own["part"], say("importance.figure"), True),
            )
        if len(leaders) <= _MOST_NAMED and len(leaders) < count:
            parts = self.voice.words.listed(self.voice.words.percent(one.part.value) for one in leaders)
            together = self.voice.words.percent(sum(one.part.value for one in leaders))
            return (
                say("importance.tie", names=self._names(leaders)),
                say("importance.tie.doubt", count, parts=parts),
                KeyFigure(together, say("importance.figure.tie"), True),
            )
        doubt = say("importance.open.doubt", count, range=range_text(self.voice, first.part), **own)
        return say("importance.open", len(leaders) - 1, names=self._names(leaders[1:]), **own), doubt, None

    def _runners_up(self) -> str:
        leaders = self.figures.leaders
        rest = [one for one in self.figures.standings if one not in leaders]
        if not (self._has_order and rest) or len(leaders) > _MOST_NAMED:
            return ""
        if not any(
            one.part.low > 0 or is_linked(self.result, self.result.effects[one.variable]) for one in rest
        ):
            return self.say("importance.next.nothing", len(rest), names=self._names(rest))
        close = [rest[0], *(one for one in rest[1:] if one.places[0] <= len(leaders) + 1)]
        own = {"x": self.voice.label(rest[0].variable), "part": self.voice.words.percent(rest[0].part.value)}
        if len(close) == 1:
            return self.say("importance.next", None, **own)
        return self.say("importance.next.tie", len(close) - 1, names=self._names(close[1:]), **own)

    def _next_step(self) -> str:
        leaders = self.figures.leaders
        if not self._has_order or (not self.result.model.events and self.figures.explained < _WEAK):
            return self.say("importance.step.elsewhere")
        if len(leaders) > _MOST_NAMED or leaders == self.figures.standings:
            return self.say("importance.step.more_data")
        key = "importance.step.tie" if leaders[1:] else "importance.step"
        return self.say(key, x=self.voice.label(leaders[0].variable))

    def _fit(self) -> Paragraph | None:
        model, formula = self.result.model, self.voice.formula
        if model.events or self.result.is_unreliable:
            return None
        share = self.voice.words.percent(self.figures.explained)
        key = "importance.fit.within" if formula.within else "importance.fit"
        told = self.say(
            key, len(self.figures.standings), share=share, names=self.voice.labels(formula.within)
        )
        rating = list(fit_sentences(self.voice, self.result))[1:-1] if not formula.units else []
        return Paragraph(sentences(told, *rating), self.say("summary.fit"))

    def _caveat(self, warning: CautionExplanation[Any]) -> str | None:
        # A rival with no caveat of its own may only echo the response.
        if not self._has_order or (warning.is_rival and not warning.caveat()):
            return None
        match warning.finding.stake:
            case OrderStake((first, second)):
                names = {"first": self.voice.label(first), "second": self.voice.label(second)}
                return self.say("importance.caveat.swap", None, name=warning.name, **names)
        return self.say("importance.caveat", name=warning.name)

    def _picture(self, height: float) -> Picture:
        is_sound = self._has_order and not self.result.is_unreliable
        arrows = {one.variable: self._direction(one).arrow for one in self.figures.standings if is_sound}
        return ranked_picture(
            self.voice, self.figures, {k: v for k, v in arrows.items() if v}, is_sound, height
        )

    def _entry(self, standing: Standing) -> Json:
        forms = self.voice.formula.factors_of(standing.variable)
        return {
            "term": forms[0].name if len(forms) == 1 else standing.variable,
            "variable": standing.variable,
            **dict(zip(("share", "ci_low", "ci_high"), standing.share.figures, strict=True)),
            "of_explained": dict(zip(("estimate", "ci_low", "ci_high"), standing.part.figures, strict=True)),
            "best_place": standing.places[0],
            "worst_place": standing.places[1],
            "direction": self._direction(standing).kind,
        }

    def _names(self, standings: Sequence[Standing]) -> str:
        return self.voice.words.listed((self.voice.label(one.variable) for one in standings), _MOST_NAMED)


def _groups_answer(voice: Voice, digests: Mapping[str, Leaders]) -> Paragraph:
    """Groups differ only where each has a clear lead that rules out the other's."""
    say, words = voice.say, voice.words
    ordered = {group: one.labels for group, one in digests.items() if one.labels}
    unclear = len(digests) - len(ordered)
    aside = say("importance.index.unclear", unclear) if unclear else None
    if not ordered:
        return Paragraph("", say("importance.index.none"))
    firsts = Counter(labels[0] for labels in ordered.values())
    possible = Counter(label for labels in ordered.values() for label in labels)
    best = max(sorted(possible), key=lambda label: (possible[label], firsts[label]))
    clear = sum(labels == (best,) for labels in ordered.values())
    tally = say(
        "importance.index.tally",
        len(ordered),
        name=best,
        clear=words.integer(clear),
        tied=words.integer(possible[best] - clear),
    )
    if possible[best] == len(ordered):
        key = "importance.index.all" if clear == len(ordered) else "importance.index.alike"
        return Paragraph(sentences(None if clear == len(ordered) else tally, aside), say(key, name=best))
    apart = (
        say(
            "importance.index.group",
            group=words("level", name=group),
            names=words.listed(labels, _MOST_NAMED),
        )
        for group, labels in ordered.items()
        if best not in labels
    )
    others = say("importance.index.others", groups="; ".join(list(apart)[:_MOST_PICTURED]))
    return Paragraph(sentences(tally, others, aside), say("importance.index.differ"))


PRESENTATION = ImportancePresentation
