"""How well held-out chances or rates sort the rows.

Each row is ranked among the others by the fit that did not see it. Predictions pooled from many fits would
not do: leaving an event out lowers its own chance, so every tie would count against the model.
"""

import numpy as np
from msgspec import Struct
from scipy import special

from reportgen.data.store import Array
from reportgen.inference.held_out.fits import FOLD, FoldedFits, HeldOutRows
from reportgen.inference.held_out.folds import members

TOP_SHARE = 0.1
_TIE = 1e-9  # in the linear predictor
_HALVINGS = 40


class Discrimination(Struct, frozen=True):
    overall: float  # the chance or rate among the rows tested
    top: float  # the same in the tenth that the model puts highest
    caught: float  # the share of all events that are there
    auc: float | None  # only for chances
    auc_range: tuple[float, float] | None


class RankTally:
    def __init__(self, fits: FoldedFits) -> None:
        self._fits, self._indices = fits, fits.reference_indices()
        self._masses = fits.weights(fits.reference) * fits.sizes(fits.reference)
        # A later period is ranked within itself, or any trend would put all of it on top.
        self._periods = fits.reference[FOLD] if fits.scheme.time else None
        self._ladders: dict[int, tuple[Array, Array]] = {}
        self._sums = np.zeros((2, 3))  # of sizes and of events: in all, times their rank, and at the top
        self._counted = np.zeros(2)  # the same two in all, unweighted

    def add(self, rows: HeldOutRows, events: Array) -> Array:
        """It gives the rows' ranks, from 0 to 1."""
        below, up_to = np.zeros((2, len(events)))
        for fold, positions in members(rows.folds):
            indices, shares = self._ladder(fold)
            below[positions] = shares[np.searchsorted(indices, rows.index[positions] - _TIE)]
            up_to[positions] = shares[np.searchsorted(indices, rows.index[positions] + _TIE)]
        ranks, over = (below + up_to) / 2, up_to - (1 - TOP_SHARE)
        # Rows tied across the edge are in the top tenth in part.
        top = np.divide(over, up_to - below, (over > 0) * 1.0, where=up_to > below).clip(0, 1)
        counts = np.array([self._fits.sizes(rows.block), events])
        self._sums += counts * self._fits.weights(rows.block) @ np.array([np.ones(len(top)), ranks, top]).T
        self._counted += counts.sum(axis=1)
        return ranks

    def result(self, is_chance: bool, design_effect: float, confidence: float) -> Discrimination | None:
        """None where the rows tested have nothing to tell apart."""
        (size, size_ranks, size_at_top), (events, event_ranks, events_at_top) = self._sums.tolist()
        if not (events and size_at_top) or (is_chance and events >= size):
            return None
        overall, top = events / size, events_at_top / size_at_top
        auc = limits = None
        if is_chance:
            # The two mean ranks lie as far apart as the area under the ROC curve lies from a half.
            auc = min(
                max(0.5 + event_ranks / events - (size_ranks - event_ranks) / (size - events), 0.0), 1.0
            )
            trials, happened = (self._counted / design_effect).tolist()
            limits = _auc_limits(auc, happened, trials - happened, confidence)
        return Discrimination(overall, top, min(TOP_SHARE * top / overall, 1.0), auc, limits)

    def _ladder(self, fold: int) -> tuple[Array, Array]:
        """The reference rows in the order of one fold's fit, and the share of them under each."""
        if fold not in self._ladders:
            kept = np.ones(len(self._masses), bool) if self._periods is None else self._periods == fold
            kept = kept if kept.any() else ~kept
            order = np.argsort(self._indices[fold, kept])
            masses = np.append(0, np.cumsum(self._masses[kept][order]))
            self._ladders[fold] = self._indices[fold, kept][order], masses / masses[-1]
        return self._ladders[fold]


def _auc_limits(auc: float, events: float, others: float, confidence: float) -> tuple[float, float]:
    """Newcombe's score interval, on Hanley and McNeil's variance. It holds at 0 and 1 too."""
    pairs, each = max(events * others, 1.0), max((events + others) / 2 - 1, 0)
    critical = special.ndtri((1 + confidence) / 2)
    inside, outside = np.array([auc, auc]), np.array([0.0, 1.0])
    for _ in range(_HALVINGS):
        tried = (inside + outside) / 2
        variance = (
            tried * (1 - tried) * (1 + each * ((1 - tried) / (2 - tried) + tried / (1 + tried))) / pairs
        )
        holds = np.abs(tried - auc) <= critical * np.sqrt(variance)
        inside, outside = np.where(holds, tried, inside), np.where(holds, outside, tried)
    return float(inside[0]), float(inside[1])
