"""Rows that sum up other rows. Left in, one such row would decide the whole fit."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from msgspec import Struct

from reportgen.data.cleaning.request import range_key
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.dataset import Column, Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.notation.levels import StoredLevels
from reportgen.data.notation.total_words import TOTAL
from reportgen.data.prepare.rules import RowRules
from reportgen.data.prepare.sums import (
    FEWEST_PARTS,
    adds_up,
    column_sum,
    resembles,
    summed_in,
    sums_its_section,
)
from reportgen.data.store import Array
from reportgen.messages import Message

_STATISTIC = (
    r"average|avg|mean|median[ae]?|minimum|maximum|st(?:an)?d(?:ard)?\.? ?dev(?:iation)?\.?"
    r"|mittelwert|durchschnitt|moyenne|promedio"
)
_IS_TOTAL = re.compile(rf"\W*(?:{TOTAL})(?: (?:generale?|général|complessivo))?\W*", re.IGNORECASE)
_HAS_TOTAL = re.compile(rf"\b(?:{TOTAL})(?!\w)", re.IGNORECASE)
_IS_STATISTIC = re.compile(rf"\W*(?:{_STATISTIC})\W*", re.IGNORECASE)
_MAY_BE_STATISTIC = re.compile(r"\W*(?:media|min|max|sd|std|count|overall|all(?: \w+)?)\W*", re.IGNORECASE)


_LONGEST_FOOT = 12


def find_totals(rows: TypedRows, rules: RowRules, is_kept: Array) -> tuple[Array, Flaw | None]:
    """A mask of the total rows, and a flaw if the first or last row may be one."""
    is_total = np.zeros(len(rows.dataset), bool)
    if not rules.finds_totals:
        return is_total, None
    for flaw in rows.flaws:  # such a word among numbers or dates can be nothing else
        if flaw.column:
            words = {cell for cell in set(flaw.cells) if says_total(cell) or _is_statistic(cell)}
            is_total[flaw.positions[[i for i, cell in enumerate(flaw.cells) if cell in words]]] = True
    dataset = rows.dataset
    twins = {
        *map(range_key, [*rules.keep, *rules.computed]),
        *rules.computed,
    }  # a column read twice is still one witness
    numbers = [key for key, column in dataset.columns.items() if column.kind == "number" and key not in twins]
    labels = dict(_labelled(dataset, rules, is_kept))
    for name, label in labels.items():
        elsewhere = [other.loose for key, other in labels.items() if key != name]
        summed = _shown_by_sums(dataset, numbers, label, np.logical_or.reduce([is_total, *elsewhere]))
        is_total |= _shown_by_place(dataset, rules, name, label) if summed is None else summed
    is_total |= _statistics_at_foot(dataset, numbers, is_total)
    doubt = _mark_unlabelled(dataset, rules, numbers, is_total)
    return is_total, doubt or _doubt_about_foot(dataset, numbers, labels, is_total)


class _Label(Struct, frozen=True):
    exact: Array  # masks of the rows called "Total", and of those and the ones such as "Total North"
    loose: Array


def says_total(text: str) -> bool:
    return bool(_HAS_TOTAL.search(text))


def _is_statistic(text: str) -> bool:
    return bool(_IS_STATISTIC.fullmatch(text) or _MAY_BE_STATISTIC.fullmatch(text))


def _categories(dataset: Dataset) -> Iterator[tuple[str, Column]]:
    return ((key, column) for key, column in dataset.columns.items() if column.kind == "category")


def _has_total_letters(levels: Sequence[str]) -> bool:
    """Polars searches many labels some ten times as fast as Python."""
    return bool(pl.Series(["\n".join(levels)]).str.contains(rf"(?i)(?-u:\b)(?:{TOTAL})").item())


def _labelled(dataset: Dataset, rules: RowRules, is_kept: Array) -> Iterator[tuple[str, _Label]]:
    for key, column in _categories(dataset):
        if isinstance(column.levels, StoredLevels) or not _has_total_letters(column.levels):
            continue
        codes = dataset[key]
        loose = np.isin(codes, [i for i, level in enumerate(column.levels) if _HAS_TOTAL.search(level)])
        exact = np.isin(codes, [i for i, level in enumerate(column.levels) if _IS_TOTAL.fullmatch(level)])
        # The spec may ask for the totals themselves, and "Population, total" may be what every row holds.
        is_asked_for = key in rules.keep or (key == rules.each and np.count_nonzero(exact) > FEWEST_PARTS)
        if (
            loose.any()
            and not is_asked_for
            and 2 * np.count_nonzero(loose & is_kept) <= np.count_nonzero(is_kept)
        ):
            yield key, _Label(exact, loose)


def _shown_by_sums(dataset: Dataset, numbers: list[str], label: _Label, aside: Array) -> Array | None:
    """Total is also an oil company and a kind of surgery, so the word alone is not enough."""
    for marked in (label.exact, label.loose):
        if marked.any() and any(adds_up(dataset, name, marked, aside) for name in numbers):
            return marked
    return (
        label.loose if any(sums_its_section(dataset[name], label.loose, aside) for name in numbers) else None
    )


def _shown_by_place(dataset: Dataset, rules: RowRules, name: str, label: _Label) -> Array:
    """Rates and averages don't add up, but a table that starts or ends with "Total" means it."""
    order = list(dataset.columns)
    found = np.zeros(len(dataset), bool)
    if order.index(name) > max(map(order.index, rules.analysed), default=len(order)):
        return found  # a remark, or a summary in the margin
    count, loose = np.count_nonzero(label.exact), np.count_nonzero(label.loose)
    found[[0, -1]] = label.exact[[0, -1]]
    if count == 1 and _only_statistics_follow(dataset, label.exact):
        found = label.exact
    if found.any() and name not in rules.compared and 2 < loose <= len(dataset) / 4:
        return label.loose
    return found if count == np.count_nonzero(found) else np.zeros(len(dataset), bool)


