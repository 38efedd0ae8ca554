"""Each finding in words: what was seen, and what it does to the answer."""

from reportgen.checks import finding as kinds
from reportgen.checks.finding import Finding
from reportgen.narrative.effects import step_phrase
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences

_WORTH_SAYING = 0.9  # a typical miss that falls to this share, or less, is mentioned


def finding_name(voice: Voice, finding: Finding) -> str:
    return voice.say(f"finding.{finding.code}.name")


def finding_text(voice: Voice, finding: Finding) -> str:
    if finding.explained_by:
        cause = voice.say(f"finding.{finding.explained_by}.name")
        return sentences(seen(voice, finding), voice.say("finding.explained_by", other=cause))
    return sentences(seen(voice, finding), consequence(voice, finding))


def seen(voice: Voice, finding: Finding) -> str:
    say, words, errors = voice.say, voice.words, voice.estimation.inference.errors
    key = f"finding.{finding.code}.seen"
    match evidence := finding.evidence:
        case kinds.Curvature():
            return say(key, x=voice.label(evidence.variable))
        case kinds.UnevenSpread():
            along = voice.label(evidence.along) if evidence.along else say("estimated_response")
            is_category = evidence.along in voice.fit.design.categories
            where = "groups" if is_category else "high" if evidence.widens else "low"
            ranges = say(f"finding.ranges.{'ignore' if errors.kind == 'classical' else 'allow'}")
            return sentences(say(f"{key}.{where}", x=along, ratio=words.number(evidence.ratio, 2)), ranges)
        case kinds.InfluentialPoint() if (
            finding.variables and voice.table.plan.focus not in finding.variables
        ):
            names = voice.row_names(finding.rows, evidence.count)
            return say(f"{key}.other", evidence.count, names=names, others=voice.labels(finding.variables))
        case kinds.Outlier() | kinds.HighLeverage() | kinds.InfluentialPoint():
            return say(key, evidence.count, names=voice.row_names(finding.rows, evidence.count))
        case kinds.NonNormalErrors():
            return say(f"{key}.{evidence.shape}")
        case kinds.Autocorrelation():
            way = "positive" if evidence.lag_one > 0 else "negative"
            ranges = say(f"finding.ranges.{'allow' if errors.kind == 'hac' else 'ignore'}")
            return sentences(
                say(f"{key}.{way}", share=words.percent(min(abs(evidence.lag_one), 0.99))), ranges
            )
        case kinds.GroupedRows():
            ranges = say(f"finding.ranges.{'allow' if errors.kind == 'cluster' else 'ignore'}")
            return sentences(say(key, evidence.units, other=voice.label(evidence.column)), ranges)
        case kinds.StructuralBreak():
            when = voice.quantity(evidence.time).value(evidence.at)
            way = "slope" if evidence.change == "slope" else "above" if evidence.shift > 0 else "below"
            return say(f"{key}.{way}", when=when, size=voice.size(abs(evidence.shift)))
        case kinds.SharedTrend():
            changes = say(f"finding.changes.{finding.consequence}")
            return sentences(say(key, x=voice.label(evidence.variable)), changes)
        case kinds.HiddenVariable():
            return say(key, other=voice.label(evidence.column))
        case kinds.UnequalSlopes():
            return say(key, x=voice.label(evidence.variable), other=voice.label(evidence.category))
        case kinds.Collinearity():
            times = words.number(evidence.vif**0.5, 2)
            return say(key, len(finding.variables), names=voice.labels(finding.variables), times=times)
        case kinds.FewRows():
            return say(key, used=voice.rows(voice.fit.n))
        case kinds.MissingRows():
            lost, share = voice.table.rows_missing, words.percent(voice.table.missing_share)
            differs = evidence.differs_in and say(f"{key}.differ", other=voice.label(evidence.differs_in))
            return sentences(say(key, lost, share=share), differs or say(f"{key}.unknown"))
        case kinds.LimitedResponse() if not evidence.two_valued and evidence.limit is not None:
            limit, share = voice.response.value(evidence.limit), words.percent(evidence.share_impossible)
            is_floor = evidence.limit < voice.fit.design.numbers[voice.formula.response.variable].mean
            return say(f"{key}.{'below' if is_floor else 'above'}", limit=limit, share=share)
        case kinds.Extrapolation():
            return say(key, evidence.count)
        case kinds.LimitedResponse() | kinds.PerfectFit() | kinds.InterceptOutsideData():
            return say(key)


def remedy(voice: Voice, finding: Finding) -> str:
    """How the refit differs from the user's model, to open a sentence or to head a row."""
    match evidence := finding.evidence:
        case kinds.Outlier() | kinds.HighLeverage() | kinds.InfluentialPoint():
            return voice.say("remedy.rows", evidence.count)
        case kinds.StructuralBreak():
            return voice.say("remedy.structural_break", when=voice.quantity(evidence.time).value(evidence.at))
        case kinds.HiddenVariable():
            return voice.say("remedy.hidden_variable", other=voice.label(evidence.column))
        case kinds.Curvature() | kinds.SharedTrend() | kinds.UnequalSlopes():
            return voice.say(f"remedy.{finding.code}")
    return voice.say("remedy.other")


def consequence(voice: Voice, finding: Finding) -> str | None:
    how, refit = remedy(voice, finding), finding.refit
    if refit is None:
        return voice.say("consequence.undefined", remedy=how) if finding.consequence == "undefined" else None
    before, after = refit.residual_sd_before, refit.inference.fit.residual_sd
    misses = {"before": voice.miss(before), "after": voice.miss(after)}
    is_reshaped = finding.code in ("curvature", "unequal_slopes")
    if is_reshaped or (
        finding.code == "outlier" and finding.consequence == "little" and after < _WORTH_SAYING * before
    ):
        return voice.say("consequence.miss", remedy=how, **misses)
    outcome = "figure" if refit.after.is_clear else "unclear"
    if finding.consequence == "little":
        outcome = "little" if refit.before.is_clear else "unclear_either_way"
    return voice.say(
        f"consequence.{outcome}",
        remedy=how,
        per=step_phrase(voice, voice.estimation.focus),
        before=voice.signed(refit.before),
        after=voice.signed(refit.after),
        range=voice.signed_range(refit.after),
    )
