"""Which column a table was most likely made to explain."""

from reportgen.data.column_names import (
    is_block_name,
    is_bookkeeping_name,
    is_calendar_name,
    is_exposure_name,
    is_label_name,
    is_outcome_name,
    is_treatment_name,
    is_year_name,
)
from reportgen.data.survey import Survey
from reportgen.design.traits import is_trait_name

_FEW_VALUES = 12


def likely_responses(found: Survey) -> list[str]:
    """The numbers, and any yes or no that is named or placed like an outcome, the likeliest first."""
    numbers = {*found.of_kind("number"), *found.of_kind("time")}
    placed = _placed_response(found, numbers)

    def doubts(name: str) -> tuple[bool, ...]:
        is_named = is_outcome_name(name)
        return (
            is_bookkeeping_name(name),
            _is_calendar(name),
            name in found.sparse and name != placed,
            _is_given(name),
            not is_named,
            name != placed,
            found.distinct[name] <= 2,
            found.distinct[name] <= _FEW_VALUES,
        )

    names = [
        name
        for name in reversed(found.kinds)
        if name in numbers or name == placed or (found.distinct[name] == 2 and is_outcome_name(name))
    ]
    return sorted(names, key=doubts)


def _placed_response(found: Survey, numbers: set[str]) -> str | None:
    """A response stands last or first. It is first where the table ends with something that describes."""
    names = [name for name in found.kinds if not is_bookkeeping_name(name)]
    if len(names) < 2 or not numbers:
        return None
    first, last = names[0], names[-1]
    if is_outcome_name(last) and (last in numbers or found.distinct[last] == 2):
        return last
    ends_with_measure = last in numbers and found.distinct[last] > 2
    if ends_with_measure and not (_is_calendar(last) or _is_given(last)):
        return None
    is_fit = first in numbers or (found.kinds[first] == "category" and found.distinct[first] == 2)
    return first if is_fit and not (_is_calendar(first) or _is_given(first)) else None


def _is_calendar(name: str) -> bool:
    return is_year_name(name) or is_calendar_name(name)


def _is_given(name: str) -> bool:
    """It is settled beforehand, by nature or by the study's design."""
    tests = (is_trait_name, is_treatment_name, is_block_name, is_exposure_name, is_label_name)
    return any(test(name) for test in tests)