def _doubt_about_foot(
    dataset: Dataset, numbers: list[str], labels: Mapping[str, _Label], is_total: Array
) -> Flaw | None:
    """A last row such as "Total Italy" that sums nothing, but is as central as an average would be."""
    last = len(dataset) - 1
    for name, label in labels.items():
        is_lone = label.loose[last] and np.count_nonzero(label.loose) == 1 and not is_total[last]
        if is_lone and resembles(dataset, numbers, last, np.mean, ~label.loose & ~is_total, 0.5):
            cell = dataset.columns[name].levels[dataset[name][last]]
            return _doubt(
                last, Message("This row is called '{cell}' and lies near the average of the rest", cell=cell)
            )
    return None


def _only_statistics_follow(dataset: Dataset, marked: Array) -> bool:
    below = len(dataset) - 1 - int(np.flatnonzero(marked)[-1])
    return below <= _LONGEST_FOOT and len(_foot_labels(dataset, np.zeros(len(dataset), bool))) >= below


def _foot_labels(dataset: Dataset, is_total: Array) -> Mapping[int, str]:
    """The last rows, for as long as each is a total or is the only one named after some statistic."""
    found = {}
    for position in range(len(dataset) - 1, max(len(dataset) - 1 - _LONGEST_FOOT, 0), -1):
        for key, column in _categories(dataset):
            code = int(dataset.values[key][position : position + 1][0])
            if (
                code >= 0
                and _is_statistic(column.levels[code])
                and np.count_nonzero(dataset[key] == code) == 1
            ):
                found[position] = column.levels[code]
        if position not in found and not is_total[position]:
            break
    return found


def _statistics_at_foot(dataset: Dataset, numbers: list[str], is_total: Array) -> Array:
    """Max is also a name and Media an industry, so those count only beside a surer sign."""
    labels = _foot_labels(dataset, is_total)
    marked = np.zeros(len(dataset), bool)
    marked[list(labels)] = True
    if not labels or any(map(_IS_STATISTIC.fullmatch, labels.values())):
        return marked
    rest = ~marked & ~is_total
    for position, label in labels.items():
        statistic = {"min": np.min, "max": np.max}.get(label.lower().strip(".:"), np.mean)
        if resembles(dataset, numbers, position, statistic, rest, 0.02):
            return marked
    return np.zeros(len(dataset), bool)


def _mark_unlabelled(dataset: Dataset, rules: RowRules, numbers: list[str], is_total: Array) -> Flaw | None:
    """Mark the first or last row if it is the sum of the rest in two columns. One column leaves a doubt."""
    parts = ~is_total
    if np.count_nonzero(parts) <= FEWEST_PARTS:
        return None
    ends = (len(parts) - 1 - int(parts[::-1].argmax()), int(parts.argmax()))
    sums = {name: column_sum(dataset, name, parts) for name in numbers}
    end, names = max(
        ((end, summed_in(dataset, sums, parts, end, rules.required)) for end in ends),
        key=lambda pair: len(pair[1]),
    )
    if len(names) == 1:
        name = dataset.columns[names[0]].name
        return _doubt(
            end, Message("In column '{name}', and no other, this row is the sum of all the rest", name=name)
        )
    is_total[end] = bool(names)
    return None


def _doubt(position: int, reason: str) -> Flaw:
    message = Message(
        "{reason}, so it may be a total. If it is, add `exclude: [{{row: {row}, why: total}}]` under "
        "'rows'. If not, add `totals: none` under 'data'.",
        reason=reason,
        row=position + 1,
    )
    return Flaw(np.array([position]), (), lambda _: message, scope="used")
