"""Estimates and ranges for many cases at once, and why some cases get none."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct

from reportgen.data.dataset import Block, Column
from reportgen.data.store import Array
from reportgen.data.table import Table
from reportgen.inference.inference import Inference
from reportgen.spec.schema import Spec

Reason = Literal["missing", "unseen_level", "implausible", "impossible", "total"]
IS_EXTRAPOLATION = "extrapolation"  # its column in a file of scores, and its key in results.json
REASONS: tuple[Reason, ...] = get_args(Reason)
UNSEEN = -2  # in place of a level's code, where -1 is a gap

_BLOCK_CELLS, _MOST_BLOCK_ROWS = 1 << 19, 1 << 13


class CaseFigures(NamedTuple):
    """In the response's own unit: a chance from 0 to 1, a rate, or over a given exposure a count."""

    estimate: Array
    ci_low: Array
    ci_high: Array
    pi_low: Array  # NaN where a single case has no range, or lacks the weight or the size that it needs
    pi_high: Array


class Scores(Struct, frozen=True, eq=False):
    figures: CaseFigures  # NaN for a case that is withheld
    outside: dict[str, Array]  # by predictor: the cases beyond its observed range
    unseen_mix: Array  # each value was seen, but no row is as far from the rest
    reason: Array  # among `REASONS`, or -1
    culprit: Array  # the column at fault, among the formula's `variables`

    @property
    def is_extrapolation(self) -> Array:
        return np.asarray(np.any([self.unseen_mix, *self.outside.values()], axis=0))


def block_rows(inference: Inference) -> int:
    """How many cases to take at a time."""
    return min(max(_BLOCK_CELLS // inference.design.width, 1), _MOST_BLOCK_ROWS)


def leverages(inference: Inference, at: Block) -> Array:
    """How far each case is from the rows' centre, for a weight of 1."""
    basis = inference.working.to_basis(inference.design.rows(at))
    return np.asarray(np.einsum("ij,ij->i", basis, basis))


def score(inference: Inference, spec: Spec, at: Block, leverage_limit: float) -> Scores:
    """`at` has every predictor, and may have the weight, the size and the units. Levels go by their code."""
    design, formula = inference.design, inference.design.formula
    count = len(at[formula.predictors[0]])
    reason, culprit = np.full(count, -1, np.int8), np.full(count, -1, np.int16)

    def withhold(why: Reason, name: str, where: Array) -> None:
        where = where & (reason < 0)
        reason[where], culprit[where] = REASONS.index(why), formula.variables.index(name)

    for fault in _faults(inference, spec, at):
        withhold(*fault)
    outside = {
        name: (at[name] < seen.low) | (at[name] > seen.high)
        if (seen := design.numbers.get(name))
        else (reason == REASONS.index("unseen_level")) & (culprit == formula.variables.index(name))
        for name in formula.predictors
    }
    figures, unseen_mix, is_sound = np.full((5, count), np.nan), np.zeros(count, bool), reason < 0
    if is_sound.any():
        sound = {name: values[is_sound] for name, values in at.items()}
        with np.errstate(over="ignore", invalid="ignore"):  # far enough out, a curve has no finite value
            figures[:, is_sound] = case_figures(inference, sound)
            if len(formula.predictors) > 1:
                unseen_mix[is_sound] = leverages(inference, sound) > leverage_limit
    response = formula.response.variable
    withhold("impossible", response, ~np.isfinite(figures[:3]).all(axis=0))
    if not inference.model.events:
        withhold("implausible", response, _is_implausible(spec, response, figures[0]))
    figures[:, reason >= 0] = np.nan
    unseen_mix &= ~np.any(list(outside.values()), axis=0)
    return Scores(CaseFigures(*figures), outside, unseen_mix, reason, culprit)


def _faults(inference: Inference, spec: Spec, at: Block) -> Iterator[tuple[Reason, str, Array]]:
    """A case is withheld for the first that it has."""
    design, formula = inference.design, inference.design.formula
    categories = {name: design.categories[name] for name in formula.predictors if name in design.categories}
    numbers = [name for name in formula.predictors if name not in categories]
    # Without its exposure, a case's rate would stand among the others' counts.
    for name in (
        name for name in formula.variables if name in at and name in (*formula.predictors, formula.exposure)
    ):
        yield "missing", name, at[name] == -1 if name in categories else np.isnan(at[name])
    for name, levels in categories.items():
        yield "unseen_level", name, ~np.isin(at[name], levels.codes)
    for name in numbers:
        yield "implausible", name, _is_implausible(spec, name, at[name])
    for name in numbers:
        for factor in formula.factors_of(name):
            yield "impossible", name, ~factor.transform.admits(at[name])
    for name in (name for name in at if name in (formula.weights, formula.size)):
        is_fraction = (at[name] > np.floor(at[name])) & (name == formula.trials)
        yield "impossible", name, (at[name] <= 0) | is_fraction


def _is_implausible(spec: Spec, name: str, values: Array) -> Array:
    low, high = spec.variable(name).plausible or (-np.inf, np.inf)
    return np.asarray((values < low) | (values > high))


def case_figures(inference: Inference, at: Block) -> CaseFigures:
    """For cases that can all be scored. A predictor that `at` leaves out stands as it typically is."""
    model, formula = inference.model, inference.design.formula
    found = model.predict(at)
    uncertainty, means = inference.uncertainty(found.jacobian), found.values + model.offset
    criticals, errors = uncertainty.criticals(inference.confidence), uncertainty.std_errors
    half_widths, errors = criticals * errors, np.hypot(errors, np.sqrt(found.unit_doubt))
    (low, high), lacking = model.scale.limits(means, criticals * errors), np.full(len(means), np.nan)
    if (events := model.events) is None:
        weights = at.get(formula.weights, lacking) if formula.weights in formula.inputs else 1.0
        limits = inference.limits_about(found, half_widths, inference.design.rows(at), weights)
        return CaseFigures(*model.scale.to_response([means, low, high]), *limits)
    # A unit that is not known has a rate of its own, which a single case's range must allow for.
    errors = np.sqrt(errors**2 + means**2 * np.expm1(found.unit_scatter))
    sizes = at.get(formula.size, lacking) if formula.size else np.ones(len(means))
    counts, has_size = np.array([lacking, lacking]), ~np.isnan(sizes)
    # One yes or no has no range of its own.
    if events.totals.is_counted and not events.totals.is_yes_or_no and not formula.weights and has_size.any():
        counts[:, has_size] = events.case_limits(
            means[has_size], errors[has_size], sizes[has_size], inference.confidence
        )
    if formula.exposure in at:
        return CaseFigures(means * sizes, low * sizes, high * sizes, *counts)
    return CaseFigures(means, low, high, *(counts / sizes))


def score_columns(table: Table) -> dict[str, Column]:
    """The same for any model of one spec, so that the scores of its groups can be put together."""
    assert table.new_rows is not None
    names = (*table.new_rows.dataset.columns, table.plan.formula.response.variable)
    levels = {IS_EXTRAPOLATION: ("false", "true"), "withheld": REASONS, "withheld_for": names}
    figures = {name: Column(name, "number") for name in CaseFigures._fields}
    return figures | {name: Column(name, "category", own) for name, own in levels.items()}
