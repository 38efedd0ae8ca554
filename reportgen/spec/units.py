"""What a spec may ask of units and weights."""

from reportgen.errors import SpecError
from reportgen.messages import Message
from reportgen.spec.header import Header
from reportgen.spec.rollout import check_rollout
from reportgen.spec.schema import Spec
from reportgen.spec.terms import Formula


def unit_columns(spec: Spec, header: Header) -> tuple[tuple[str, ...], str | None]:
    """Those with fixed levels, and the one with random levels. A rollout's are its unit and its time."""
    options, study = spec.model, spec.study
    within = [header.require(name, ("model", "within", i)) for i, name in enumerate(options.within)]
    if len(set(within)) < len(within):
        raise SpecError(Message("Two of these names are the same column. Keep one."), ("model", "within"))
    if study.design == "rollout" and study.unit and spec.time:
        own = [header.require(study.unit, ("study", "unit")), header.require(spec.time, ("time",))]
        within = list(dict.fromkeys([*own, *within]))
    return tuple(within), options.random and header.require(options.random, ("model", "random"))


def check_units(spec: Spec, formula: Formula) -> None:
    check_rollout(spec, formula)
    options = spec.model
    if options.weights_are != "precision" and not options.weights:
        message = Message("`weights_are` describes the column under `weights`. Name that column.")
        raise SpecError(message, ("model", "weights_are"))
    if formula.is_survey and options.standard_errors == "classical":
        message = Message("Classical errors are wrong under sampling weights. Remove `standard_errors`.")
        raise SpecError(message, ("model", "standard_errors"))
    if formula.weights in formula.predictors and options.weights_are == "frequency":
        message = Message("'{name}' counts the cases, so it cannot be a predictor too.", name=formula.weights)
        raise SpecError(message, ("model", "weights"))
    if formula.is_survey and formula.weights in (
        formula.response.variable,
        formula.size,
        *formula.predictors,
    ):
        message = Message(
            "'{name}' holds the sampling weights, so it cannot be in the model in another way too. For that, "
            "copy it under `columns`.",
            name=formula.weights,
        )
        raise SpecError(message, ("model", "weights"))
    if spec.output.rank_units and not formula.random:
        message = Message(
            "A ranking of units needs random intercepts. Name their column under `model.random`."
        )
        raise SpecError(message, ("output", "rank_units"))
    if formula.units and (obstacle := obstacle_to_units(spec, formula)):
        raise obstacle


def obstacle_to_units(spec: Spec, formula: Formula) -> SpecError | None:
    """Why the formula's units cannot have levels of their own under this spec."""
    key = ("model", "random" if formula.random else "within")
    if spec.output.length == "course":
        message = Message(
            "The working of a first course does not cover units' own levels. Use `length: full`."
        )
        return SpecError(message, ("output", "length"))
    if formula.random and formula.within:
        message = Message(
            "A model has fixed levels or random ones. Keep `random` and list the other columns among the "
            "predictors, or remove it."
        )
        return SpecError(message, key)
    if formula.random and formula.is_survey:
        message = Message(
            "Random intercepts cannot take sampling weights. Name '{name}' under `study.unit` instead.",
            name=formula.random,
        )
        return SpecError(message, key)
    if not formula.intercept or spec.study.design == "test_retest":
        message = Message(
            "Units cannot have levels of their own in a test–retest study, or with no intercept."
        )
        return SpecError(message, key)
    for name in formula.units:
        if name in (formula.response.variable, formula.weights, formula.size, *formula.predictors):
            message = Message(
                "Each '{name}' has a level of its own, so it cannot be in the model in another way too. "
                "Keep one of the two.",
                name=name,
            )
            return SpecError(message, key)
    return None
