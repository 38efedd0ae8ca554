"""ANCOVA: the groups' means before and after adjustment, and the differences between them."""

import math
from collections.abc import Iterable, Iterator

from reportgen.analyses.ancova.compute import MOST_LEVELS_FOR_ALL_PAIRS, Ancova
from reportgen.document.blocks import Block, Grid, Heading, Paragraph
from reportgen.document.explanations.analysis import Presentation
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.figures import Json, estimate_json
from reportgen.results.result import Result

_MOST_LEVELS = 40


class AncovaPresentation(Presentation[Ancova]):
    json_key, section, glossary = "ancova", "predictors", ("adjusted_mean",)

    def blocks(self) -> Iterator[Block]:
        return _blocks(self.voice, self.result, self.figures)

    def answer(self) -> None:
        return None

    def compared_category(self) -> str:
        return self.figures.variable

    def shares_note(self) -> str:
        return self.say("fit.shares.ancova")

    def sums_of_squares(self) -> Iterable[tuple[str, float, int]]:
        df = self.result.test.df - (len(self.figures.means) - 1)
        return [(self.say("ss.covariates"), self.figures.ss_covariates, df)]

    def json(self) -> Json:
        ancova = self.figures
        return {
            "variable": ancova.variable,
            "adjusted_means": [
                {
                    "level": mean.level,
                    "rows": mean.count,
                    "raw_mean": mean.raw,
                    **estimate_json(mean.adjusted),
                }
                for mean in ancova.means
            ],
            "differences": [
                {"level": gap.level, "against": gap.against, **estimate_json(gap.estimate)}
                for gap in ancova.differences
            ],
            "ss_covariates": ancova.ss_covariates,
            "ss_between": ancova.ss_between,
            "ss_residual": ancova.ss_residual,
            "equal_slopes_p_value": ancova.equal_slopes and ancova.equal_slopes.p_value,
        }


def _blocks(voice: Voice, result: Result, ancova: Ancova) -> Iterator[Block]:
    say, x = voice.say, voice.label(ancova.variable)
    covariates = voice.labels([name for name in voice.formula.predictors if name != ancova.variable], 4)
    shares = {
        name: voice.words.percent(max(ss, 0) / result.model.ss_total)
        for name, ss in (
            ("covariates", ancova.ss_covariates),
            ("between", ancova.ss_between),
            ("residual", ancova.ss_residual),
        )
    }
    yield Heading(say("ancova.heading", x=x))
    yield Paragraph(
        sentences(
            say("ancova.about", others=covariates),
            say("ancova.shares", others=covariates, **shares),
            _slopes(voice, result, ancova),
        )
    )
    rest = say("table.rest_in_results") if len(ancova.means) > _MOST_LEVELS else None
    middle = voice.scale.centre
    head = (
        say("head.group"),
        say("head.rows"),
        say(f"head.raw.{middle}"),
        say(f"head.adjusted.{middle}"),
        say("head.range"),
    )
    yield Grid(say("ancova.means"), head, tuple(_mean_rows(voice, ancova)), note=rest)
    if len(ancova.differences) > 1:
        rows = tuple(
            (
                say("ancova.pair", group=gap.level, reference=gap.against),
                voice.amounts.signed(gap.estimate),
                voice.amounts.signed_range(gap.estimate),
                voice.words.p_value(gap.estimate.p_value),
            )
            for gap in ancova.differences[: _MOST_LEVELS - 1]
        )
        only_reference = (
            say("ancova.reference_only") if len(ancova.means) > MOST_LEVELS_FOR_ALL_PAIRS else None
        )
        note = sentences(say("ancova.corrected", len(ancova.differences)), only_reference, rest)
        head_of_pairs = (say("head.comparison"), say("head.difference"), say("head.range"), say("head.p"))
        yield Grid(say("ancova.differences"), head_of_pairs, rows, note=note)


def _mean_rows(voice: Voice, ancova: Ancova) -> Iterator[tuple[str, ...]]:
    rank = voice.quantity(ancova.variable).rank
    for mean in sorted(ancova.means, key=lambda mean: rank(mean.level))[:_MOST_LEVELS]:
        adjusted = voice.amounts.expected(mean.adjusted)
        raw = voice.amounts.expected(mean.adjusted.moved_to(mean.raw)).value
        yield (
            mean.level,
            voice.words.integer(mean.count),
            raw,
            adjusted.value,
            voice.amounts.range_of(adjusted),
        )


def _slopes(voice: Voice, result: Result, ancova: Ancova) -> str:
    test = ancova.equal_slopes
    if test is None or math.isnan(test.p_value):
        return voice.say("ancova.slopes.untested")
    is_found = any(finding.code == "unequal_slopes" for finding in result.judgement.findings)
    state = "differ" if is_found else "hint" if result.is_clear(test) else "equal"
    return voice.say(f"ancova.slopes.{state}", p=voice.words.p_statement(test.p_value))


PRESENTATION = AncovaPresentation
