"""What the data stage hands on: the rows to use, and an account of the rest and of how they were read."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import ROW, Dataset
from reportgen.data.gaps import gap_mask, gappy
from reportgen.data.provenance import Places, Reading
from reportgen.data.store import Array
from reportgen.spec.plan import Plan
from reportgen.spec.schema import Spec

_ROWS_LISTED = 20

DropReason = Literal[
    "total",
    "not_kept",
    "excluded",
    "part_period",
    "missing",
    "no_earlier",
    "zero_weight",
    "no_exposure",
    "alone",
    "no_events",
    "always_treated",
    "all_treated",
]


class Dropped(Struct, frozen=True):
    """The rows left out for one reason. A row counts under the first reason that applies."""

    reason: DropReason
    count: int
    rows: tuple[int, ...]  # the first few
    why: str | None = None  # for "excluded", which has one entry for each exclusion in the spec
    columns: Mapping[str, int] = {}  # for "missing": empty cells, by column

    @staticmethod
    def of(reason: DropReason, rows: Array) -> "Dropped":
        """A row counts once, even where a frequency weight repeats it."""
        numbers = np.unique(rows)
        return Dropped(reason, len(numbers), tuple(numbers[:_ROWS_LISTED].tolist()))


class Table(Struct, frozen=True, eq=False, dict=True):
    plan: Plan
    # The rows used, in time order if the spec names a time. It holds every column that the spec names, and
    # the unused ones that could be read. Of `plan.required`, only those in `filled` have gaps, and they keep
    # them: no filled-in value is ever here.
    dataset: Dataset
    incomplete: Dataset  # the rows dropped for missing values, or a sample of them
    rows_read: int
    dropped: tuple[Dropped, ...]
    reading: Reading
    places: Places
    sha256: str  # of the values that the model uses, however the file stored them
    group: str | None = None  # the value of `each` that these rows share
    group_spec: Spec | None = None  # the spec, less what it says of other groups
    new_rows: "Table | None" = None  # those of the `predict` file, as they were read: with gaps, and in order
    future: Dataset | None = None  # the rows of `forecast.future`; its categories have levels of their own
    set_aside: Dataset | None = None  # for a forecast: excluded rows, and those without a past
    weight_scale: float = 1.0  # what the sampling weights of the rows used were divided by

    @property
    def shown_spec(self) -> Spec:
        """As much of the spec as this table's report may record."""
        return self.group_spec or self.plan.spec

    def without(self, lost: Mapping[DropReason, Array]) -> "Table":
        """Less the rows of these masks, each listed under its reason."""
        dropped = [Dropped.of(why, self.dataset[ROW][mask]) for why, mask in lost.items() if mask.any()]
        if not dropped:
            return self
        kept = ~np.logical_or.reduce(list(lost.values()))
        return replace(self, dataset=self.dataset.reordered(kept), dropped=(*self.dropped, *dropped))

    @cached_property
    def filled(self) -> Mapping[str, int]:
        """Under `missing: impute`, the number of gaps in each predictor that has any, the emptiest first."""
        names = gappy(self.dataset, self.plan.formula.predictors)
        counts = {name: int(gap_mask(self.dataset, [name]).sum()) for name in names}
        return dict(sorted(counts.items(), key=lambda item: -item[1]))

    @cached_property
    def rows_filled(self) -> int:
        return int(gap_mask(self.dataset, self.filled).sum()) if self.filled else 0

    @property
    def first_filled(self) -> tuple[int, ...]:
        """The numbers of the first few rows with a gap."""
        return tuple(np.sort(self.dataset[ROW][gap_mask(self.dataset, self.filled)])[:_ROWS_LISTED].tolist())

    @property
    def rows_missing(self) -> int:
        return sum(dropped.count for dropped in self.dropped if dropped.reason == "missing")

    @property
    def missing_share(self) -> float:
        """Of the rows that were meant to be used, the share lost to missing values."""
        return self.rows_missing / (self.rows_missing + len(self.dataset))
