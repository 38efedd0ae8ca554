"""What a model of events explains, in words: "the chance of churn", or "the rate of claims" per 100 years."""

from collections.abc import Callable

from reportgen.data.dataset import Column
from reportgen.data.notation.answers import is_yes
from reportgen.design.summaries import NumberSummary
from reportgen.language.labels import is_cryptic
from reportgen.language.quantity import Quantity
from reportgen.language.vocabulary import Vocabulary
from reportgen.language.words import Words, shortened
from reportgen.spec.schema import Unit, Variable

_PERCENTAGES = NumberSummary(50.0, 25.0, 0.0, 100.0)


def quoted_outcome(words: Words, vocabulary: Vocabulary, quantity: Callable[[str], Quantity]) -> Quantity:
    """A plain count, like any measurement, is spoken of as its column is."""
    plan, scale = vocabulary.plan, vocabulary.scale
    name = plan.formula.response.variable
    own, kind = quantity(name), next(iter(scale.wordings), "count")
    if kind == "count":
        return own
    exposure = plan.formula.exposure
    unit = _per(words, scale.per, quantity(exposure)) if exposure else "%"
    summary = None if exposure else _PERCENTAGES
    quoted = Quantity(words, Column(name, "number"), Variable(unit=Unit(unit, unit)), summary)
    if kind == "share":
        quoted.label, quoted.noun = own.label, own.noun
        return quoted
    events, event = plan.events.get(name, ()), str(own.noun)
    if not all(map(is_yes, events)):
        levels = (
            words("level", name=f"{own.label}: {one}" if is_cryptic(one) else one)
            for one in map(shortened, events)
        )
        event = words("outcome.or").join(levels)
    elif plan.spec.variable(name).label or kind != "outcome":
        event = own.noun
    else:
        event = words("level", name=own.label)  # in quotes, any part of speech will do
    quoted.label, article = words(f"outcome.{kind}", event=event), words(f"outcome.{kind}.article")
    quoted.noun = words.grammar.noun(article, quoted.label, quoted.label)
    return quoted


def _per(words: Words, per: float, exposure: Quantity) -> str:
    one, many = exposure.one or words.grammar.singular(exposure.label), exposure.unit
    if per == 1:
        return words("outcome.per", unit=one) if one else words("outcome.per.unit", name=exposure.label)
    number = words.number(per)
    if many or one or exposure.noun.is_plural:
        return words("outcome.per", unit=f"{number} {many or exposure.label}")
    return words("outcome.per.units", number=number, name=exposure.label)
