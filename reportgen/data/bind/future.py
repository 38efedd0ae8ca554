"""The file that gives a forecast its predictors for the periods to come."""

from pathlib import Path

import numpy as np

from reportgen.data.bind.question import BoundRows
from reportgen.data.bind.second_file import read_second_file
from reportgen.data.dataset import Dataset
from reportgen.data.values import matching_levels


def read_future(bound: BoundRows, folder: Path) -> Dataset | None:
    plan, spec, columns = bound.plan, bound.plan.spec, bound.rows.dataset.columns
    if not (spec.forecast and spec.forecast.future and spec.time):
        return None
    keys = (spec.time, spec.each, spec.study.unit, *spec.model.within, spec.model.random)
    names = dict.fromkeys([*filter(None, keys), *plan.sources(plan.formula.predictors)])
    like = [columns[name] for name in names if name not in plan.sources([plan.formula.response.variable])]
    reading = bound.rows.reading_of((), [spec.time])
    return read_second_file(
        spec.forecast.future, folder, ("forecast", "future"), plan, like, [spec.time], reading
    )


def future_of_group(future: Dataset | None, each: str, group: str) -> Dataset | None:
    """A file without the groups' column holds for all of them."""
    if future is None or each not in future.columns:
        return future
    return future.take(np.isin(future[each], matching_levels(future.columns[each], group)))
