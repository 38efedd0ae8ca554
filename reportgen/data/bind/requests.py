"""What some questions ask of reading and of preparing, in terms that name no model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec.structs import replace

from reportgen.data.cleaning.request import HIDDEN, ColumnRequest, Wanted, range_key
from reportgen.data.column_names import mentions_time
from reportgen.data.prepare.rules import RowRules
from reportgen.errors import Key, SpecError
from reportgen.messages import Message
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Range
from reportgen.spec.time_terms import Season, Shift
from reportgen.spec.transforms import IDENTITY

_BY_STRICTNESS: tuple[Wanted, ...] = ("any", "ordered", "number", "category")


def column_requests(plans: Sequence[Plan], names: Sequence[str]) -> list[ColumnRequest]:
    """Each column as the strictest of the questions wants it."""
    by_key: defaultdict[str, list[ColumnRequest]] = defaultdict(list)
    for plan in plans:
        for request in _requests(plan, names):
            by_key[request.key].append(request)
    return [reduce(_stricter, requests) for requests in by_key.values()]


def row_rules(plans: Sequence[Plan]) -> RowRules:
    """The questions have the same `data`, `rows` and `each`."""
    spec = plans[0].spec
    return RowRules(
        spec.rows.keep,
        spec.rows.exclude,
        spec.each,
        finds_totals=spec.source.totals != "none",
        analysed=frozenset(name for plan in plans for name in plan.sources(plan.formula.variables)),
        compared=frozenset(name for plan in plans for name in plan.sources(plan.formula.predictors)),
        required=frozenset(name for plan in plans for name in plan.sources(plan.required)),
    )


def needed_keys(plan: Plan) -> frozenset[str]:
    """The columns whose flaws refuse this question. Any other flawed column is left out."""
    rows = plan.spec.rows
    kept = (range_key(name) if isinstance(rule, Range) else name for name, rule in rows.keep.items())
    return plan.mentioned.union(kept, *(rule.where or () for rule in rows.exclude))


def _requests(plan: Plan, names: Sequence[str]) -> Iterator[ColumnRequest]:
    spec, formula = plan.spec, plan.formula
    needed, counts = needed_keys(plan), Counter(names)
    compared = {*plan.sources(plan.required), *spec.study.confounders, spec.each}
    factors = [factor for term in formula.terms for factor in term]
    numbers = {
        formula.response.variable,
        formula.weights,
        formula.size,
        *(f.variable for f in factors if not f.is_plain),
    }
    transformed = {factor.variable for factor in factors if factor.transform != IDENTITY}
    dated = {term.source for term in plan.derived.values() if isinstance(term, Season)}
    for name, term in plan.derived.items():
        if isinstance(term, Shift) and (term.span or name in numbers):
            transformed.add(term.source)
    numbers |= dated | transformed
    variables = set(plan.sources(formula.variables))
    # A filter or a group may leave few enough of a column's levels.
    limited = set(() if spec.rows.keep or spec.each else formula.predictors)

    def request(key: str, name: str, index: int, wanted: Wanted) -> ColumnRequest:
        variable = spec.variable(name)
        return ColumnRequest(
            key,
            name,
            index,
            wanted,
            is_needed=key in needed,
            is_analysed=name in variables,
            names_rows=key == name and name in needed and name not in compared,
            is_time=name == spec.time or name in dated,
            orders_rows=name == spec.time,
            is_amount=variable.type == "number" or wanted == "number" or name in transformed,
            is_declared_number=variable.type == "number",
            may_be_category=key == name and name not in numbers and name != spec.time,
            may_be_words=key == formula.response.variable
            and formula.response.is_plain
            and not formula.size
            and name != spec.time,
            limits_levels=key in limited,
            unit=variable.unit,
            named_levels=_named_levels(plan, name),
            asked_at=_asked_at(plan, name) if key == name else ("rows", "keep", name),
        )

    for index, name in enumerate(names):
        if not name.strip() or counts[name] > 1 or name.startswith(HIDDEN):
            yield ColumnRequest(f"{HIDDEN}{index}", f"number {index + 1}", index)
        else:
            yield request(name, name, index, _wanted(plan, name, numbers))
    for name, rule in spec.rows.keep.items():
        if isinstance(rule, Range):
            yield request(range_key(name), name, names.index(name), "ordered")


def _stricter(first: ColumnRequest, second: ColumnRequest) -> ColumnRequest:
    lax, strict = sorted((first, second), key=lambda r: (_BY_STRICTNESS.index(r.wanted), r.is_needed))
    if strict.wanted == "category" != lax.wanted and lax.is_needed and not lax.names_rows:
        raise SpecError(
            Message(
                "One question takes '{name}' as a category, and another may not. Give it one `type` under "
                "'variables'.",
                name=strict.name,
            ),
            lax.asked_at,
        )
    return replace(
        strict,
        is_needed=strict.is_needed or lax.is_needed,
        is_analysed=strict.is_analysed or lax.is_analysed,
        names_rows=strict.names_rows and (lax.names_rows or not lax.is_needed),
        is_time=strict.is_time or lax.is_time,
        orders_rows=strict.orders_rows or lax.orders_rows,
        is_amount=strict.is_amount or lax.is_amount,
        may_be_category=strict.may_be_category and lax.may_be_category,
        may_be_words=strict.may_be_words and (lax.may_be_words or lax.wanted != "number"),
        limits_levels=strict.limits_levels or lax.limits_levels,
        named_levels=strict.named_levels | lax.named_levels,
    )


def _asked_at(plan: Plan, name: str) -> Key:
    keys: dict[str | None, Key] = {
        plan.spec.time: ("time",),
        plan.formula.weights: ("model", "weights"),
        plan.formula.trials: ("model", "trials"),
        plan.formula.exposure: ("model", "exposure"),
        plan.formula.response.variable: ("response",),
    }
    return keys.get(name, ("predictors",))


def _named_levels(plan: Plan, name: str) -> frozenset[str]:
    spec = plan.spec
    kept = spec.rows.keep.get(name)
    named = [spec.variable(name).reference, *(kept if isinstance(kept, tuple) else ())]
    named += [*spec.variable(name).event, *spec.variable(name).levels]
    named += [(rule.where or {}).get(name) for rule in spec.rows.exclude]
    return frozenset(filter(None, named))


def _wanted(plan: Plan, name: str, numbers: set[str | None]) -> Wanted:
    spec, variable = plan.spec, plan.spec.variable(name)
    if variable.type == "number" and variable.reference is not None:
        raise SpecError(
            Message("Only a category has a reference level. Remove one of the two."), ("variables", name)
        )
    if variable.event or variable.levels:
        return "category"  # its words become numbers once the rows are known
    is_category = variable.type == "category" or variable.reference is not None or name == spec.each
    if is_category and (name in numbers or name == spec.time):
        raise SpecError(
            Message(
                "'{name}' cannot be a category: the response, weights, log() and poly() need numbers, and "
                "'time' numbers or dates.",
                name=name,
            ),
            ("each",) if name == spec.each else ("variables", name),
        )
    if name == spec.time:
        return "number" if variable.type == "number" or name == plan.formula.response.variable else "ordered"
    if name in plan.formula.units and not is_category:
        return "any" if mentions_time(name) else "category"
    if is_category or (
        name in (spec.rows.label, spec.model.cluster, spec.study.unit)
        and name not in plan.sources(plan.formula.variables)
    ):
        return "category"
    if variable.type == "number" or name in (
        plan.formula.response.variable,
        plan.formula.weights,
        plan.formula.size,
    ):
        return "number"
    return "ordered" if name in numbers else "any"
