"""A table and its spec, with what the findings ask for."""

from collections.abc import Callable, Iterable

import numpy as np
from msgspec.structs import replace

from reportgen.checks.engine.finding import Amendment
from reportgen.checks.engine.remedies import as_category
from reportgen.data.table import Table
from reportgen.design.differences import in_changes
from reportgen.errors import SpecError
from reportgen.inference.effects import chosen_contrast
from reportgen.inference.prediction import check_cases
from reportgen.results.gates import validate_gates
from reportgen.results.suggestion.time_terms import with_columns_for
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Gates, Spec
from reportgen.spec.terms import Factor, Formula, lag_series


def amend(table: Table, amendments: Iterable[Amendment]) -> Table:
    """A column with gaps is not added. Only a lag or a change costs rows: those with no earlier period."""
    for amendment in amendments:
        table = _amended(table, replace(amendment, terms=()) if amendment.derived else amendment)
        if amendment.derived and (wider := with_columns_for(table, amendment.derived)):
            table = _amended(wider, Amendment(terms=amendment.terms))
        if amendment.in_changes:
            table = _in_changes(table)
    return table


def _in_changes(table: Table) -> Table:
    plan, spec = table.plan, table.plan.spec
    new = in_changes(plan.formula, table.dataset, spec.time) if spec.time else None
    if not (new and plan.focus in new.shifts and (wider := with_columns_for(table, new.shifts.values()))):
        return table
    focus = new.shifts[plan.focus].name
    study = replace(spec.study, focus=spec.study.focus and focus, compare=None)
    signs = {new.shifts[n].name if n in new.shifts else n: sign for n, sign in spec.gates.signs.items()}
    signs = {name: sign for name, sign in signs.items() if name in new.formula.predictors}
    spec = replace(spec, study=study, gates=replace(spec.gates, signs=signs))
    plan = replace(wider.plan, spec=spec, focus=focus)
    return with_formula(replace(wider, plan=plan), new.formula)


def _amended(table: Table, amendment: Amendment) -> Table:
    dataset, spec, formula, family = table.dataset, table.plan.spec, table.plan.formula, table.plan.family

    def is_complete(name: str) -> bool:
        return not dataset.has_gaps(name)

    for name in filter(is_complete, amendment.categories):
        if dataset.columns[name].kind != "category":
            dataset, formula = as_category(dataset, name), formula.reshaping(Factor(name))
            typed = replace(spec.variable(name), type="category", step=None, plausible=None)
            spec = replace(spec, variables={**spec.variables, name: typed})
    for term in amendment.terms:
        if all(is_complete(factor.variable) for factor in term):
            known = (next(iter(formula.factors_of(f.variable)), f) for f in term)
            formula = formula.adding(*known)
    if amendment.family:
        family, spec = amendment.family, replace(spec, model=replace(spec.model, family=amendment.family))
    if amendment.within or amendment.random:
        within = tuple(dict.fromkeys([*spec.model.within, *amendment.within]))
        random = None if within else amendment.random
        formula = replace(formula, within=within, random=random)
        output = spec.output if random else replace(spec.output, rank_units=None)
        spec = replace(spec, model=replace(spec.model, within=within, random=random), output=output)
    if amendment.unit and is_complete(amendment.unit) and not spec.study.unit:
        spec = replace(spec, study=replace(spec.study, unit=amendment.unit))
    if amendment.time and is_complete(amendment.time) and not spec.time:
        spec = replace(spec, time=amendment.time)
        dataset = dataset.reordered(np.argsort(dataset[amendment.time], kind="stable"))
    plan = replace(table.plan, spec=spec, family=family)
    return with_formula(replace(table, plan=plan, dataset=dataset), formula)


def with_formula(table: Table, formula: Formula) -> Table:
    plan, spec = table.plan, table.plan.spec
    formula = _with_lags_alike(formula, plan)
    if formula.response != plan.formula.response:
        spec = replace(spec, response=formula.response.entry)
    if formula.terms != plan.formula.terms:
        spec = replace(spec, predictors=tuple(formula.entries))
    amended = replace(table, plan=replace(plan, spec=spec, formula=formula))
    return _less_what_no_longer_fits(amended)


def _with_lags_alike(formula: Formula, plan: Plan) -> Formula:
    """A new form for a column goes for its lags too, or they could not be added up."""
    before = {factor for term in (*plan.formula.terms, (plan.formula.response,)) for factor in term}
    for lags in lag_series(formula, plan.derived):
        known = [name for name in lags.values() if name in plan.formula.variables]
        forms = (formula.response, *(factor for name in known for factor in formula.factors_of(name)))
        changed = next((form for form in forms if form.variable in known and form not in before), None)
        if changed is None or len(known) < 2:
            continue
        # The response takes no curve, so its lags share only a transform with it.
        shared = changed.base if formula.response.variable in known else changed
        for name in (name for name in known if name != changed.variable):
            formula = formula.reshaping(replace(shared, variable=name))
    return formula


def _less_what_no_longer_fits(table: Table) -> Table:
    """Such as a case to predict that lacks a new predictor, or a sign for what has become a category."""

    def trying(check: Callable[[Table], object], spec: Spec) -> bool:
        try:
            check(_with_spec(table, spec))
        except SpecError:
            return False
        return True

    spec, predictors = table.plan.spec, set(table.plan.formula.predictors)
    cases = (
        c for c in spec.cases if predictors <= c.keys() and trying(check_cases, replace(spec, predict=(c,)))
    )
    signs = {
        name: sign
        for name, sign in spec.gates.signs.items()
        if trying(validate_gates, replace(spec, gates=Gates(signs={name: sign})))
    }
    study = spec.study if trying(chosen_contrast, spec) else replace(spec.study, compare=None)
    predict = spec.predict if spec.predict_file else tuple(cases)
    return _with_spec(
        table, replace(spec, predict=predict, gates=replace(spec.gates, signs=signs), study=study)
    )


def _with_spec(table: Table, spec: Spec) -> Table:
    return replace(table, plan=replace(table.plan, spec=spec))
