"""The rows that `rows.keep` and `rows.exclude` pick out."""

import numpy as np

from reportgen.data.cleaning.roles import range_key
from reportgen.data.rows import Rows
from reportgen.data.store import Array
from reportgen.data.values import matching_levels, parse_span, parse_value
from reportgen.errors import Key, SpecError
from reportgen.spec.schema import Range


def kept_by(rows: Rows, name: str) -> Array:
    """The rows that pass one column's `keep`."""
    rule = rows.plan.spec.rows.keep[name]
    key: Key = ("rows", "keep", name)
    stored = range_key(name) if isinstance(rule, Range) else name
    column, values = rows.dataset.columns[stored], rows.dataset[stored]
    if isinstance(rule, Range):
        low = -np.inf if rule.start is None else parse_span(column, rule.start, (*key, "from"))[0]
        high = np.inf if rule.end is None else parse_span(column, rule.end, (*key, "to"))[1]
        if low > high:
            raise SpecError("'from' is after 'to', so nothing would be kept. Swap them.", key)
        kept: Array = (values >= low) & (values <= high)
    else:
        kept = np.zeros(len(values), bool)
        for i, text in enumerate(rule):
            matches = _matching(rows, name, values, text, (*key, i))
            if not matches.any():
                parse_value(column, text, (*key, i))  # a misspelt level would silently lose its rows
            kept |= matches
    # A cell that could not be read must be refused, not quietly filtered out.
    for flaw in rows.flaws:
        if flaw.column == stored:
            kept[flaw.positions] = True
    return kept


def excluded_by(rows: Rows, index: int) -> Array:
    """The rows that one exclusion names. Next week's export may have none of them."""
    rule, count = rows.plan.spec.rows.exclude[index], len(rows.dataset)
    key: Key = ("rows", "exclude", index)
    if rule.row is not None:
        if rule.row > count:
            raise SpecError(
                f"There is no row {rule.row}: the table has {count:,} rows under its header.", key
            )
        excluded = np.zeros(count, bool)
        excluded[rule.row - 1] = True
        return excluded
    excluded = np.ones(count, bool)
    for name, text in (rule.where or {}).items():
        excluded &= _matching(rows, name, rows.dataset[name], text, (*key, "where", name))
    return excluded


def _matching(rows: Rows, name: str, values: Array, text: str, key: Key) -> Array:
    column = rows.dataset.columns[name]
    if column.kind == "category":
        return np.isin(values, matching_levels(column, text))
    low, high = parse_span(column, text, key)
    # Files that store 32-bit floats hold 0.1 as 0.100000001.
    narrowed = float(np.float32(low)) if column.kind == "number" and low % 1 and abs(low) < 1e30 else low
    matches: Array = ((values >= low) & (values <= high)) | (values == narrowed)
    return matches
