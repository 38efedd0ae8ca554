"""The working of a model of events, for `length: course`: from the counts to the link's scale, and back."""

import numpy as np
from msgspec import Struct

from reportgen.analyses.analysis import Analysis
from reportgen.inference.estimation import Estimation
from reportgen.models.scales import AveragedScale


class EventWorking(Struct, frozen=True):
    mean: float
    linked_mean: float
    typical_index: float  # the equation's value with every predictor at its average
    typical_mean: float
    deviance_gained: float


def _compute(estimation: Estimation) -> EventWorking:
    model = estimation.inference.model
    assert model.events and isinstance(model.scale, AveragedScale)
    totals, index = model.events.totals, model.design.rows({})[0] @ model.parameters
    return EventWorking(
        totals.mean,
        float(model.scale.link(np.array(totals.mean))),
        float(index),
        float(model.scale.unlink(index)),
        totals.null_deviance - model.working.deviance,
    )


EVENT_COURSE = Analysis(
    "event_course", ("logistic", "count"), lambda table: table.plan.spec.output.length == "course", _compute
)
