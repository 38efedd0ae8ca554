"""A rollout behind the contract of a fitted model. The focus's coefficient is the treated rows' mean gap."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from reportgen.data.dataset import Dataset
from reportgen.data.prepare.calendar import calendar_of
from reportgen.data.prepare.rollout import RolloutColumns, RolloutLayout
from reportgen.data.store import Array
from reportgen.design.matrix import Design, build_design
from reportgen.errors import ModelError
from reportgen.messages import Message
from reportgen.models.least_squares import factor
from reportgen.models.linear.model import LinearModel
from reportgen.models.protocol import FittedModel
from reportgen.models.rollout.counterfactual import Counterfactual, fit_counterfactual
from reportgen.models.scales import IdentityScale, ResponseScale
from reportgen.spec.terms import Factor, Formula
from reportgen.spec.time_terms import Spacing


class ShareScale(IdentityScale):
    """For a yes or no that is fitted as 1 or 0."""

    per, wordings = 100.0, ("outcome",)

    def to_response(self, values: ArrayLike) -> Array:
        return np.asarray(np.multiply(values, self.per))

    def difference(self, values: ArrayLike, midpoint: float | None = None) -> Array:
        return self.to_response(np.clip(values, -1, 1))


class RolloutModel(LinearModel, frozen=True, eq=False, kw_only=True):
    """Its working fit has a level for each unit and period, and these coefficients in place of its own."""

    columns: RolloutColumns
    counterfactual: Counterfactual
    clock: Array  # for each of the counterfactual's rows: its period's number on the calendar
    spacing: Spacing
    is_yes_or_no: bool

    @property
    def scale(self) -> ResponseScale:
        return ShareScale() if self.is_yes_or_no else super().scale

    def unadjusted(self, variable: str, start: float, end: float) -> float:
        if variable != self.columns.focus:
            return super().unadjusted(variable, start, end)
        fit = self.counterfactual
        return float(fit.shares(fit.layout.is_treated) @ fit.response) * (1 if end == self.columns.on else -1)

    def standing_at(self, design: Design) -> FittedModel:
        return replace(self, working=replace(self.working, design=design))

    def refit(self, dataset: Dataset, formula: Formula) -> FittedModel:
        return fit_rollout(dataset, formula, self.columns)


def focus_column(design: Design, columns: RolloutColumns) -> tuple[int, float]:
    """Its place in the design, and how much it rises from off to on."""
    (place,) = design.columns_of([(Factor(columns.focus),)])
    off, on = design.rows({columns.focus: [columns.off, columns.on]})[:, place]
    return place, float(on - off)


def covariate_columns(design: Design, columns: RolloutColumns) -> list[int]:
    focus, _ = focus_column(design, columns)
    return [place for place in range(1, design.width) if place != focus]


def fit_rollout(dataset: Dataset, formula: Formula, columns: RolloutColumns) -> RolloutModel:
    design = build_design(dataset, formula)
    rows = dataset.select(dict.fromkeys([*formula.variables, columns.cluster]))
    layout = RolloutLayout.of(rows, columns, formula.weights)
    if not (layout.is_treated & layout.is_comparable).any():
        raise ModelError(Message("There are no untreated rows to compare with."))
    if not layout.is_comparable.all():  # as in a sample
        rows = rows.take(layout.is_comparable)
        layout = RolloutLayout.of(rows, columns, formula.weights)
    block, others = {name: rows[name] for name in formula.variables}, covariate_columns(design, columns)
    fit = fit_counterfactual(layout, design.response(block), design.matrix(block)[:, others])
    if fit.first_dependent is not None:
        message = Message(
            "Among the untreated rows, '{name}' cannot be told from the levels of '{unit}' and '{time}' and"
            " from the other predictors. Remove it: whatever is fixed within a unit, or common to a period,"
            " is allowed for already.",
            name=design.names[others[fit.first_dependent]],
            unit=columns.unit,
            time=columns.time,
        )
        raise ModelError(message, ("predictors",))
    coefficients, (place, rise) = np.zeros(design.width), focus_column(design, columns)
    coefficients[others], coefficients[place] = fit.slopes, fit.shares(layout.is_treated) @ fit.gaps / rise
    calendar, response = calendar_of(rows.columns[columns.time], rows[columns.time]), formula.response
    return RolloutModel(
        factor(dataset, design).with_slopes(coefficients[1:]),
        columns=columns,
        counterfactual=fit,
        clock=calendar.periods(rows[columns.time]) if calendar else layout.periods,
        spacing=calendar.spacing if calendar else "period",
        is_yes_or_no=response.is_plain and bool(np.isin(block[response.variable], (0, 1)).all()),
    )
