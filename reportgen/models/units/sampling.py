"""A sample that keeps the rows of a unit together. Drawn one by one, most would be alone in theirs."""

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array
from reportgen.models.units.index import UnitIndex
from reportgen.spec.terms import Formula

_ROWS_A_UNIT = 25
_SEED = 20_240_102


def sample_positions(dataset: Dataset, formula: Formula, size: int) -> Array:
    """Ascending positions of about `size` rows, the same on every run."""
    if len(dataset) <= size or not formula.units:
        return dataset.sample_positions(size)
    indexes = {name: UnitIndex(dataset, name) for name in formula.units}
    name = max(indexes, key=lambda name: indexes[name].slots)
    index, random = indexes[name], np.random.default_rng(_SEED)
    counts = np.zeros(index.slots)
    for _, values in dataset.runs(name):
        np.add.at(counts, index.of(values), 1.0)
    # Large units are thinned, so that the sample has many; and enough of their rows stay to fill it.
    chances = np.minimum(np.maximum(_ROWS_A_UNIT / np.maximum(counts, 1), size / len(dataset)), 1.0)
    order = random.permutation(index.slots)
    chances[order[np.searchsorted(np.cumsum((chances * counts)[order]), size) + 1 :]] = 0.0
    return np.concatenate(
        [
            run.start + np.flatnonzero(random.random(len(values)) < chances[index.of(values)])
            for run, values in dataset.runs(name)
        ]
    )
