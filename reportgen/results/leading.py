"""Adding the analyses to a result. One of them may answer the question, in place of the focus's slope."""

from typing import Literal

from msgspec.structs import replace

from reportgen.analyses.registry import ANALYSES
from reportgen.data.table import Table
from reportgen.inference.estimation import Estimation
from reportgen.results.answer import Answer
from reportgen.results.result import Result


def with_focus(table: Table) -> Table:
    """An analysis may choose it. In an experiment, or beside `compare`, the first predictor is meant."""
    plan, study = table.plan, table.plan.spec.study
    if not (study.focus or study.compare or plan.is_experiment):
        for one in ANALYSES:
            if one.focus and one.applies(table):
                return replace(table, plan=replace(plan, focus=one.focus(table)))
    return table


def with_analyses(result: Result, estimation: Estimation, source: Literal["model", "refit"]) -> Result:
    """A remedy gets only those that ask for it. Where several answer, the first in the registry leads."""
    wanted = [one for one in ANALYSES if source == "model" or one.answers(result.table) or one.follows_remedy]
    figures = {one.name: one.compute(estimation) if one.applies(result.table) else None for one in wanted}
    scores = (one.scores(figures[one.name]) for one in wanted if one.scores and figures[one.name] is not None)
    result = replace(result, analyses=figures, scores=next(scores, None))
    for one in wanted:
        if one.answer and figures[one.name] is not None and one.answers(result.table):
            effect = one.answer(figures[one.name])
            contrast, response = result.focus.overall.contrast, result.table.plan.formula.response
            answer = Answer(source, effect.estimate, contrast, effect.expected, response) if effect else None
            tracked = one.tracked(figures[one.name]) if one.tracked else {}
            return replace(result, leader=one.name, own_effect=effect, tracked=tracked, answer=answer)
    return result
