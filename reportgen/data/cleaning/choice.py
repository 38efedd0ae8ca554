"""What a column is read as, given what its cells look like and what the spec asks of it."""

import polars as pl

from reportgen.data.cells import as_text, shown
from reportgen.data.cleaning.kinds import Guess, Kind
from reportgen.data.cleaning.roles import Role
from reportgen.data.source import Source
from reportgen.errors import DataError, Key
from reportgen.spec.plan import Plan
from reportgen.spec.transforms import LOG
from reportgen.spec.write import quoted


def choose_kind(source: Source, plan: Plan, role: Role, guess: Guess, cells: pl.Series) -> Kind:
    is_declared = plan.spec.variable(role.name).type == "number"
    must_be_number = is_declared or role.wanted == "number" or _is_logged(plan, role)
    # Spelling out a moment for every row is not worth it in a column that the spec does not name.
    if guess.compact and not must_be_number and (role.is_needed or not guess.compact.has_clock):
        return "date"
    if guess.lettered and role.wanted == "any":
        if role.name not in plan.formula.variables:
            return "category"
        name = quoted(role.name)
        raise DataError(
            f"In column '{role.name}', '{shown(guess.lettered)}' could be a name, or a number with a "
            f"flag. Under 'variables', add `{name}: {{type: category}}` or `{name}: {{type: number}}`.",
            _key_of(plan, role),
        )
    if role.wanted == "any":
        is_mixed_code = role.names_rows and guess.kind == "number" and not guess.is_unanimous
        return "category" if is_mixed_code or guess.may_be_names else guess.kind
    if is_declared and role.wanted == "number":
        return "time" if guess.kind == "time" else "number"
    if role.wanted == "number" and role.name in source.value_labels:
        raise DataError(
            f"'{role.name}' has a label for each of its values, so it is read as a category. "
            f"If its codes are amounts, add `{quoted(role.name)}: {{type: number}}` under 'variables'.",
            _key_of(plan, role),
        )
    if guess.kind == "category" or (guess.kind == "date" and role.wanted == "number"):
        example = guess.example or as_text(cells).drop_nulls()[0]
        takes_dates = role.name == plan.spec.time or role.key != role.name
        held = "dates" if guess.kind == "date" else "text"
        raise DataError(
            f"Column '{role.name}' of {source.title} holds {held} such as '{shown(example)}', "
            f"but here it must hold numbers{' or dates' * takes_dates}. "
            "Choose another column, or write this one that way.",
            _key_of(plan, role),
        )
    return guess.kind


def _is_logged(plan: Plan, role: Role) -> bool:
    return any(f.transform == LOG and f.variable == role.name for term in plan.formula.terms for f in term)


def _key_of(plan: Plan, role: Role) -> Key:
    formula = plan.formula
    keys: dict[str | None, Key] = {
        plan.spec.time: ("time",),
        formula.weights: ("model", "weights"),
        formula.response.variable: ("response",),
    }
    return keys.get(role.name, ("predictors",)) if role.key == role.name else ("rows", "keep", role.name)
