"""What the spec asks of each column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reportgen.errors import SpecError
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Range

HIDDEN = "\0"
"""Starts the key of a column that is read for the ledger's sake and is not handed on."""

Wanted = Literal["number", "category", "ordered", "any"]  # "ordered" is numbers or dates


@dataclass(frozen=True)
class Role:
    key: str
    name: str
    index: int
    wanted: Wanted = "any"
    is_needed: bool = False  # the run cannot go on without it
    names_rows: bool = False  # it only labels rows or picks them out
    may_be_category: bool = True

    @property
    def words(self) -> str:
        return name_words(self.name)


def name_words(name: str) -> str:
    """A column's name in lower case, with a space between its words: "OrderDate_2" is "order date"."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def range_key(name: str) -> str:
    """A range is tested on numbers or local dates, whatever the column otherwise is."""
    return f"{HIDDEN}range {name}"


def roles_of(plan: Plan, names: Sequence[str]) -> list[Role]:
    spec = plan.spec
    ranges = [name for name, rule in spec.rows.keep.items() if isinstance(rule, Range)]
    filters = {*spec.rows.keep, *(name for rule in spec.rows.exclude for name in rule.where or ())}
    filters -= {name for name in ranges if not any(name in (rule.where or ()) for rule in spec.rows.exclude)}
    analysed = {*plan.required, *spec.study.confounders, spec.each}
    needed, counts = plan.mentioned | filters, Counter(names)
    numbers = _must_be_numbers(plan)
    roles = []
    for index, name in enumerate(names):
        if not name.strip() or counts[name] > 1 or name.startswith(HIDDEN):
            roles.append(Role(f"{HIDDEN}{index}", f"number {index + 1}", index))
            continue
        wanted = _wanted(plan, name, numbers)
        names_rows = name in needed and name not in analysed
        may_be_category = name not in numbers and name != spec.time
        roles.append(Role(name, name, index, wanted, name in needed, names_rows, may_be_category))
    for name in ranges:
        roles.append(Role(range_key(name), name, names.index(name), "ordered", True, may_be_category=False))
    return roles


def _must_be_numbers(plan: Plan) -> set[str | None]:
    formula = plan.formula
    transformed = (f.variable for term in formula.terms for f in term if not f.is_plain)
    return {formula.response.variable, formula.weights, *transformed}


def _wanted(plan: Plan, name: str, numbers: set[str | None]) -> Wanted:
    spec, variable = plan.spec, plan.spec.variable(name)
    if variable.type == "number" and variable.reference is not None:
        raise SpecError("Only a category has a reference level. Remove one of the two.", ("variables", name))
    is_category = variable.type == "category" or variable.reference is not None or name == spec.each
    if is_category and (name in numbers or name == spec.time):
        raise SpecError(
            f"'{name}' cannot be a category: the response, weights, log() and poly() need numbers, "
            "and 'time' numbers or dates.",
            ("each",) if name == spec.each else ("variables", name),
        )
    if name == spec.time:
        return "number" if variable.type == "number" or name == plan.formula.response.variable else "ordered"
    if is_category or (name in (spec.rows.label, spec.model.cluster) and name not in plan.formula.variables):
        return "category"
    if variable.type == "number" or name in (plan.formula.response.variable, plan.formula.weights):
        return "number"
    return "ordered" if name in numbers else "any"
