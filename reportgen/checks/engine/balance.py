"""Whether the arms of an experiment were alike in what was not assigned."""

import math
from collections.abc import Iterator

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.checks.engine.context import CheckContext, once_per_context
from reportgen.data.dataset import Dataset
from reportgen.data.prepare.rollout import numbered
from reportgen.data.store import Array
from reportgen.models.units.absorption import Sweep
from reportgen.models.units.projection import LevelProjection
from reportgen.models.units.refusals import is_constant_within

_MOST_DOSES = 12  # with more values, the lower half is set against the upper
_MOST_LEVELS = 12  # of a category: the commonest are each compared
_LEAST_EXPECTED = 3  # rows of a level in the smallest arm, for its share to be tested
_LEAST_DF = 6
_TAIL = 0.025  # is drawn in for the test, or one freak value would make a small arm differ
_ROWS_FOR_TAILS = 20_000


class Balance(Struct, frozen=True):
    """Of a number, or of one level's share."""

    variable: str
    level: float | None
    arms: tuple[float, float] | None  # the focus where it is lowest and highest; None for its two halves
    means: tuple[float, float]  # in those; for halves, the lower one's first
    difference: float  # between them, in standard deviations
    p_value: float


@once_per_context
def measure_balance(context: CheckContext) -> tuple[Balance, ...]:
    """From every row, in the model's other predictors and the declared confounders."""
    plan, dataset = context.plan, context.estimation.table.dataset
    names = dict.fromkeys([*plan.formula.predictors, *plan.spec.study.confounders])
    compared = [name for name in names if name != plan.focus and name in dataset.columns]
    if not (plan.is_experiment and compared):
        return ()
    unit, found = _assigned_whole(context), []
    arms, values = _arms(dataset, plan.focus)
    whole: _Assignment | None = None
    for name in compared:
        is_present = ~dataset.columns[name].is_missing(dataset[name])
        if is_present.all():
            assignment = whole = whole or _Assignment(dataset, arms, is_present, unit, plan.formula.within)
        elif is_present.any():
            assignment = _Assignment(dataset, arms, is_present, unit, plan.formula.within)
        else:
            continue
        for level, column in _features(dataset, name, is_present, assignment.smallest_arm):
            if outcome := assignment.compare(column, is_number=level is None):
                means, difference, p_value = outcome
                ends = [0, 1] if values is None else [int(np.nanargmin(means)), int(np.nanargmax(means))]
                named = None if values is None else (float(values[ends[0]]), float(values[ends[1]]))
                means = means if level is None else means.round(9).clip(0, 1)
                pair = float(means[ends[0]]), float(means[ends[1]])
                found.append(Balance(name, level, named, pair, difference, p_value))
    return tuple(found)


def _assigned_whole(context: CheckContext) -> str | None:
    """The coarsest column of units whose rows all got the same arm: then it is they that were assigned."""
    spec, dataset, focus = context.plan.spec, context.estimation.table.dataset, context.plan.focus
    seen = (one.column for one in context.estimation.dependence.groupings)
    named = filter(None, [spec.study.unit, spec.model.cluster, spec.model.random, *seen])
    whole = {
        name: len(np.unique(dataset[name])) for name in named if is_constant_within(dataset, focus, name)
    }
    return min(whole, key=whole.__getitem__, default=None)


def _arms(dataset: Dataset, focus: str) -> tuple[Array, Array | None]:
    """Each row's arm, and each arm's value of the focus."""
    values = np.unique(dataset[focus])
    if len(values) <= _MOST_DOSES or dataset.columns[focus].kind == "category":
        return np.searchsorted(values, dataset[focus]), values
    return (dataset[focus] > min(np.median(dataset[focus]), values[-2])).astype(int), None


def _features(
    dataset: Dataset, name: str, rows: Array, smallest_arm: int
) -> Iterator[tuple[float | None, Array]]:
    values = dataset[name][rows]
    if dataset.columns[name].kind != "category" and not np.isin(values, (values.min(), values.max())).all():
        yield None, values
        return
    levels, counts = np.unique(values, return_counts=True)
    for i in [1] if len(levels) == 2 else np.argsort(-counts, kind="stable")[:_MOST_LEVELS].tolist():
        if min(counts[i], len(values) - counts[i]) * smallest_arm >= _LEAST_EXPECTED * len(values):
            yield float(levels[i]), (values == levels[i]) * 1.0


class _Assignment:
    """The arms of what was assigned, be that rows or whole units, within any blocks."""

    def __init__(
        self, dataset: Dataset, arms: Array, rows: Array, unit: str | None, blocks: tuple[str, ...]
    ) -> None:
        self._units = numbered(dataset[unit][rows]) if unit else None
        firsts = slice(None) if self._units is None else np.unique(self._units, return_index=True)[1]
        self._arms = arms[rows][firsts]
        self._sizes = np.bincount(self._arms, minlength=arms.max() + 1)
        self.smallest_arm = int(self._sizes[self._sizes > 0].min())
        codes = [numbered(dataset[name][rows][firsts]) for name in blocks]
        slots, weights = [own.max() + 1 for own in codes], np.ones(len(self._arms))
        self._sweep = Sweep(LevelProjection(codes, slots, weights), None) if blocks else None
        self._df = len(self._arms) - 1 - (self._sweep.rank if self._sweep else 0)
        products = np.array([self._sums((self._arms == arm) * 1.0) for arm in range(len(self._sizes))])
        self._inverse = np.linalg.pinv(products, 1e-9, hermitian=True)
        self._contrasts = round(float(np.sum(self._inverse * products)))

    def compare(self, column: Array, is_number: bool) -> tuple[Array, float, float] | None:
        """Each arm's mean, their spread in standard deviations, and the p-value of reassigning at random."""
        if self._units is not None:
            column = np.bincount(self._units, column) / np.bincount(self._units)
        tails = np.quantile(column[:: math.ceil(len(column) / _ROWS_FOR_TAILS)], [_TAIL, 1 - _TAIL])
        tested = np.clip(column, *tails) if is_number else column
        left = self._less_blocks(tested)
        if self._df < _LEAST_DF or not self._contrasts or not np.ptp(tested):
            return None
        sums, squares = np.bincount(self._arms, left, len(self._sizes)), float(left @ left)
        # What is the same throughout each block is the same in every arm.
        share = float(sums @ self._inverse @ sums) / squares if squares > 1e-16 * tested.var() else 0.0
        shifts = self._inverse @ self._sums(column)
        means = np.where(self._sizes > 0, column.mean() + shifts - self._sizes @ shifts / len(column), np.nan)
        difference = float(np.ptp((self._inverse @ sums)[self._sizes > 0]) / tested.std())
        return means, difference, float(special.chdtrc(self._contrasts, self._df * share))

    def _less_blocks(self, column: Array) -> Array:
        centred = column - column.mean()
        return np.asarray(self._sweep.apply(centred[None])[0] if self._sweep else centred)

    def _sums(self, column: Array) -> Array:
        return np.bincount(self._arms, self._less_blocks(column), len(self._sizes))
