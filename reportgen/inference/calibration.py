"""How well fitted chances or rates match what happened, and how well they tell rows apart."""

import numpy as np
from msgspec import Struct

from reportgen.data.store import Array
from reportgen.models.events import EventModel
from reportgen.models.keyed_sums import KeyedSums

_MOST_BINS, _EVENTS_A_BIN = 10, 10
_DIGITS = 3  # of a mean's logarithm: rows this close count as tied


class CalibrationBins(Struct, frozen=True, eq=False):
    """Rows in bins of about one size, from the lowest expectation to the highest."""

    expected: Array
    observed: Array
    sizes: Array

    @property
    def gap(self) -> float:
        """The mean distance between the two."""
        return float(np.average(np.abs(self.observed - self.expected), weights=self.sizes))


class Calibration(CalibrationBins, frozen=True, eq=False):
    """Of a fit, from every row."""

    auc: float | None  # only for chances of counted events


def calibrate(model: EventModel, is_chance: bool) -> Calibration:
    pools = KeyedSums()
    for events, sizes, weights, means in model.scan():
        ranks = np.rint(np.log(means / (1 - means) if is_chance else means) * 10**_DIGITS)
        pools.add(ranks, np.array([sizes, events, sizes * means]) * weights)
    keys, sums = pools.result()
    sizes, events, _ = sums
    count = int(min(max(model.totals.rarer // _EVENTS_A_BIN, 3), _MOST_BINS))
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    bins = np.unique(keys if len(keys) <= count else np.floor(middles * count), return_inverse=True)[1]
    totals, happened, expected = (np.bincount(bins, values) for values in sums)
    auc = None
    if is_chance and model.totals.is_counted:
        misses = sizes - events
        auc = float(events @ (np.cumsum(misses) - misses / 2) / (events.sum() * misses.sum()))
    return Calibration(expected / totals, happened / totals, totals, auc)
