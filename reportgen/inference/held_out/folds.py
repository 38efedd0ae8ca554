"""Which rows are held out together: one at a time, whole units, or the future."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.models.protocol import FittedModel
from reportgen.spec.plan import Plan
from reportgen.spec.time_terms import Shift

Method = Literal["leave_one_out", "leave_units_out", "future"]

NEVER_HELD_OUT = -1
_MOST_WINDOWS = 10
_FIRST_SHARE = (0.5, 0.8)  # of the rows, that the first window is predicted from
_ROWS_A_COLUMN = 5  # and within that span, enough to fit the model
_ROWS_FOR_CUTS = 100_000
_SEED = 1974


class Scheme(Struct, frozen=True):
    method: Method = "leave_one_out"
    time: str | None = None
    unit: str | None = None
    lagged_response: str | None = None  # a predictor; a fair guess knows as much

    @property
    def is_by_row(self) -> bool:
        return self.method == "leave_one_out"

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.time, self.unit]))


def schemes_for(plan: Plan) -> Iterator[Scheme]:
    """The most demanding first. A model with a level for each unit is for the units that it knows."""
    time, unit, formula = plan.spec.time, plan.spec.study.unit, plan.formula
    if time and time not in formula.within:
        own = unit or next((name for name in formula.units if name != time), None)
        yield Scheme("future", time, own, _lagged_response(plan))
    if unit and unit not in (*formula.predictors, *formula.within):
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


class Folds(Struct, frozen=True, eq=False):
    """Each is predicted from all the others or, for the future, from the rows before it."""

    count: int
    numbers: Array  # each row's fold
    is_dealt: bool = False  # there were too many rows or units to hold each out alone
    cuts: Array | None = None  # for the future: the first time of each fold

    def training(self, whole: Array, by_fold: Array) -> Array:
        """Sums over the rows that each fold is predicted from, given those over all rows and over each."""
        held = by_fold if self.cuts is None else np.cumsum(by_fold[::-1], axis=0)[::-1]
        return np.asarray(whole - held)

    def is_training(self, numbers: Array, fold: int) -> Array:
        return np.asarray(numbers != fold if self.cuts is None else numbers < fold)


def members(numbers: Array) -> Iterator[tuple[int, Array]]:
    """Each fold that some rows have, with the positions of its own."""
    order = np.argsort(numbers, kind="stable")
    for positions in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        if len(positions) and numbers[positions[0]] != NEVER_HELD_OUT:
            yield int(numbers[positions[0]]), positions


def make_folds(model: FittedModel, scheme: Scheme, most: int, dealt: int) -> Folds:
    """With more than `most` rows or units, they are dealt at random into so many folds."""
    dataset = model.dataset
    if scheme.time:
        return _windows(dataset, scheme.time, model.design.width, min(dealt, _MOST_WINDOWS))
    units = distinct_values(dataset, scheme.unit) if scheme.unit else None
    size = len(dataset) if units is None else len(units)
    count = size if size <= most else dealt
    folds = np.resize(np.arange(count, dtype=np.int16), size)
    np.random.default_rng(_SEED).shuffle(folds)
    if scheme.unit and units is not None:
        return Folds(
            count, _by_run(dataset, scheme.unit, lambda run: folds[units.searchsorted(run)]), count < size
        )
    return Folds(count, folds, count < size)


def distinct_values(dataset: Dataset, name: str) -> Array:
    return np.unique(np.concatenate([np.unique(values) for _, values in dataset.runs(name)]))


def _by_run(dataset: Dataset, name: str, fold_of: Callable[[Array], Array]) -> Array:
    return np.concatenate([fold_of(values).astype(np.int16) for _, values in dataset.runs(name)])


def _windows(dataset: Dataset, time: str, width: int, count: int) -> Folds:
    """The later rows in stretches of about one size. A period is never split."""
    column = dataset.select([time])
    times = np.sort(column.take(column.sample_positions(_ROWS_FOR_CUTS))[time])
    first = np.clip(_ROWS_A_COLUMN * width / len(dataset), *_FIRST_SHARE)
    wanted = (np.linspace(first, 1, count, endpoint=False) * len(times)).astype(int)
    starts = np.flatnonzero(np.diff(times)) + 1
    nearest = starts[np.searchsorted(starts, wanted).clip(max=len(starts) - 1)] if len(starts) else starts
    cuts = np.unique(times[nearest])
    return Folds(
        len(cuts), _by_run(dataset, time, lambda run: cuts.searchsorted(run, "right") - 1), cuts=cuts
    )
