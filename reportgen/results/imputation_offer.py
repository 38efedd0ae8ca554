"""`missing: impute` in the suggested spec. It changes the rows, so it is offered and never answers."""

from msgspec.structs import replace

from reportgen.data.bind.fillable import obstacle_to_filling
from reportgen.results.result import Result, Suggestion


def offering_imputation(suggestion: Suggestion | None, specified: Result) -> Suggestion | None:
    warnings = specified.judgement.warnings
    asking = tuple(finding.code for finding in warnings if finding.amendment and finding.amendment.fills_gaps)
    if not asking:
        return suggestion
    suggestion = suggestion or Suggestion(specified, (), False, specified.table.plan.spec)
    table, spec = suggestion.result.table, suggestion.result.table.plan.spec
    plan = replace(table.plan, spec=replace(spec, model=replace(spec.model, missing="impute")))
    if obstacle_to_filling(plan):  # another remedy has brought one in
        return suggestion if suggestion.because else None
    result = replace(suggestion.result, table=replace(table, plan=plan))
    return replace(suggestion, result=result, because=(*suggestion.because, *asking))
