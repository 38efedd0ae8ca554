"""Predictions for the cases that a spec lists, with their ranges and how far they leave the data."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.dataset import Dataset
from reportgen.data.gaps import gappy
from reportgen.data.table import Table
from reportgen.data.values import matching_levels, parse_value
from reportgen.errors import SpecError
from reportgen.inference.inference import Inference
from reportgen.inference.scoring import REASONS, Reason, leverages, score
from reportgen.messages import Message
from reportgen.models.least_squares import block_rows
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Formula
from reportgen.threads import map_in_threads

Range = tuple[float, float]


class Prediction(Struct, frozen=True):
    """In the response's own unit. It has no figures when `withheld` says why, and about which column."""

    at: Mapping[str, float | str]  # levels by name
    outside: tuple[str, ...]  # the predictors beyond their observed range
    unseen_mix: bool  # each value was seen, but no row is as far from the rest
    estimate: float | None = None
    mean_range: Range | None = None
    case_range: Range | None = None  # None too in a weighted fit, without the case's weight
    withheld: tuple[Reason, str] | None = None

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
    formula = inference.design.formula
    shown, at = _read_case(inference.working.dataset, formula, spec, index)
    found = score(inference, spec, {name: np.array([value]) for name, value in at.items()}, max_leverage)
    outside = tuple(name for name, is_outside in found.outside.items() if is_outside[0])
    case = Prediction(shown, outside, bool(found.unseen_mix[0]))
    if found.reason[0] >= 0:
        return replace(case, withheld=(REASONS[found.reason[0]], formula.variables[found.culprit[0]]))
    per = 1.0 if formula.exposure in at else inference.model.scale.per
    estimate, low, high, case_low, case_high = (per * float(figure[0]) for figure in found.figures)
    case_range = None if np.isnan(case_low) else (case_low, case_high)
    return replace(case, estimate=estimate, mean_range=(low, high), case_range=case_range, per=per)


def _read_case(
    dataset: Dataset, formula: Formula, spec: Spec, index: int
) -> tuple[dict[str, float | str], dict[str, float]]:
    """The case as a reader would see it, and as the dataset would store it."""
    shown: dict[str, float | str] = {}
    stored: dict[str, float] = {}
    for name, text in spec.cases[index].items():
        column, key = dataset.columns[name], ("predict", index, name)
        if name in formula.units and column.kind == "category":
            # A unit that the rows lack is a new one.
            shown[name], stored[name] = text, next(iter(matching_levels(column, text)), -1)
            continue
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


def leverage_limit(inference: Inference, max_leverage: float) -> float:
    """A case with more is further from the rest than any row, whatever their weights and units."""
    fit = inference.working
    if fit.formula.units or gappy(fit.dataset, fit.formula.predictors):
        blocks = fit.dataset.blocks(fit.formula.predictors, block_rows(fit.design))
        max_leverage = max(map_in_threads(lambda block: float(leverages(inference, block).max()), blocks))
    return max_leverage * (1 + 1e-9)
