"""Which rows are held out together: one at a time, whole units, or the future."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.data.dataset import ROW, Block, Dataset
from reportgen.data.store import Array
from reportgen.models.protocol import FittedModel
from reportgen.spec.plan import Plan
from reportgen.spec.time_terms import Shift

Method = Literal["leave_one_out", "leave_units_out", "future"]

NEVER_HELD_OUT = -1
_MOST_FOLDS, _FOLD_CELLS = 2_000, 1_000_000  # each fold has a matrix of its own
_MOST_ROWS_FOR_MANY_FOLDS = 100_000
_DEALT_FOLDS = 20  # a fit to 95% of the rows predicts very nearly as one to all of them does
_WINDOWS = 10
_FIRST_SHARE = (0.5, 0.8)  # of the rows, that the first window is predicted from
_ROWS_A_COLUMN = 5  # and within that span, enough to fit the model
_ROWS_FOR_CUTS = 100_000
_SEED = 1974


@dataclass(frozen=True)
class Scheme:
    method: Method = "leave_one_out"
    time: str | None = None
    unit: str | None = None
    lagged_response: str | None = None  # a predictor; a fair guess knows as much


def schemes_for(plan: Plan) -> Iterator[Scheme]:
    """The most demanding first. A model with a term for each unit is for the units that it knows."""
    time, unit = plan.spec.time, plan.spec.study.unit
    if time:
        yield Scheme("future", time, unit, _lagged_response(plan))
    if unit and unit not in plan.formula.predictors:
        yield Scheme("leave_units_out", unit=unit)
    yield Scheme()


def _lagged_response(plan: Plan) -> str | None:
    response = plan.formula.response.variable
    lags = {
        term.lag: name
        for name, term in plan.derived.items()
        if isinstance(term, Shift) and term == Shift(response, term.lag)
    }
    return lags[min(lags)] if lags and not plan.formula.size else None


@dataclass(frozen=True, eq=False)
class Folds:
    """Each is predicted from all the others or, for the future, from the rows before it."""

    count: int
    of: Callable[[Block], Array]  # each row's fold
    is_dealt: bool = False  # there were too many rows or units to hold each out alone
    cuts: Array | None = None  # for the future: the first time of each fold

    def training(self, whole: Array, by_fold: Array) -> Array:
        """Sums over the rows that each fold is predicted from, given those over all rows and over each."""
        held = by_fold if self.cuts is None else np.cumsum(by_fold[::-1], axis=0)[::-1]
        return np.asarray(whole - held)

    def is_training(self, folds: Array, fold: int) -> Array:
        return np.asarray(folds != fold if self.cuts is None else folds < fold)


def members(folds: Array) -> Iterator[tuple[int, Array]]:
    """Each fold that a block has, with the positions of its rows."""
    order = np.argsort(folds, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(folds[order])) + 1):
        if len(positions) and folds[positions[0]] != NEVER_HELD_OUT:
            yield int(folds[positions[0]]), positions


def make_folds(model: FittedModel, scheme: Scheme) -> Folds:
    dataset, width = model.dataset, model.design.width
    if scheme.time:
        return _windows(dataset, scheme.time, width)
    most = min(_MOST_FOLDS, _FOLD_CELLS // width**2) if len(dataset) <= _MOST_ROWS_FOR_MANY_FOLDS else 0
    most, name = max(most, _DEALT_FOLDS), scheme.unit or ROW
    if name == ROW and len(dataset) > most:
        return Folds(_DEALT_FOLDS, lambda block: _scattered(block[ROW]), True)
    units = distinct_values(dataset, name)
    count = len(units) if len(units) <= most else _DEALT_FOLDS
    folds = np.random.default_rng(_SEED).permutation(len(units)) % count
    return Folds(count, lambda block: folds[np.searchsorted(units, block[name])], count < len(units))


def distinct_values(dataset: Dataset, name: str) -> Array:
    return np.unique(np.concatenate([np.unique(values) for _, values in dataset.runs(name)]))


def _scattered(rows: Array) -> Array:
    """By Fibonacci hashing, so that no cycle in the file's order falls into one fold."""
    return np.asarray(rows * 0.6180339887498949 % 1 * _DEALT_FOLDS).astype(int)


def _windows(dataset: Dataset, time: str, width: int) -> Folds:
    """The later rows in stretches of about one size. A period is never split."""
    column = dataset.select([time])
    times = np.sort(column.take(column.sample_positions(_ROWS_FOR_CUTS))[time])
    first = np.clip(_ROWS_A_COLUMN * width / len(dataset), *_FIRST_SHARE)
    wanted = (np.linspace(first, 1, _WINDOWS, endpoint=False) * len(times)).astype(int)
    starts = np.flatnonzero(np.diff(times)) + 1
    nearest = starts[np.searchsorted(starts, wanted).clip(max=len(starts) - 1)] if len(starts) else starts
    cuts = np.unique(times[nearest])
    return Folds(len(cuts), lambda block: np.searchsorted(cuts, block[time], "right") - 1, cuts=cuts)
