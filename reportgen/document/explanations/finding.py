"""The contract of a check's `explain` module.

Its `EXPLANATION` derives from the class for the worst severity that the check can give, and so cannot
be made until it has all that such a finding needs.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from importlib import import_module
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

from msgspec import Struct

from reportgen.checks.engine.finding import Finding, Refit
from reportgen.checks.engine.stakes import ErrorStake
from reportgen.document.blocks import Block, Picture
from reportgen.document.chart import Chart
from reportgen.document.pictures.refits import two_estimates
from reportgen.document.sentences.comparisons import step_phrase
from reportgen.document.sentences.stakes import stake_sentence
from reportgen.language.voice import Voice
from reportgen.language.words import sentences
from reportgen.results.result import Result
from reportgen.spec.terms import Factor
from reportgen.spec.transforms import LOG
from reportgen.spec.write import as_yaml

E = TypeVar("E")

DiagnosticPlot = Literal["residuals", "qq", "spread", "influence"]
_PROOF_HEIGHT = 165.0


class Proof(Struct, frozen=True, eq=False):
    chart: Chart
    caption: str


class Advice(Struct, frozen=True):
    text: str
    spec_lines: str | None = None


class NoteExplanation(ABC, Generic[E]):
    diagnostic_plots: ClassVar[tuple[DiagnosticPlot, ...]] = ()  # those of the appendix that show it
    is_about_equation: ClassVar[bool] = False  # it is told beside the equation, not among the warnings
    is_rival: ClassVar[bool] = False  # it offers another explanation of the link
    doubts_accuracy: ClassVar[bool] = False  # its caveat holds for the error of predictions too

    def __init__(self, voice: Voice, result: Result, finding: Finding) -> None:
        self.voice, self.result, self.finding, self.say = voice, result, finding, voice.say
        self.evidence = cast(E, finding.evidence)

    @property
    def name(self) -> str:
        return finding_name(self.voice, self.finding.code)

    @abstractmethod
    def seen(self) -> str:
        """What was found."""

    def text(self) -> str:
        if cause := self.finding.explained_by:
            return sentences(
                self.seen(), self.say("finding.explained_by", other=finding_name(self.voice, cause))
            )
        return sentences(
            self.seen(), stake_sentence(self.voice, self.finding, self.remedy) or self.consequence()
        )

    def remedy(self) -> str:
        """How the refit differs from the user's model, to open a sentence or to head a row."""
        return self.say(f"remedy.{self.finding.code}")

    def compared(self) -> str:
        """What the refit's two figures are the difference for."""
        return step_phrase(self.voice, self.result.focus)

    @property
    def quotable_refit(self) -> Refit | None:
        """Unless one of its two figures is past any that the rows could give."""
        refit = self.finding.refit
        is_wild = refit and any(map(self.result.model.is_impossible, (refit.before, refit.after)))
        return None if is_wild else refit

    def consequence(self) -> str | None:
        """What the refit does to the answer."""
        finding, refit, amounts = self.finding, self.finding.refit, self.voice.amounts
        if refit and self.result.model.is_impossible(refit.before):
            return None
        if refit is None or self.result.model.is_impossible(refit.after):
            is_undefined = finding.is_warning if refit else finding.consequence == "undefined"
            return self.say("consequence.undefined", remedy=self.remedy()) if is_undefined else None
        if refit.view.has_only_rounding and finding.consequence == "little":
            return None
        outcome = "figure" if refit.after.is_clear else "unclear"
        before, after = amounts.signed(refit.before), amounts.signed(refit.after)
        limits = amounts.difference(refit.after)
        if finding.consequence == "little" or before == after:
            outcome = "little" if refit.before.is_clear or refit.after.is_clear else "unclear_either_way"
        if limits.low == limits.high:
            outcome = "little" if before == after else "exact"
        return self.say(
            f"consequence.{outcome}" + ".same" * (outcome == "little" and before == after),
            remedy=self.remedy(),
            per=self.compared(),
            before=before,
            after=after,
            range=amounts.signed_range(refit.after),
        )

    def closer_fit(self) -> str | None:
        """What the refit does to the residuals, for a remedy that changes the model's shape."""
        refit, size = self.finding.refit, self.voice.amounts.residual_size
        if refit is None or refit.view.events:
            return NoteExplanation.consequence(self)
        before, after = (
            size(refit.residual_sd_before),
            size(0 if refit.view.has_only_rounding else refit.view.residual_sd),
        )
        key = "consequence.miss.same" if before == after else "consequence.miss"
        return self.say(key, remedy=self.remedy(), before=before, after=after)

    def ranges_sentence(self, are_corrected: bool) -> str:
        return self.say("finding.ranges.allow" if are_corrected else "finding.ranges.ignore")


