"""Rows that sum up other rows. Left in, one such row would decide the whole fit."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.data.dataset import Column, Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.levels import StoredLevels
from reportgen.data.rows import Rows
from reportgen.data.store import Array

_TOTAL = (
    r"(?:(?:grand|sub|gran|sous)[- ]?)?tota(?:l|ls|le|li|les|al|lt|ux)|tot\.?|sum|somma|suma|somme"
    r"|(?:gesamt|zwischen)?summe|insgesamt|gesamt(?:ergebnis)?|zusammen"
)
_STATISTIC = (
    r"average|avg|mean|median[ae]?|minimum|maximum|st(?:an)?d(?:ard)?\.? ?dev(?:iation)?\.?"
    r"|mittelwert|durchschnitt|moyenne|promedio"
)
_IS_TOTAL = re.compile(rf"\W*(?:{_TOTAL})(?: (?:generale?|général|complessivo))?\W*", re.IGNORECASE)
_HAS_TOTAL = re.compile(rf"\b(?:{_TOTAL})(?!\w)", re.IGNORECASE)
_IS_STATISTIC = re.compile(rf"\W*(?:{_STATISTIC})\W*", re.IGNORECASE)
_MAY_BE_STATISTIC = re.compile(r"\W*(?:media|min|max|sd|std|count|overall|all)\W*", re.IGNORECASE)

_TOLERANCE = 1e-3  # totals are often rounded apart from their parts
_EXACT = 1e-9
_FEWEST_PARTS = 3
_MOST_TIERS = 3  # subtotals, their totals, and a grand total
_LONGEST_FOOT = 12


def find_totals(rows: Rows, is_kept: Array) -> tuple[Array, Flaw | None]:
    """A mask of the total rows, and a flaw if the first or last row may be one."""
    is_total = np.zeros(len(rows.dataset), bool)
    if rows.plan.spec.source.totals == "none":
        return is_total, None
    for flaw in rows.flaws:  # such a word among numbers or dates can be nothing else
        if flaw.column:
            words = {cell for cell in set(flaw.cells) if _HAS_TOTAL.search(cell) or _is_statistic(cell)}
            is_total[flaw.positions[[i for i, cell in enumerate(flaw.cells) if cell in words]]] = True
    dataset = rows.dataset
    numbers = [name for name, column in dataset.columns.items() if column.kind == "number"]
    labels = dict(_labelled(rows, is_kept))
    for name, label in labels.items():
        elsewhere = [other.loose for key, other in labels.items() if key != name]
        in_model = name in rows.plan.formula.predictors
        is_total |= _confirmed(
            dataset, numbers, label, np.logical_or.reduce([is_total, *elsewhere]), in_model
        )
    is_total |= _statistics_at_foot(dataset, numbers, is_total)
    return is_total, _mark_unlabelled(dataset, numbers, is_total)


@dataclass(frozen=True)
class _Label:
    exact: Array  # masks of the rows called "Total", and of those and the ones such as "Total North"
    loose: Array


def _is_statistic(text: str) -> bool:
    return bool(_IS_STATISTIC.fullmatch(text) or _MAY_BE_STATISTIC.fullmatch(text))


def _categories(dataset: Dataset) -> Iterator[tuple[str, Column]]:
    return ((key, column) for key, column in dataset.columns.items() if column.kind == "category")


def _labelled(rows: Rows, is_kept: Array) -> Iterator[tuple[str, _Label]]:
    spec = rows.plan.spec
    for key, column in _categories(rows.dataset):
        if isinstance(column.levels, StoredLevels) or not _HAS_TOTAL.search("\n".join(column.levels)):
            continue
        codes = rows.dataset[key]
        loose = np.isin(codes, [i for i, level in enumerate(column.levels) if _HAS_TOTAL.search(level)])
        exact = np.isin(codes, [i for i, level in enumerate(column.levels) if _IS_TOTAL.fullmatch(level)])
        # The spec may ask for the totals themselves, and "Population, total" may be what every row holds.
        is_asked_for = key in spec.rows.keep or (key == spec.each and np.count_nonzero(exact) > _FEWEST_PARTS)
        if not is_asked_for and 2 * np.count_nonzero(loose & is_kept) <= np.count_nonzero(is_kept):
            yield key, _Label(exact, loose)


def _confirmed(dataset: Dataset, numbers: list[str], label: _Label, aside: Array, in_model: bool) -> Array:
    """Total is also an oil company and a kind of surgery, so the word alone is not enough."""
    for marked in (label.exact, label.loose):
        if marked.any() and any(_adds_up(dataset, name, marked, aside) for name in numbers):
            return marked
    if any(_close_runs(dataset[name], label.loose, aside) for name in numbers):
        return label.loose
    count = np.count_nonzero(label.exact)
    at_an_end = np.zeros(len(dataset), bool)
    at_an_end[[0, -1]] = label.exact[[0, -1]]
    if count == 1 and not at_an_end.any():  # it may have a mean or the like under it
        at_an_end[-_LONGEST_FOOT:] = label.exact[-_LONGEST_FOOT:] & _only_statistics_follow(
            dataset, label.exact
        )
    # Rates and averages don't add up, but a table that ends in "Total" is still telling the truth.
    if at_an_end.any() and not in_model and 4 * np.count_nonzero(label.loose) <= len(dataset):
        return label.loose if count > 1 or np.count_nonzero(label.loose) > 2 else label.exact
    return at_an_end if count == 1 else np.zeros(len(dataset), bool)


def _only_statistics_follow(dataset: Dataset, marked: Array) -> bool:
    below = len(dataset) - 1 - int(np.flatnonzero(marked)[-1])
    return below <= _LONGEST_FOOT and len(_foot_labels(dataset, np.zeros(len(dataset), bool))) >= below


def _sum(dataset: Dataset, name: str, mask: Array) -> float:
    with np.errstate(over="ignore", invalid="ignore"):
        return sum(
            float(values.sum(where=mask[run] & ~np.isnan(values))) for run, values in dataset.runs(name)
        )


def _adds_up(dataset: Dataset, name: str, marked: Array, aside: Array) -> bool:
    """Whether the marked rows sum to the others, once over for each tier of totals."""
    total = _sum(dataset, name, marked)
    for parts in (~marked, ~marked & ~aside):
        rest, count = _sum(dataset, name, parts), np.count_nonzero(parts)
        tiers = round(total / rest) if rest and abs(total) < (_MOST_TIERS + 1) * abs(rest) else 0
        are_fewer = 2 * np.count_nonzero(marked) <= tiers * count
        if tiers > 0 and are_fewer and abs(total - tiers * rest) <= _TOLERANCE * abs(total):
            return True
    return False


def _close_runs(values: Array, marked: Array, aside: Array) -> bool:
    """Whether most marked rows are each the sum of the rows since the one before, or until the next."""
    at = np.flatnonzero(marked)
    parts = np.append(np.where(marked | aside, 0, np.nan_to_num(values)), 0)
    starts = np.append(0, at + 1)
    sums, sizes = np.add.reduceat(parts, starts), np.add.reduceat(parts != 0, starts, dtype=int)
    fewest = _FEWEST_PARTS if len(at) == 1 else 2
    for run in (slice(None, -1), slice(1, None)):
        matches = (sizes[run] >= fewest) & (np.abs(sums[run] - values[at]) < _TOLERANCE * np.abs(values[at]))
        if 2 * np.count_nonzero(matches) > len(at):
            return True
    return False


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
        pairs = [
            (values[position], values[rest & ~np.isnan(values)])
            for values in map(dataset.__getitem__, numbers)
        ]
        agree = [
            abs(value - statistic(others)) <= 0.02 * others.std()
            for value, others in pairs
            if len(others) and not np.isnan(value)
        ]
        if len(agree) > 1 and all(agree):
            return marked
    return np.zeros(len(dataset), bool)


def _mark_unlabelled(dataset: Dataset, numbers: list[str], is_total: Array) -> Flaw | None:
    """Mark the first or last row if it is the sum of the rest in two columns. One column leaves a doubt."""
    parts = ~is_total
    if np.count_nonzero(parts) <= _FEWEST_PARTS:
        return None
    ends = (len(parts) - 1 - int(parts[::-1].argmax()), int(parts.argmax()))
    matches: dict[int, list[str]] = {end: [] for end in ends}
    for name in numbers:
        whole = _sum(dataset, name, parts)
        for end in ends:
            value = float(dataset.values[name][end : end + 1][0])
            gap = abs(whole - 2 * value)
            if gap <= _TOLERANCE * abs(value) and _is_no_accident(dataset[name], parts, end, gap):
                matches[end].append(dataset.columns[name].name)
    end = max(ends, key=lambda end: len(matches[end]))
    if len(matches[end]) == 1:
        return Flaw(np.array([end]), matches[end], lambda name: _doubt(name, end + 1), scope="used")
    is_total[end] = bool(matches[end])
    return None


def _is_no_accident(values: Array, parts: Array, end: int, gap: float) -> bool:
    """Small whole numbers of both signs add up by chance, and a doubling series nearly does."""
    value = abs(values[end])
    others = np.abs(np.delete(np.where(parts, values, 0), end))
    others = others[others > 0]
    if len(others) < _FEWEST_PARTS or not value:
        return False
    if gap > _EXACT * value:
        return bool(value > 2.5 * others.max())
    is_coarse = others.max() < 1_000 and not (others * 10 % 1).any()
    return bool(value > others.max() or not is_coarse)


def _doubt(name: str, row: int) -> str:
    return (
        f"In column '{name}', and no other, this row is the sum of all the rest, so it may be a total. "
        f"If it is, add `exclude: [{{row: {row}, why: total}}]` under 'rows'. "
        "If not, add `totals: none` under 'data'."
    )
