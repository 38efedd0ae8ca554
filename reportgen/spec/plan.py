"""A spec bound to a table: every name in it is now a real column, and its terms are parsed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reportgen.errors import Key, SpecError, suggest
from reportgen.messages import Message
from reportgen.spec.header import Header
from reportgen.spec.schema import Family, Spec, Variable
from reportgen.spec.term_grammar import column_or_term, parse_entry, time_terms_of
from reportgen.spec.terms import Formula
from reportgen.spec.time_terms import Shift, TimeTerm, with_seasons
from reportgen.spec.transforms import LINE
from reportgen.spec.units import check_units, unit_columns

T = TypeVar("T")


class Plan(Struct, frozen=True):
    spec: Spec
    formula: Formula
    focus: str
    derived: Mapping[str, TimeTerm] = {}  # the seasons, lags and changes, by name
    # These are settled once the rows are known.
    family: Family = "linear"
    events: Mapping[str, tuple[str, ...]] = {}  # by column: the values read as 1
    non_events: Mapping[str, tuple[str, ...]] = {}  # and those read as 0
    scores: Mapping[str, Mapping[str, int]] = {}  # by column: each word's number
    switch: tuple[float, float] | None = None  # a rollout's focus when off and on; a level goes by its code

    @property
    def is_experiment(self) -> bool:
        return self.spec.study.design == "experiment"

    @property
    def is_rollout(self) -> bool:
        return self.spec.study.design == "rollout"

    @property
    def has_shifts(self) -> bool:
        """Whether any term is a lag or a change."""
        return any(isinstance(term, Shift) for term in self.derived.values())

    @property
    def repeats_rows(self) -> bool:
        """Whether each row stands in the table as many times as its weight says."""
        return bool(self.spec.model.weights) and self.spec.model.weights_are == "frequency"

    @property
    def required(self) -> tuple[str, ...]:
        """The columns that a row cannot be used without."""
        extra = (self.spec.time, self.spec.model.cluster, self.spec.study.unit)
        return tuple(dict.fromkeys([*self.formula.variables, *filter(None, extra)]))

    @property
    def mentioned(self) -> frozenset[str]:
        """The columns whose values the spec lets a report show."""
        spec = self.spec
        named = (spec.rows.label, spec.each)
        sources = self.sources(self.required)
        return frozenset([*self.required, *sources, *spec.study.confounders, *filter(None, named)])

    def variable(self, name: str) -> Variable:
        """What the spec says of a column. A lag is quoted by its source's step."""
        term, own = self.derived.get(name), self.spec.variable(name)
        if not isinstance(term, Shift) or term.span:
            return own
        return replace(own, step=own.step or self.spec.variable(term.source).step)

    def sources(self, names: Iterable[str]) -> tuple[str, ...]:
        """The file's own columns that these are, or are made from."""
        return tuple(dict.fromkeys(self.derived[n].source if n in self.derived else n for n in names))


def bind(spec: Spec, names: Sequence[str]) -> Plan:
    header = Header(names)
    formula = _formula(spec, header)
    derived = time_terms_of(formula, header, spec.time)

    def column(name: str | None, *key: str | int) -> str | None:
        return None if name is None else header.require(name, key)

    def by_column(mapping: Mapping[str, T], *key: str | int) -> dict[str, T]:
        known = () if key[0] == "rows" else derived
        bound = {column_or_term(name, header, known, (*key, name)): value for name, value in mapping.items()}
        if len(bound) < len(mapping):
            raise SpecError(Message("Two of these names are the same column. Keep one."), key)
        return bound

    def predictor(text: str, *key: str | int) -> str:
        name = parse_entry(text, header, key)[0].variable
        if name not in formula.predictors:
            raise SpecError(
                Message(
                    "'{text}' is not a predictor. {hint}", text=text, hint=suggest(text, formula.predictors)
                ),
                key,
            )
        return name

    rows, study = spec.rows, spec.study
    first = parse_entry(spec.predictors[0], header, ("predictors", 0))[0].variable
    focus = predictor(study.focus, "study", "focus") if study.focus else first
    exclusions = (
        replace(rule, where=rule.where and by_column(rule.where, "rows", "exclude", i, "where"))
        for i, rule in enumerate(rows.exclude)
    )
    confounders = (
        header.require(name, ("study", "confounders", i)) for i, name in enumerate(study.confounders)
    )
    signs = {predictor(name, "gates", "signs", name): sign for name, sign in spec.gates.signs.items()}
    bound = replace(
        spec,
        time=column(spec.time, "time"),
        each=column(spec.each, "each"),
        variables=by_column(spec.variables, "variables"),
        rows=replace(
            rows,
            label=column(rows.label, "rows", "label"),
            keep=by_column(rows.keep, "rows", "keep"),
            exclude=tuple(exclusions),
        ),
        study=replace(
            study,
            focus=study.focus and focus,
            unit=column(study.unit, "study", "unit"),
            confounders=tuple(confounders),
        ),
        model=replace(
            spec.model,
            cluster=column(spec.model.cluster, "model", "cluster"),
            weights=formula.weights,
            trials=formula.trials,
            exposure=formula.exposure,
            within=tuple(header.require(name, ("model", "within")) for name in spec.model.within),
            random=formula.random,
        ),
        predict=tuple(
            with_seasons(by_column(case, "predict", i), derived, formula.predictors)
            for i, case in enumerate(spec.cases)
        )
        or spec.predict,
        gates=replace(spec.gates, signs=signs),
    )
    _check_roles(bound, formula)
    _check_family(bound, formula)
    check_units(bound, formula)
    return Plan(bound, formula, focus, derived)


