"""Which column a table was most likely made to explain."""

import re

from reportgen.data.column_names import (
    is_baseline_name,
    is_block_name,
    is_bookkeeping_name,
    is_calendar_name,
    is_exposure_name,
    is_label_name,
    is_outcome_name,
    is_position_name,
    is_row_counter_name,
    is_statistic_name,
    is_treatment_name,
    is_year_name,
    name_words,
)
from reportgen.data.survey import Survey
from reportgen.design.traits import is_trait_name

_FEW_VALUES = 12
_MANY_MEASURES = 5


def likely_responses(found: Survey, file_name: str) -> list[str]:
    """The numbers, and any yes or no that is named or placed like an outcome, the likeliest first."""
    numbers = {*found.of_kind("number"), *found.of_kind("time")}
    placed = _placed_response(found, numbers)

    def is_named(name: str) -> bool:
        return is_outcome_name(name) or bool(_stems(name) and _stems(name) <= _stems(file_name))

    def doubts(name: str) -> tuple[bool, ...]:
        return (
            _is_serial(found, name),
            _is_calendar(name),
            name in found.sparse and name != placed,
            name != placed and (_is_given(name) or _is_square(found, name)),
            not is_named(name),
            name != placed,
            found.distinct[name] <= 2,
            found.distinct[name] <= _FEW_VALUES,
        )

    names = [
        name
        for name in reversed(found.kinds)
        if name in numbers or name == placed or (found.distinct[name] == 2 and is_named(name))
    ]
    return sorted((name for name in names if not is_row_counter_name(name)), key=doubts)


def _stems(name: str) -> set[str]:
    """So that "price" is found in "house_prices"."""
    return {word.removesuffix("s") for word in name_words(name).split() if len(word) > 2}


def _placed_response(found: Survey, numbers: set[str]) -> str | None:
    """A response stands last or first. It is first where the table ends with something that describes."""
    names = [name for name in found.kinds if not (_is_serial(found, name) or is_statistic_name(name))]
    if len(names) < 2 or not numbers:
        return None
    first, last = names[0], names[-1]
    if is_outcome_name(last) and (last in numbers or found.distinct[last] == 2):
        return last
    if last in found.yes_or_no and name_words(last) in ("type", "class", "status", "label"):
        return last
    if len(names) > _MANY_MEASURES and found.yes_or_no == {first} and not _is_given(first):
        return first  # as a diagnosis stands before the measurements that might tell it
    is_open = not (_is_calendar(last) or _is_given(last))
    if is_open and last in numbers and found.distinct[last] > 2:
        return None
    is_pair = found.kinds[first] == "category" and found.distinct[first] == 2
    if is_open and last in found.yes_or_no and is_pair and first not in found.yes_or_no:
        return last
    return first if (first in numbers or is_pair) and not (_is_calendar(first) or _is_given(first)) else None


def _is_serial(found: Survey, name: str) -> bool:
    """A "number" may also be a count, and "PID" a measure, but then the values repeat."""
    is_unique = found.distinct[name] == found.rows
    return is_bookkeeping_name(name) or (
        is_unique and (name_words(name) in ("number", "numero") or name.endswith("ID"))
    )


def _is_square(found: Survey, name: str) -> bool:
    """As "agesq" is beside "age"."""
    root = re.sub(r"(?i)[_. ]?(sq|sqr|squared?|\^2)$", "", name)
    return root != name and root in found.names


def _is_calendar(name: str) -> bool:
    return is_year_name(name) or is_calendar_name(name)


def _is_given(name: str) -> bool:
    """It is settled beforehand, by nature or by the study's design, or is a result of some analysis."""
    design = (
        is_treatment_name,
        is_block_name,
        is_position_name,
        is_exposure_name,
        is_label_name,
        is_baseline_name,
    )
    return any(test(name) for test in (is_trait_name, is_statistic_name, *design))
