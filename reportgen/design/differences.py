"""A model of levels, rewritten as one of changes from each period to the next."""

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.design.roles import is_timeline
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.time_terms import Shift
from reportgen.spec.transforms import LOG


class Differenced(Struct, frozen=True):
    formula: Formula
    shifts: dict[str, Shift]  # by the column that each takes the place of


def in_changes(formula: Formula, dataset: Dataset, time: str) -> Differenced | None:
    """Categories stay, and a trend goes into the intercept. None where that has no plain form."""
    shifts: dict[str, Shift] = {}

    def changed(factor: Factor) -> Factor:
        if dataset.columns[factor.variable].kind == "category":
            return factor
        shift = Shift(factor.variable, span=1, is_logged=factor.transform == LOG)
        return Factor(shifts.setdefault(factor.variable, shift).name)

    differenced = replace(formula, response=changed(formula.response), terms=())
    for term in formula.terms:
        if not any(f.variable == time or is_timeline(dataset, f.variable) for f in term):
            differenced = differenced.adding(*map(changed, term))
    if any(dataset.columns[name].derived for name in shifts) or not formula.intercept:
        return None
    return Differenced(differenced, shifts)
