"""Predictions for the cases that a spec lists, with their ranges and how far they leave the data."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.table import Table
from reportgen.data.values import parse_value
from reportgen.errors import SpecError
from reportgen.inference.estimates import Estimate
from reportgen.inference.inference import Inference
from reportgen.messages import Message
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Formula

Range = tuple[float, float]


@dataclass(frozen=True)
class Prediction:
    """In the response's own unit. It has no figures when `withheld` says why, and about which column."""

    at: Mapping[str, float | str]  # levels by name
    outside: tuple[str, ...]  # the predictors beyond their observed range
    unseen_mix: bool  # each value was seen, but no row is as far from the rest
    estimate: float | None = None
    mean_range: Range | None = None
    case_range: Range | None = None  # None too in a weighted fit, without the case's weight
    withheld: tuple[Literal["implausible", "unseen_level"], str] | None = None

    per: float = 1.0  # its figures are per so many, as a chance is per 100

    @property
    def is_extrapolation(self) -> bool:
        return bool(self.outside) or self.unseen_mix


def check_cases(table: Table) -> None:
    """Refuse a case that cannot be read, before any time is spent on the fit."""
    for index in range(len(table.plan.spec.cases)):
        _read_case(table.dataset, table.plan.formula, table.plan.spec, index)


def predict(inference: Inference, spec: Spec, max_leverage: float) -> tuple[Prediction, ...]:
    limit = leverage_limit(inference, max_leverage) if spec.cases else max_leverage
    return tuple(_predict_case(inference, spec, i, limit) for i in range(len(spec.cases)))


def _predict_case(inference: Inference, spec: Spec, index: int, max_leverage: float) -> Prediction:
    fit, design, formula = inference.working, inference.design, inference.working.formula
    shown, at = _read_case(fit.dataset, formula, spec, index)
    outside = tuple(
        name
        for name in formula.predictors
        if name in design.numbers and not design.numbers[name].low <= at[name] <= design.numbers[name].high
    )
    for name, levels in design.categories.items():
        if at[name] not in levels.codes:
            return Prediction(shown, (*outside, name), False, withheld=("unseen_level", name))
    for name in formula.predictors:
        if not _is_plausible(spec, name, at[name]):
            return Prediction(shown, outside, False, withheld=("implausible", name))

    row = design.rows(at)
    mean = inference.expected(at)[0]
    leverage = float(np.sum((fit.to_basis(row)) ** 2))
    unseen_mix = not outside and len(formula.predictors) > 1 and leverage > max_leverage
    if inference.model.events:
        found = _events_in_case(inference, mean, at.get(formula.size or ""))
        return replace(found, at=shown, outside=outside, unseen_mix=unseen_mix)
    weight = at.get(formula.weights, np.nan) if formula.weights else 1.0
    estimate, mean_low, mean_high = inference.model.scale.to_response(mean.figures).tolist()
    case_low, case_high = inference.case_limits(at, weight)[:, 0].tolist()
    if not _is_plausible(spec, formula.response.variable, estimate):
        return Prediction(shown, outside, unseen_mix, withheld=("implausible", formula.response.variable))
    case_range = None if np.isnan(weight) else (case_low, case_high)
    return Prediction(shown, outside, unseen_mix, estimate, (mean_low, mean_high), case_range)


def _events_in_case(inference: Inference, mean: Estimate, size: float | None) -> Prediction:
    """A chance or a rate; over a given exposure, the count. One yes or no has no range of its own."""
    events, formula = inference.model.events, inference.design.formula
    assert events is not None
    per = 1.0 if size and formula.exposure else inference.model.scale.per
    times = size if size and formula.exposure else per
    case_range = None
    if (
        not formula.weights
        and (size or not formula.size)
        and events.totals.is_counted
        and not events.totals.is_yes_or_no
    ):
        low, high = events.case_limits(mean.value, mean.std_error, size or 1.0, inference.confidence)
        case_range = low / (size or 1.0) * times, high / (size or 1.0) * times
    return Prediction(
        {}, (), False, mean.value * times, (mean.low * times, mean.high * times), case_range, per=per
    )


def _read_case(
    dataset: Dataset, formula: Formula, spec: Spec, index: int
) -> tuple[dict[str, float | str], dict[str, float]]:
    """The case as a reader would see it, and as the dataset would store it."""
    shown: dict[str, float | str] = {}
    stored = {}
    for name, text in spec.cases[index].items():
        column, key = dataset.columns[name], ("predict", index, name)
        value = stored[name] = parse_value(column, text, key)
        shown[name] = column.levels[int(value)] if column.kind == "category" else value
        if name == formula.weights and value <= 0:
            raise SpecError(Message("'{name}' must be above zero here, as it is a weight.", name=name), key)
        if name == formula.size and (value <= 0 or (formula.trials and value % 1)):
            message = Message("'{name}' must be above zero here, and trials a whole number.", name=name)
            raise SpecError(message, key)
        for transform in (factor.transform for factor in formula.factors_of(name)):
            if not transform.admits(value):
                raise SpecError(
                    Message(
                        "'{name}' must be {domain} here, as it is under a {transform}.",
                        name=name,
                        domain=transform.domain,
                        transform=transform.name,
                    ),
                    key,
                )
    return shown, stored


def _is_plausible(spec: Spec, name: str, value: float) -> bool:
    limits = spec.variable(name).plausible
    return limits is None or limits[0] <= value <= limits[1]


def leverage_limit(inference: Inference, max_leverage: float) -> float:
    """A case with more is further from the rest than any row, whatever their weights."""
    fit = inference.working
    if fit.formula.weights or fit.linearisation:
        max_leverage = max(float(np.max(rows.leverage / rows.root_weights**2)) for _, rows in fit.scan())
    return max_leverage * (1 + 1e-9)
