"""What a spec asks and its table cannot give. It is refused before any time is spent on a fit."""

import numpy as np

from reportgen.analyses.registry import ANALYSES
from reportgen.data.bind.long_text import refuse_long_levels
from reportgen.data.dataset import Dataset
from reportgen.data.table import Table
from reportgen.errors import SpecError
from reportgen.inference.effects import chosen_contrast
from reportgen.inference.prediction import check_cases
from reportgen.messages import Message
from reportgen.results.gates import validate_gates
from reportgen.spec.write import as_yaml

_MOST_ARMS = 12
_LEAST_ROWS_AN_ARM = 2
_ROWS_INSPECTED = 20_000


def validate(table: Table) -> None:
    refuse_long_levels(table)
    check_cases(table)
    validate_gates(table)
    chosen_contrast(table)
    _check_what_was_assigned(table)
    for analysis in ANALYSES:
        analysis.applies(table)


def _check_what_was_assigned(table: Table) -> None:
    """Causal words go to the focus, so it must not be a covariate that happens to be listed first."""
    plan = table.plan
    if not plan.is_experiment or plan.spec.study.focus:
        return
    dataset = table.dataset.select(plan.formula.predictors)
    dataset = dataset.take(dataset.sample_positions(_ROWS_INSPECTED))
    assigned = [name for name in plan.formula.predictors if _looks_assigned(dataset, name)]
    if assigned and plan.focus not in assigned:
        raise SpecError(
            Message(
                "An experiment's focus is what was assigned at random, and '{focus}', the first predictor, "
                "does not look it. Name it, as in `focus: {entry}` under study.",
                focus=plan.focus,
                entry=as_yaml(assigned[0]),
            ),
            ("study", "design"),
        )


def _looks_assigned(dataset: Dataset, name: str) -> bool:
    """A few arms, each with several rows."""
    counts = np.unique(dataset[name], return_counts=True)[1]
    return dataset.columns[name].kind == "category" or (
        len(counts) <= _MOST_ARMS and counts.min() >= _LEAST_ROWS_AN_ARM
    )
