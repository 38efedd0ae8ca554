"""A figure rests on one or two units, however many rows they have."""

from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np
from msgspec import Struct

from reportgen.checks.engine import thresholds
from reportgen.checks.engine.check import Check, Detection, no_assumption
from reportgen.checks.engine.context import CheckContext
from reportgen.checks.engine.finding import Amendment, Finding
from reportgen.checks.engine.goals import harmless
from reportgen.data.store import Array
from reportgen.design.matrix import Design
from reportgen.inference.covariance.units import UnitCovariance, unit_covariance
from reportgen.inference.effects import Effect
from reportgen.inference.rollout.covariance import study_in
from reportgen.inference.rollout.ranges import RangeSource
from reportgen.inference.rollout.study import EventStudy
from reportgen.spec.schema import EVERY_FAMILY, FindingCode

_FEW = 2

Side = Literal["treated", "untreated"]


class FewUnits(Struct, frozen=True):
    code: ClassVar[FindingCode] = "few_units"
    variable: str
    column: str
    carriers: int
    units: int
    source: RangeSource
    side: Side | None = None  # of a rollout


def detect(context: CheckContext) -> Detection | None:
    estimation, focus = context.estimation, context.plan.focus
    if study := study_in(estimation.inference.covariances):
        return _of_rollout(context, study)
    found = (
        _examine(context, covariance, effect)
        for covariance in _unit_covariances(context)
        for effect in sorted(estimation.effects.values(), key=lambda effect: effect.variable != focus)
    )
    finding = max(filter(None, found), key=lambda one: one.severity == "caution", default=None)
    return Detection(finding) if finding else None


def _of_rollout(context: CheckContext, study: EventStudy) -> Detection | None:
    layout, carriers, spec = study.ranges.fit.layout, study.effect.carriers, context.plan.spec
    adopters, column = (
        np.unique(layout.clusters[layout.is_treated]),
        spec.model.cluster or spec.study.unit or "",
    )
    treated = adopters if len(adopters) <= _FEW else np.intersect1d(carriers, adopters)
    count, focus = len(treated) or len(carriers), context.plan.focus
    if not 0 < count <= _FEW:
        return None
    # The words for a side speak of units, and not of clusters that hold several.
    side: Side | None = None if column != spec.study.unit else ("treated" if len(treated) else "untreated")
    evidence = FewUnits(focus, column, count, int(layout.clusters.max()) + 1, study.effect.source, side)
    return Detection(Finding(evidence, "caution", variables=(focus, column)))


def _unit_covariances(context: CheckContext) -> Iterator[UnitCovariance]:
    inference, dependence = context.estimation.inference, context.estimation.dependence
    if inference.covariance_type.automatic:
        for one in inference.covariances:
            if isinstance(one, UnitCovariance):
                yield one
            elif isinstance(own := one.central, UnitCovariance):  # it is in another table's basis
                yield unit_covariance(inference.working, own.column, own.is_declared, own.are_units)
    elif inference.working.ss_residual:
        exposing = (one.column for one in dependence.groupings if one.column in dependence.exposing)
        if (
            column := inference.covariance_type.cluster
            or context.plan.spec.study.unit
            or next(exposing, None)
        ):
            yield unit_covariance(inference.working, column)


def _examine(context: CheckContext, covariance: UnitCovariance, effect: Effect) -> Finding | None:
    inference, dependence, spec = (
        context.estimation.inference,
        context.estimation.dependence,
        context.plan.spec,
    )
    column, is_clustered_by_name = covariance.column, covariance.column == spec.model.cluster
    is_focus = effect.variable == context.plan.focus
    # To compare the units themselves is to ask about these and no others.
    if effect.variable == column and not (is_clustered_by_name and is_focus):
        return None
    supports = (
        covariance.support(inference.working.to_basis(row)) for row in _figures(inference.design, effect)
    )
    support = next((one for one in supports if len(one.carriers)), None)
    if support is None:
        return None
    agrees = any(one.column == column and one.p_value < thresholds.GROUPING_P for one in dependence.groupings)
    is_declared = is_clustered_by_name or column == spec.study.unit
    source: RangeSource = "permutation" if covariance.can_permute(support, inference.confidence) else "spread"
    if not inference.covariance_type.automatic or covariance.effects.df_between < 1:
        source = "unsound"
    return Finding(
        FewUnits(effect.variable, column, len(support.carriers), covariance.units, source),
        "caution" if is_focus and (agrees or is_declared) else "note",
        variables=tuple(dict.fromkeys([effect.variable, column])),
        amendment=Amendment(unit=column) if dependence.is_named(column) and not is_declared else None,
    )


def _figures(design: Design, effect: Effect) -> Iterator[Array]:
    """What the report says of a predictor, as rows of the design: its size, and how that changes."""
    yield effect.overall.contrast.row(design)
    for moderation in effect.moderations:
        first, second = (comparison.contrast.row(design) for comparison in moderation.comparisons[:2])
        yield second - first


FEW_UNITS = Check(
    code="few_units",
    families=EVERY_FAMILY,
    detect=detect,
    is_pattern=False,
    worst="caution",
    bears_on=no_assumption,
    spoils_predictions=False,
    thresholds={"units": _FEW + 1},
    weighings={"predict": harmless},
)
