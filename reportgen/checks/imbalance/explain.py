"""The finding in words, with its advice."""

from reportgen.checks.imbalance.detect import Imbalance
from reportgen.document.explanations.finding import Advice, CautionExplanation
from reportgen.language.words import sentences


class ImbalanceExplanation(CautionExplanation[Imbalance]):
    def seen(self) -> str:
        voice, found = self.voice, self.evidence.plainest
        name, (_, *others) = found.variable, self.finding.variables
        if found.arms:
            here, there = (voice.group(voice.plan.focus, arm) for arm in found.arms)
        else:
            here, there = self.say("imbalance.lower_half"), self.say("imbalance.upper_half")
        first, second = map(
            voice.quantity(name).value if found.level is None else voice.words.percent, found.means
        )
        level = "" if found.level is None else voice.group(name, found.level)
        is_allowed_for = set(self.finding.variables) <= set(voice.formula.predictors)
        return sentences(
            self.say(
                "finding.imbalance.seen" + ".blocks" * bool(voice.formula.within), other=voice.label(name)
            ),
            self.say(
                "finding.imbalance.share" if level else "finding.imbalance.mean",
                group=level,
                first=first,
                second=second,
                here=here,
                there=there,
            ),
            self.say("finding.imbalance.also", names=voice.labels(others)) if others else None,
            self.say("finding.imbalance.allowed" if is_allowed_for else "finding.imbalance.not_allowed"),
        )

    def caveat(self) -> str:
        return self.say("caveat.imbalance", other=self.voice.label(self.evidence.plainest.variable))

    def proof(self, height: float) -> None:
        return None

    def advice(self) -> Advice:
        return self.usual_advice()


EXPLANATION = ImbalanceExplanation