def _formula(spec: Spec, header: Header) -> Formula:
    response = parse_entry(spec.response, header, ("response",))
    if len(response) > 1 or response[0].basis != LINE:
        raise SpecError(Message("The response must be a column, log(column) or sqrt(column)."), ("response",))
    weights, trials, exposure = (
        header.require(name, ("model", key)) if (name := getattr(spec.model, key)) else None
        for key in ("weights", "trials", "exposure")
    )
    within, random = unit_columns(spec, header)
    formula = Formula(
        response[0],
        (),
        spec.model.intercept,
        weights,
        trials,
        exposure,
        within,
        random,
        spec.model.weights_are,
    )
    for i, entry in enumerate(spec.predictors):
        key: Key = ("predictors", i)
        factors = parse_entry(entry, header, key)
        if any(factor.variable == response[0].variable for factor in factors):
            raise SpecError(
                Message(
                    "'{variable}' is the response, so it cannot be a predictor.",
                    variable=response[0].variable,
                ),
                key,
            )
        formula = formula.adding(*factors)
    return formula


def _check_roles(spec: Spec, formula: Formula) -> None:
    if spec.each in formula.variables:
        raise SpecError(
            Message(
                "'{each}' is the same throughout each report, so it cannot be in the model too.",
                each=spec.each,
            ),
            ("each",),
        )
    if formula.response.variable in spec.study.confounders:
        raise SpecError(Message("The response cannot be its own confounder."), ("study", "confounders"))
    for name in spec.study.confounders:
        if role := spec.variable(name).role:
            message = Message(
                "'{name}' is listed as a confounder, so it cannot have the role '{role}'. Remove one.",
                name=name,
                role=role,
            )
            raise SpecError(message, ("variables", name, "role"))
    if spec.study.unit and spec.study.unit in (formula.response.variable, spec.time):
        other = Message("the time") if spec.study.unit == spec.time else Message("the response")
        raise SpecError(
            Message("'{unit}' is {other}, so it cannot be the unit too.", unit=spec.study.unit, other=other),
            ("study", "unit"),
        )
    for i, case in enumerate(spec.cases):
        for name in case:
            if name not in formula.predictors and name not in (formula.weights, formula.size, *formula.units):
                message = Message(
                    "'{name}' is not a predictor. {hint}", name=name, hint=suggest(name, formula.predictors)
                )
                raise SpecError(message, ("predict", i, name))
        if lacking := [name for name in formula.predictors if name not in case]:
            raise SpecError(
                Message("This prediction needs a value for '{name}'. Add it.", name=lacking[0]),
                ("predict", i),
            )


def _check_family(spec: Spec, formula: Formula) -> None:
    options, response = spec.model, formula.response
    event = spec.variable(response.variable).event
    counts_events = formula.size or event or options.family not in ("auto", "linear")
    if options.trials and options.exposure:
        raise SpecError(
            Message("Events are counted out of `trials` or over an `exposure`. Keep one of the two."),
            ("model", "exposure"),
        )
    for key, family in (("trials", "logistic"), ("exposure", "count")):
        if getattr(options, key) and options.family not in ("auto", family):
            message = Message(
                "`{key}` belongs to `family: {family}`. Change the family, or remove it.",
                key=key,
                family=family,
            )
            raise SpecError(message, ("model", key))
        if getattr(options, key) == response.variable:
            message = Message(
                "'{name}' is the response, so it cannot be the {key} too.", name=response.variable, key=key
            )
            raise SpecError(message, ("model", key))
    if spec.study.design == "test_retest" and counts_events:
        message = Message("A test–retest study compares two measurements, so its model is linear.")
        raise SpecError(message, ("study", "design"))
    if not response.is_plain and counts_events:
        message = Message(
            "Events are counted as they are. Write the response as '{name}' alone.", name=response.variable
        )
        raise SpecError(message, ("response",))
