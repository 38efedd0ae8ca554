"""Terms that hold a comma, in a YAML list that is written on one line."""

import re
from collections.abc import Sequence

_OPENS_A_FORM = re.compile(r"\b(poly|spline|season|lag|change)\s*\(", re.IGNORECASE)
_CLOSES_A_FORM = re.compile(r"-?\w+\s*\)")


def rejoined(entries: Sequence[str]) -> tuple[str, ...]:
    """Inside [ ], YAML splits `lag(x, 1)` at its comma. This puts such terms together again."""
    whole: list[str] = []
    for entry in entries:
        is_open = whole and _OPENS_A_FORM.search(whole[-1]) and whole[-1].count("(") > whole[-1].count(")")
        if is_open and _CLOSES_A_FORM.match(entry):
            whole[-1] += f", {entry}"
        else:
            whole.append(entry)
    return tuple(whole)
