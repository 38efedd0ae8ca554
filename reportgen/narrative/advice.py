"""What to do about a finding, down to the lines to put in the spec."""

from collections.abc import Iterable, Iterator

import numpy as np

from reportgen import limits
from reportgen.checks import finding as kinds
from reportgen.checks.finding import Finding
from reportgen.narrative.document import Code, Paragraph
from reportgen.narrative.voice import Voice
from reportgen.narrative.words import sentences, to_datetime
from reportgen.spec.terms import Factor
from reportgen.spec.write import as_yaml

_MOST_EXCLUSIONS = 15


def advice(voice: Voice, finding: Finding) -> Iterator[Paragraph | Code]:
    key, lines = f"finding.{finding.code}.advice", None
    evidence, errors = finding.evidence, voice.estimation.inference.errors
    match evidence:
        case kinds.Outlier() | kinds.InfluentialPoint() | kinds.HighLeverage():
            key = "finding.rows.advice"
            lines = _exclusions(voice, finding.rows[:_MOST_EXCLUSIONS])
            if evidence.count > _MOST_EXCLUSIONS:
                lines += f"\n    # {voice.say('advice.more_rows', evidence.count - _MOST_EXCLUSIONS)}"
        case kinds.Curvature() | kinds.UnequalSlopes() | kinds.HiddenVariable() if finding.refit:
            lines = f"predictors: {as_yaml(finding.refit.inference.fit.formula.entries)}"
        case kinds.UnevenSpread() | kinds.NonNormalErrors() if evidence.log_helps:
            key = "finding.log.advice"
            lines = f"response: {as_yaml(Factor(voice.formula.response.variable, log=True).entry)}"
        case kinds.UnevenSpread() if errors.kind == "classical":
            key, lines = "finding.errors.advice", "model: {standard_errors: hc3}"
        case kinds.Autocorrelation() if errors.kind != "hac" and not errors.automatic:
            key, lines = "finding.errors.advice", "model: {standard_errors: auto}"
        case kinds.GroupedRows() if errors.kind != "cluster":
            key = "finding.errors.advice"
            lines = f"model: {{standard_errors: cluster, cluster: {as_yaml(evidence.column)}}}"
        case kinds.StructuralBreak():
            start = _typed(voice, evidence.time, evidence.at)
            lines = f"rows:\n  keep: {{{as_yaml(evidence.time)}: {{from: {start}}}}}"
        case kinds.SharedTrend() if evidence.time not in voice.formula.predictors:
            time = f"time: {as_yaml(evidence.time)}\n" if voice.spec.time is None else ""
            lines = f"{time}predictors: {as_yaml(voice.formula.adding(Factor(evidence.time)).entries)}"
    text = sentences(voice.say(key), lines and voice.say("advice.in_spec"))
    yield Paragraph(text, voice.say("advice.lead"))
    if lines:
        yield Code(lines)


def _exclusions(voice: Voice, rows: Iterable[int]) -> str:
    why = as_yaml(voice.say("advice.why"))
    entries = (f"    - {{where: {{{_where(voice, row)}}}, why: {why}}}" for row in rows)
    return "\n".join(["rows:", "  exclude:", *entries])


def _where(voice: Voice, row: int) -> str:
    """The fewest cells that pick a row out. Its number would shift when the file is exported again."""
    dataset, spec = voice.table.dataset, voice.spec
    names = dict.fromkeys(filter(None, [spec.rows.label, spec.time, *voice.formula.variables]))
    matching, pairs = np.ones(len(dataset), bool), []
    for name, value in voice.row_cells(row, list(names)).items():
        if len(typed := _typed(voice, name, value)) > limits.TEXT_CHARACTERS:
            continue
        matching &= dataset[name] == value
        pairs.append(f"{as_yaml(name)}: {typed}")
        # One measured value alone could well come up again in next week's rows.
        if matching.sum() == 1 and (name in (spec.rows.label, spec.time) or len(pairs) > 1):
            break
    return ", ".join(pairs)


def _typed(voice: Voice, name: str, value: float) -> str:
    column = voice.table.dataset.columns[name]
    if column.kind == "date":
        return as_yaml(to_datetime(value).isoformat().removesuffix("T00:00:00"))
    return as_yaml(column.levels[int(value)]) if column.kind == "category" else repr(value).removesuffix(".0")
