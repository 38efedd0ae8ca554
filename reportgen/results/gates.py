"""The spec's conditions for sending a report."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, get_args

from reportgen.data.table import Table
from reportgen.design.summaries import count_levels
from reportgen.errors import SpecError
from reportgen.inference.effects import Effect
from reportgen.inference.estimation import Estimation
from reportgen.inference.views import ModelView
from reportgen.messages import Message
from reportgen.spec.schema import Verdict

_BEST_FIRST = get_args(Verdict)


@dataclass(frozen=True)
class Gate:
    kind: Literal["verdict", "min_rows", "max_missing", "min_r_squared", "signs"]
    passed: bool
    required: str | float
    found: str | float
    variable: str | None = None  # for a sign

    @property
    def name(self) -> str:
        """Its key in the spec, under `gates`."""
        return self.kind if self.variable is None else f"{self.kind}.{self.variable}"


def validate_gates(table: Table) -> None:
    for name in table.plan.spec.gates.signs:
        is_chosen = name == table.plan.focus and table.plan.spec.study.compare is not None
        if (
            table.dataset.columns[name].kind == "category"
            and not is_chosen
            and len(count_levels(table.dataset, name)) > 2
        ):
            message = Message(
                "'{name}' has more than two levels, so it has no one sign. Remove this gate.", name=name
            )
            raise SpecError(message, ("gates", "signs", name))


def check_gates(estimation: Estimation, verdict: Verdict) -> Iterator[Gate]:
    table, fit = estimation.table, ModelView(estimation.inference)
    gates = table.plan.spec.gates
    if gates.verdict is not None:
        allowed = _BEST_FIRST.index(verdict) <= _BEST_FIRST.index(gates.verdict)
        yield Gate("verdict", allowed, gates.verdict, verdict)
    if gates.min_rows is not None:
        yield Gate("min_rows", fit.n >= gates.min_rows, gates.min_rows, fit.n)
    if gates.max_missing is not None:
        yield Gate(
            "max_missing", table.missing_share <= gates.max_missing, gates.max_missing, table.missing_share
        )
    if gates.min_r_squared is not None:
        yield Gate("min_r_squared", fit.r_squared >= gates.min_r_squared, gates.min_r_squared, fit.r_squared)
    for variable, expected in gates.signs.items():
        found = _sign(estimation.effects[variable])
        yield Gate("signs", found == expected, expected, found, variable)


def _sign(effect: Effect) -> str:
    """The direction of the estimate, clear or not. For a curve, that is from its low end to its high."""
    value = effect.overall.estimate.value
    return "positive" if value > 0 else "negative" if value < 0 else "zero"
