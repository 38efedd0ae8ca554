"""What a rollout needs of its spec, and what it cannot be combined with."""

from collections.abc import Iterator

from reportgen.errors import Key, SpecError
from reportgen.messages import Message
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Factor, Formula


def check_rollout(spec: Spec, formula: Formula) -> None:
    if spec.study.design == "rollout" and (fault := next(_faults(spec, formula), None)):
        raise SpecError(*fault)


def _faults(spec: Spec, formula: Formula) -> Iterator[tuple[Message, Key]]:
    options, own = spec.model, (spec.study.unit, spec.time)
    focus = spec.study.focus or formula.predictors[0]
    if not spec.time:
        message = Message("A rollout compares before with after. Name the column of periods under `time`.")
        yield message, ("study", "design")
    if not spec.study.unit:
        message = Message(
            "A rollout compares treated units with untreated ones. Name their column, such as the store, "
            "under `study.unit`."
        )
        yield message, ("study", "design")
    for name in (name for name in own if name in formula.predictors):
        message = Message(
            "A rollout gives each value of '{name}' a level of its own already. Remove it from the "
            "predictors.",
            name=name,
        )
        yield message, ("predictors",)
    if formula.terms_with(focus) != [(Factor(focus),)]:
        message = Message(
            "The focus of a rollout is on or off, so write '{focus}' alone. For its effect in each of "
            "several groups, use `each`.",
            focus=focus,
        )
        yield message, ("predictors",)
    if formula.size or options.family not in ("auto", "linear"):
        key = "trials" if options.trials else "exposure" if options.exposure else "family"
        message = Message(
            "A rollout averages differences, so its model is linear. Remove `{key}`: a yes or no is then "
            "told in percentage points, and a count as it is. For a rate, compute it under `columns` and "
            "name what it is out of under `weights`.",
            key=key,
        )
        yield message, ("model", key)
    if options.random or set(options.within) - set(own):
        key = "random" if options.random else "within"
        message = Message(
            "A rollout gives a level to each unit and each period, and to nothing else. Remove `{key}`.",
            key=key,
        )
        yield message, ("model", key)
    if options.standard_errors in ("hc3", "hac"):
        message = Message(
            "A rollout's ranges allow for uneven errors that carry over within a unit. Remove "
            "`standard_errors`."
        )
        yield message, ("model", "standard_errors")
    if options.missing == "impute":
        message = Message(
            "Filled-in values would blur when each unit started, so a rollout leaves incomplete rows out. "
            "Remove `missing`."
        )
        yield message, ("model", "missing")
    asked = {"predict": spec.predict, "forecast": spec.forecast, "study.goal": spec.study.goal != "explain"}
    for key in filter(asked.get, asked):
        message = Message(
            "A rollout says what its focus did, and neither ranks nor predicts. Ask for `{key}` in a "
            "question without `design: rollout`.",
            key=key,
        )
        yield message, tuple(key.split("."))
