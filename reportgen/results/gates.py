"""The spec's conditions for sending a report."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

from msgspec import Struct

from reportgen.analyses.analysis import OwnEffect
from reportgen.data.prepare.calendar import as_days
from reportgen.data.table import Table
from reportgen.design.summaries import count_levels
from reportgen.errors import SpecError
from reportgen.inference.estimation import Estimation
from reportgen.inference.views import ModelView
from reportgen.messages import Message
from reportgen.results.history.changes import Changes
from reportgen.spec.age import parse_age
from reportgen.spec.schema import Verdict

_BEST_FIRST = get_args(Verdict)
_AGE_KEY = ("gates", "max_age")
_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)


class Gate(Struct, frozen=True):
    kind: Literal["verdict", "min_rows", "max_missing", "min_r_squared", "signs", "max_age", "new_data"]
    passed: bool
    required: str | float
    found: str | float
    variable: str | None = None  # for a sign
    since: float | None = None  # in days since 1970: the latest time, or the first run that saw this data

    @property
    def name(self) -> str:
        """Its key in the spec, under `gates`."""
        return self.kind if self.variable is None else f"{self.kind}.{self.variable}"


def validate_gates(table: Table) -> None:
    spec = table.plan.spec
    if spec.gates.max_age is not None:
        parse_age(spec.gates.max_age, _AGE_KEY)
        _latest(table)
    if spec.gates.new_data and spec.history is None:
        message = Message(
            "`new_data` compares with the last run, so it needs a history. Add `history: FOLDER`."
        )
        raise SpecError(message, ("gates", "new_data"))
    for name in spec.gates.signs:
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


def check_gates(
    estimation: Estimation,
    verdict: Verdict,
    own_effect: OwnEffect | None,
    changes: Changes | None,
    date: datetime,
) -> Iterator[Gate]:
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
        # The direction of the estimate, clear or not. For a curve, that is from its low end to its high.
        effect = (
            own_effect
            if own_effect and variable == table.plan.focus
            else estimation.effects[variable].overall
        )
        value = effect.estimate.value
        found = "positive" if value > 0 else "negative" if value < 0 else "zero"
        yield Gate("signs", found == expected, expected, found, variable)
    if gates.max_age is not None:
        yield _age_gate(_latest(table), gates.max_age, date)
    if gates.new_data:
        is_same = changes is not None and changes.previous.sha256 == table.sha256
        since = (changes.since - _EPOCH) / _DAY if changes and is_same else None
        yield Gate("new_data", not is_same, True, not is_same, since=since)


def _latest(table: Table) -> float:
    """The time of the last row that was used, in days since 1970."""
    time = table.plan.spec.time
    days = as_days(table.dataset.columns[time], table.dataset.values[time][-1:]) if time else None
    if days is None:
        message = Message("`max_age` needs a column of dates or years. Name it with `time: COLUMN`.")
        raise SpecError(message, _AGE_KEY)
    return float(days[0])


def _age_gate(latest: float, most: str, date: datetime) -> Gate:
    """Both ages are in days. A date without a time of day is as old all day long."""
    age = parse_age(most, _AGE_KEY)
    if latest % 1 == 0 and age.unit not in ("minute", "hour"):
        date = date.replace(hour=0, minute=0, second=0)
    allowed, found = (
        round(days, 6) for days in ((date - age.before(date)) / _DAY, (date - _EPOCH) / _DAY - latest)
    )
    return Gate("max_age", found <= allowed, allowed, found, since=latest)