class CautionExplanation(NoteExplanation[E]):
    @abstractmethod
    def caveat(self) -> str | None:
        """A headline travels alone, so it carries any caution that changes what it means."""

    @abstractmethod
    def proof(self, height: float) -> Proof | None:
        """None where no picture would add to the words."""

    def before_and_after(self) -> Proof | None:
        """The proof of a finding that has only its refit to show."""
        if (refit := self.quotable_refit) is None:
            return None
        return Proof(two_estimates(self.voice, refit, self.remedy()), self.say("caption.differences"))

    @abstractmethod
    def advice(self) -> Advice: ...

    @property
    def takes_page_one(self) -> bool:
        """Whether the plain picture would mislead."""
        return self.finding.severity == "serious"

    def next_step(self) -> str:
        """One thing that the reader of page one can do about it."""
        stake = self.finding.stake
        if isinstance(stake, ErrorStake) and stake.stricter_test:
            return self.say(f"next.test.{stake.stricter_test.method}")
        return self.say(f"next.{self.finding.code}")

    def further_proof(self) -> Iterable[Block]:
        return ()

    def picture(self, height: float = _PROOF_HEIGHT) -> Picture | None:
        if (proof := self.proof(height)) is None:
            return None
        title = self.say(f"proof.{self.finding.code}", len(self.finding.rows) or 1)
        return Picture(title, proof.caption, self.text(), proof.chart)

    def usual_advice(self, spec_lines: str | None = None) -> Advice:
        return Advice(self.say(f"finding.{self.finding.code}.advice"), spec_lines)

    def refitted_predictors(self) -> str | None:
        """The spec's line for the refit's terms."""
        refit = self.finding.refit
        return f"predictors: {as_yaml(refit.view.formula.entries)}" if refit else None

    def log_advice(self) -> Advice:
        logged = Factor(self.voice.formula.response.variable, LOG)
        return Advice(self.say("finding.log.advice"), f"response: {as_yaml(logged.entry)}")

    def covariance_advice(self, options: str) -> Advice:
        return Advice(self.say("finding.errors.advice"), f"model: {{{options}}}")


class SeriousExplanation(CautionExplanation[E]):
    leads_its_remedy: ClassVar[bool] = (
        False  # like a rival's, its headline stands if the remedy leaves no link
    )

    @abstractmethod
    def headline(self) -> str:
        """In place of the answer that it spoils."""


def finding_name(voice: Voice, code: str) -> str:
    return voice.say(f"finding.{code}.name")


def explain(voice: Voice, result: Result, finding: Finding) -> NoteExplanation[Any]:
    kind: type[NoteExplanation[Any]] = import_module(f"reportgen.checks.{finding.code}.explain").EXPLANATION
    return kind(voice, result, finding)


def explain_warning(voice: Voice, result: Result, finding: Finding) -> CautionExplanation[Any]:
    explanation = explain(voice, result, finding)
    assert isinstance(explanation, CautionExplanation), finding.code
    return explanation


def explain_all(voice: Voice, result: Result) -> list[NoteExplanation[Any]]:
    return [explain(voice, result, finding) for finding in result.judgement.findings]


def explain_warnings(voice: Voice, result: Result) -> list[CautionExplanation[Any]]:
    return [explain_warning(voice, result, finding) for finding in result.judgement.warnings]


def explain_serious(voice: Voice, result: Result) -> SeriousExplanation[Any] | None:
    """The finding that rewrites the headline, if there is one."""
    if not result.is_unreliable:
        return None
    explanation = explain(voice, result, result.judgement.warnings[0])
    assert isinstance(explanation, SeriousExplanation), explanation.finding.code
    return explanation


def pictured_warning(voice: Voice, result: Result) -> CautionExplanation[Any] | None:
    """The one whose proof takes page one's picture, because the plain one would mislead."""
    warnings = explain_warnings(voice, result)
    return next((one for one in warnings if one.takes_page_one), None)


def adopted_rival(voice: Voice, result: Result) -> SeriousExplanation[Any] | None:
    """A rival explanation that the corrected model takes in. What it does to the link is then the news."""
    serious = explain_serious(voice, result) if result.remedy else None
    return serious if serious and (serious.is_rival or serious.leads_its_remedy) else None
