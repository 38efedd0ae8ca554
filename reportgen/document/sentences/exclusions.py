"""Rows and values as a spec would give them."""

from collections.abc import Iterable

import numpy as np

from reportgen import limits
from reportgen.document.sentences.row_names import row_cells
from reportgen.language.voice import Voice
from reportgen.language.words import to_datetime
from reportgen.results.result import Result
from reportgen.spec.write import as_yaml


def exclusion_lines(voice: Voice, result: Result, rows: Iterable[int]) -> str:
    why = as_yaml(voice.say("advice.why"))
    entries = (f"    - {{where: {{{_where(voice, result, row)}}}, why: {why}}}" for row in rows)
    return "\n".join(["rows:", "  exclude:", *entries])


def _where(voice: Voice, result: Result, row: int) -> str:
    """The fewest cells that pick a row out. Its number would shift when the file is exported again."""
    dataset, spec = result.table.dataset, voice.spec
    names = dict.fromkeys(filter(None, [spec.rows.label, spec.time, *voice.formula.variables]))
    for recoded in (*voice.plan.events, *voice.plan.scores):
        names.pop(recoded, None)  # the file has words where the table has numbers
    matching, pairs = np.ones(len(dataset), bool), []
    for name, value in row_cells(result, row, list(names)).items():
        if len(typed := typed_value(voice, name, value)) > limits.TEXT_CHARACTERS:
            continue
        matching &= dataset[name] == value
        pairs.append(f"{as_yaml(name)}: {typed}")
        # One measured value alone could well come up again in next week's rows.
        if matching.sum() == 1 and (name in (spec.rows.label, spec.time) or len(pairs) > 1):
            break
    return ", ".join(pairs)


def typed_value(voice: Voice, name: str, value: float) -> str:
    column = voice.vocabulary.columns[name]
    if column.kind == "date":
        return as_yaml(to_datetime(value).isoformat().removesuffix("T00:00:00"))
    return as_yaml(column.levels[int(value)]) if column.kind == "category" else repr(value).removesuffix(".0")
