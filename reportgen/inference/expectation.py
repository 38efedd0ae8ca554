"""What the model expects of each row that it was fitted to."""

from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import ROW, Dataset
from reportgen.data.store import Array
from reportgen.design.traits import is_fixed
from reportgen.inference.inference import Inference
from reportgen.inference.scoring import CaseFigures, block_rows, case_figures
from reportgen.spec.plan import Plan


class Expectation(Struct, frozen=True, eq=False):
    """In the response's own unit: events out of trials are expected as a count."""

    rows: Array  # their numbers
    observed: Array
    figures: CaseFigures

    @property
    def gaps(self) -> Array:
        return np.asarray(self.observed - self.figures.estimate)


def in_file_order(dataset: Dataset) -> Dataset:
    """Each row once, even where a frequency weight repeats it."""
    rows = dataset[ROW]
    is_in_order = (rows[1:] > rows[:-1]).all()
    return dataset if is_in_order else dataset.reordered(np.unique(rows, return_index=True)[1])


def audited(inference: Inference, plan: Plan) -> str | None:
    """The focus, if it sorts the rows by a trait such as sex. To allow for it would excuse the gap."""
    focus, design = plan.focus, inference.design
    if inference.model.events or plan.spec.study.goal != "explain" or not is_fixed(plan.spec, focus):
        return None
    if focus in design.categories:
        return focus
    ends = design.numbers[focus].low, design.numbers[focus].high
    return (
        focus
        if all(np.isin(values, ends).all() for _, values in inference.model.dataset.runs(focus))
        else None
    )


def is_filled_in(inference: Inference, dataset: Dataset) -> Array:
    """The rows of a table in which a predictor was not observed. A draw for it knew the response."""
    is_filled = np.zeros(len(dataset), bool)
    for name in inference.design.formula.predictors:
        for run, values in dataset.runs(name):
            is_filled[run] |= dataset.columns[name].is_missing(values)
    return is_filled


def expectations(
    inference: Inference, dataset: Dataset, ignoring: str | None = None
) -> Iterator[Expectation]:
    """A block at a time, with no figures for a row that was filled in. `ignoring` stands at its average."""
    formula, is_known = inference.design.formula, ~is_filled_in(inference, dataset)
    response, size = formula.response.variable, block_rows(inference)
    names = [name for name in formula.variables if name not in (response, ignoring)]
    for number, block in enumerate(dataset.blocks([response, *names], size)):
        known = is_known[number * size : (number + 1) * size]
        figures = np.full((5, len(known)), np.nan)
        if known.any():
            figures[:, known] = case_figures(inference, {name: block[name][known] for name in names})
        figures *= block[formula.trials] if formula.trials else 1.0
        yield Expectation(block[ROW], block[response], CaseFigures(*figures))
