"""A label and a unit from a column's name, for a spec that gives neither."""

import re

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.language.grammar import Grammar
from reportgen.spec.transforms import LOG

_UNITS = (
    r"[$€£%]|EUR|USD|GBP|[kmµ]?g|[kcm]?m[²³]?|m[lL]|mmHg|°[CF]|[kM]Wh?|km/h|mph|lbs?|mg/d[lL]|mmol/[lL]"
    r"|years|months|weeks|days|hours|minutes|anni|mesi|settimane|giorni|ore|minuti"
)
_NAME_WITH_UNIT = re.compile(rf"(.*\S)\s*[(\[]({_UNITS})\.?[)\]]")  # as in "Net sales (£)"
_RUN_TOGETHER = re.compile(r"[^\W_]+([_.]+[^\W_]+)*")
# A dot between digits is a decimal point, and a short start is part of the word, as in pH and kWh.
_BETWEEN_WORDS = re.compile(
    r"_+|(?<!\d)\.+|\.+(?!\d)|(?:(?<=[a-z]{2})|(?<=[a-z][A-Z][a-z]))(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=per)"
)
_JOINED_WORDS = re.compile(r"[^\W\d_]{2,}(_[^\W\d_]{2,})+")
_BEFORE_A_DIVISOR = ("per", "by", "of", "last", "past", "first", "total", "n", "num", "number", "al", "di")
_OF_A_LOG = re.compile(r"(?:(ln)|log|l)[_. ]?([a-z]{2}.*)", re.IGNORECASE)
# Economists mean the natural log by a leading l on these.
_USUALLY_LOGGED = re.compile(
    r"l[_.]?(wage|salary|price|income|earnings|sales|rent|cost|gdp|pop)s?", re.IGNORECASE
)
_LARGEST_LOG_SD = 4.0
_ROWS_COMPARED = 200


def label_and_unit(name: str, grammar: Grammar, is_within_one: bool = False) -> tuple[str, str | None]:
    """As "body mass" and "g" from body_mass_g. A win_pct that stays within 1 is no percentage."""
    if named := _NAME_WITH_UNIT.fullmatch(name):
        return label_and_unit(named[1], grammar)[0], named[2]
    words = _BETWEEN_WORDS.split(name) if _RUN_TOGETHER.fullmatch(name) else [name]
    if len(words) == 1 or (words[-1].isdigit() and len(words[-1]) < 4):
        return name, None
    unit = grammar.unit_for(words[-1]) if words[-2].lower() not in _BEFORE_A_DIVISOR else None
    unit = None if unit == "%" and is_within_one else unit
    words = words[:-1] if unit else words
    words = words[:-1] if unit and len(words) > 1 and words[-1].lower() == "in" else words
    return " ".join(word.lower() if word.istitle() and len(word) > 1 else word for word in words), unit


def unlogged_name(dataset: Dataset, name: str) -> str | None:
    """For a column that plainly holds natural logs, the name of what they are logs of."""
    match, values = _OF_A_LOG.fullmatch(name), dataset.values[name][:_ROWS_COMPARED]
    if not match or dataset.columns[name].kind != "number" or np.array_equal(values, values.round()):
        return None
    if values.std() > _LARGEST_LOG_SD:
        return None
    if (source := dataset.columns.get(match[2])) and source.kind == "number":
        amounts = dataset.values[source.name][:_ROWS_COMPARED]
        return source.name if np.mean(np.isclose(LOG.invert(values), amounts, rtol=0.01)) > 0.9 else None
    # A bare "log" may be to base ten.
    is_plain = bool(re.match(r"ln[_. A-Z]", name) or _USUALLY_LOGGED.fullmatch(name.replace("ln", "l", 1)))
    return match[2] if is_plain else None


def spaced(level: str) -> str:
    """As "Very High" for Very_High. A code such as A_1 or site_12 stays as it is."""
    return level.replace("_", " ") if _JOINED_WORDS.fullmatch(level) else level


def is_cryptic(level: str) -> bool:
    """Whether a level says little without its column's label."""
    answers = ("true", "false", "yes", "no", "sì", "si", "none", "other", "low", "medium", "high")
    return len(level) == 1 or not any(map(str.isalpha, level)) or level.lower() in answers
