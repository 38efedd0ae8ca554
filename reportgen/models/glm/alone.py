"""The rows of a model of events with one predictor, pooled by its value."""

import numpy as np
from msgspec.structs import replace

from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.models.glm.averaging import MOST_ROWS_APART
from reportgen.models.glm.likelihood import Likelihood
from reportgen.models.keyed_sums import KeyedSums

_SIZE = Column("\0size", "number")
_RUN_ROWS = 1 << 16
# Of a 32-bit float: values that are pooled lie within 1% of their distance from the median.
_BITS_DROPPED = 16
_NEAREST = 1e-3  # of the usual distance; closer values need telling apart no more finely


def with_one_predictor(likelihood: Likelihood, variable: str) -> Likelihood:
    """On a large table the pools stand for the rows, which moves a figure by about a hundred-thousandth."""
    dataset, formula = likelihood.dataset, replace(likelihood.design.formula.keeping(variable), within=())
    design: Design = replace(likelihood.design, formula=formula)
    if len(dataset) <= MOST_ROWS_APART:
        return Likelihood(dataset, design, likelihood.distribution)
    column, response, pools = dataset.columns[variable], formula.response.variable, KeyedSums()
    transform, is_category = formula.factors_of(variable)[0].transform, column.kind == "category"
    first = transform.apply(dataset.values[variable][:MOST_ROWS_APART])
    middle = np.median(first)
    nearest = _NEAREST * float(np.median(np.abs(first - middle)))
    for block in dataset.blocks(formula.variables, _RUN_ROWS):
        values, weights = transform.apply(block[variable]), block[formula.weights] if formula.weights else 1.0
        sizes = (block[formula.size] if formula.size else np.ones(len(values))) * weights
        keys = values if is_category else _pools_of(values - middle, nearest)
        pools.add(keys, [sizes, sizes * values, block[response] * weights])
    keys, (sizes, sums, events) = pools.result()
    values = keys if is_category else transform.invert(sums / sizes)
    columns = {variable: column, response: dataset.columns[response], _SIZE.name: _SIZE}
    pooled = Dataset(
        columns, {variable: values, response: events, _SIZE.name: sizes, ROW: np.arange(len(keys)) + 1}
    )
    counted = replace(formula, weights=None, trials=None, exposure=_SIZE.name)
    return Likelihood(pooled, replace(design, formula=counted), likelihood.distribution)


def _pools_of(distances: Array, nearest: float) -> Array:
    sizes = (np.abs(distances) + nearest).astype(np.float32).view(np.int32) >> _BITS_DROPPED
    return np.asarray(2 * sizes + (distances < 0))
