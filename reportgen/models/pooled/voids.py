"""A column that is empty wherever another has some value. It may not apply there, or was not asked."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Dataset
from reportgen.data.gaps import gap_mask, gappy
from reportgen.spec.terms import Formula

_LEAST_ROWS = 10
_CHANCE = 1e-5  # that gaps which fell at random would fill those rows
_MOST_VALUES = 25
_ROWS_INSPECTED = 1000  # enough to tell most columns that have many values


class Void(Struct, frozen=True):
    name: str
    other: str
    value: float  # of the other; a level goes by its code
    rows: int
    is_decisive: bool  # no line through the other's remaining values can reach it


def find_voids(dataset: Dataset, formula: Formula) -> Iterator[Void]:
    gaps = {name: gap_mask(dataset, [name]) for name in gappy(dataset, formula.predictors)}
    for other in (*formula.predictors, formula.response.variable) if gaps else ():
        is_category = dataset.columns[other].kind == "category"
        first = dataset.values[other][:_ROWS_INSPECTED]
        if not is_category and len(np.unique(first)) > _MOST_VALUES:
            continue
        is_known = ~gaps[other] if other in gaps else np.ones(len(dataset), bool)
        values, codes = np.unique(dataset[other][is_known], return_inverse=True)
        sizes, is_decisive = np.bincount(codes), is_category or len(values) == 2
        for name, mask in gaps.items():
            empty = np.bincount(codes[mask[is_known]], minlength=len(sizes))
            is_void = (empty == sizes) & (sizes >= _LEAST_ROWS)
            if not is_void.any():
                continue
            largest = int((sizes * is_void).argmax())
            if is_decisive or mask.mean() ** sizes[largest] < _CHANCE:
                yield Void(name, other, float(values[largest]), int(sizes[largest]), is_decisive)
