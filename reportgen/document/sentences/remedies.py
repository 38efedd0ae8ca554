"""How the suggested model differs from the one in the spec."""

from reportgen.document.narrator import voice_for
from reportgen.language.voice import Voice
from reportgen.results.result import Result
from reportgen.spec.time_terms import Season, Shift
from reportgen.spec.transforms import LINE


def remedy_changes(voice: Voice, result: Result) -> str:
    """As a list, such as "a curve for age and a log scale for price"."""
    assert result.suggestion is not None
    told = voice_for(result.suggestion.result, voice.words)  # it knows the columns that a remedy makes
    before, after = result.model, result.suggestion.result.model
    if after.formula.response.variable != before.formula.response.variable:
        return voice.say("remedied.changes")
    named: dict[str, list[str]] = {
        "log": [],
        "sqrt": [],
        "curve": [],
        "category": [],
        "season": [],
        "lags": [],  # they go unnamed, as there is one for each series
        "added": [],
    }
    factors = (term[0] for term in after.formula.terms if len(term) == 1)
    for factor in (after.formula.response, *factors):
        name, was = factor.variable, (before.formula.response, *before.formula.factors_of(factor.variable))
        if name not in before.formula.variables:
            term = after.dataset.columns[name].derived
            kind = "lags" if isinstance(term, Shift) else "season" if isinstance(term, Season) else "added"
            named[kind].append(name)
        elif name in after.categories and name not in before.categories:
            named["category"].append(name)
        elif factor not in was:
            named[factor.transform.name if factor.basis == LINE else "curve"].append(name)
    changes = [
        voice.say(f"remedied.{kind}", names=told.labels(names)) for kind, names in named.items() if names
    ]
    if added := [name for name in after.formula.within if name not in before.formula.within]:
        changes.append(voice.say("remedied.within", names=voice.labels(added)))
    if after.formula.random and not before.formula.random:
        changes.append(voice.say("remedied.random", names=voice.labels([after.formula.random])))
    if after.family != before.family:
        changes.insert(0, voice.say(f"remedied.{after.family}"))
    for first, second in (term for term in after.formula.terms if len(term) == 2):
        if second.variable not in before.formula.moderators_of(first.variable):
            number, group = sorted((first.variable, second.variable), key=after.categories.__contains__)
            key = "remedied.crossed" if number in after.numbers else "remedied.crossed.groups"
            changes.append(voice.say(key, x=told.label(number), other=told.label(group)))
    return voice.words.listed(changes)
