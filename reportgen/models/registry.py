"""Every family. This is the only module that imports one."""

from collections.abc import Callable, Mapping

from reportgen.data.bind.rollout import rollout_columns
from reportgen.data.dataset import Dataset
from reportgen.data.table import Table
from reportgen.models.glm.model import fit_count, fit_logistic
from reportgen.models.linear.model import fit_linear
from reportgen.models.pooled.model import fit_with_gaps
from reportgen.models.protocol import FittedModel
from reportgen.models.rollout.model import fit_rollout
from reportgen.models.units.refusals import check_response_varies
from reportgen.spec.schema import Family
from reportgen.spec.terms import Formula

FAMILIES: Mapping[Family, Callable[[Dataset, Formula], FittedModel]] = {
    "linear": fit_linear,
    "logistic": fit_logistic,
    "count": fit_count,
}


def fit_table(table: Table) -> FittedModel:
    """The model that its plan asks for."""
    plan, spec = table.plan, table.plan.spec
    if plan.is_rollout:
        return fit_rollout(table.dataset, plan.formula, rollout_columns(plan))
    model = fit_model(table.dataset, plan.formula, plan.family, spec.study.unit or spec.model.cluster)
    if spec.study.goal != "predict":
        check_response_varies(table.dataset, plan.formula)
    return model


def fit_model(dataset: Dataset, formula: Formula, family: Family, unit: str | None = None) -> FittedModel:
    """Pooled over completed tables, where the dataset marks gaps. `unit` is what its rows are repeats of."""
    return fit_with_gaps(dataset, formula, family, FAMILIES[family], unit)
