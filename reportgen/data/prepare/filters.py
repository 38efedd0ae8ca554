"""The rows that `rows.keep` and `rows.exclude` pick out."""

import numpy as np

from reportgen.data.cleaning.request import range_key
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.dataset import Column
from reportgen.data.notation.float32 import is_among
from reportgen.data.prepare.rules import RowRules
from reportgen.data.store import Array
from reportgen.data.values import matching_levels, parse_span, parse_value
from reportgen.errors import Key, SpecError
from reportgen.messages import Message
from reportgen.spec.schema import Range


def kept_by(rows: TypedRows, rules: RowRules, name: str) -> Array:
    """The rows that pass one column's `keep`."""
    rule = rules.keep[name]
    key: Key = ("rows", "keep", name)
    stored = range_key(name) if isinstance(rule, Range) else _as_written(rows, name)
    column, values = rows.dataset.columns[stored], rows.dataset[stored]
    if isinstance(rule, Range):
        low = -np.inf if rule.start is None else parse_span(column, rule.start, (*key, "from"))[0]
        high = np.inf if rule.end is None else parse_span(column, rule.end, (*key, "to"))[1]
        if low > high:
            raise SpecError(Message("'from' is after 'to', so nothing would be kept. Swap them."), key)
        kept = _within(column, values, low, high)
    else:
        kept = np.zeros(len(values), bool)
        for i, text in enumerate(rule):
            matches = matching_rows(rows, name, text, (*key, i))
            if not matches.any():
                parse_value(column, text, (*key, i))  # a misspelt level would silently lose its rows
            kept |= matches
    # A cell that could not be read must be refused, not quietly filtered out.
    for flaw in rows.flaws:
        if flaw.column == (stored if isinstance(rule, Range) else name):
            kept[flaw.positions] = True
    return kept


def excluded_by(rows: TypedRows, rules: RowRules, index: int) -> Array:
    """The rows that one exclusion names. Next week's export may have none of them."""
    rule, count = rules.exclude[index], len(rows.dataset)
    key: Key = ("rows", "exclude", index)
    if rule.row is not None:
        if rule.row > count:
            raise SpecError(
                Message(
                    "There is no row {row}: the table has {count:,} rows under its header.",
                    row=rule.row,
                    count=count,
                ),
                key,
            )
        excluded = np.zeros(count, bool)
        excluded[rule.row - 1] = True
        return excluded
    excluded = np.ones(count, bool)
    for name, text in (rule.where or {}).items():
        excluded &= matching_rows(rows, name, text, (*key, "where", name))
    return excluded


def matching_rows(rows: TypedRows, name: str, text: str, key: Key) -> Array:
    """The rows that have this value, as the spec writes it, in this column."""
    column, values = rows.dataset.columns[name], rows.dataset[_as_written(rows, name)]
    if column.kind == "category":
        return np.isin(values, matching_levels(column, text))
    return _within(column, values, *parse_span(column, text, key))


def _within(column: Column, values: Array, low: float, high: float) -> Array:
    matches: Array = (values >= low) & (values <= high)
    return matches | is_among(values, [low, high], column.is_single) if column.kind == "number" else matches


def _as_written(rows: TypedRows, name: str) -> str:
    """The key of a column's own values, or of its local times if those differ."""
    columns = rows.dataset.columns
    return range_key(name) if columns[name].kind == "date" and range_key(name) in columns else name
