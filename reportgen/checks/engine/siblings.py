"""Columns that look like another measure of the response or the focus, and not like a cause."""

import re
from difflib import SequenceMatcher
from itertools import product
from typing import Literal

import numpy as np

from reportgen.data.column_names import are_sibling_outcomes, is_verdict_name, name_words
from reportgen.data.dataset import Dataset
from reportgen.data.store import Array

Kinship = Literal["name", "closeness"]

SIBLING_CORRELATION = 0.95  # a cause seldom follows the response so closely
SIBLING_LEVELS_CORRELATION = 0.99  # groups that lie far apart come closer than a number does
NAMESAKE_CORRELATION = 0.5  # below it, a shared word is only the file's habit of naming
FOCUS_NAMESAKE_CORRELATION = 0.85  # another measure of the focus takes its place, and explains nothing

_FAR_FROM_ZERO, _SAME_SCALE = 2.5, 0.2  # in standard deviations of the response
_LEAST_STEM, _STEM_SHARE = 4, 0.7
_EARLIER = re.compile(
    "pre.*|base.*|before|prior|previous|last|lag.*|initial|start|first|parents?|mother|father|prima|iniziale"
)
_WITH_YEAR = re.compile(r"(\D+)((?:19|20)\d\d|[5-9]\d)")
_UNITS = re.compile("pct|perc|percent|rate|total|mean|avg|num|count|log|per|the|index|usd|eur")


def kinship(dataset: Dataset, name: str, response: str, focus: str) -> Kinship | None:
    """`focus` is empty while there is none."""
    column = dataset.columns[name]
    is_present = ~column.is_missing(dataset[name])
    values, y = dataset[name][is_present], dataset[response][is_present]
    if column.kind == "category":
        values = np.bincount(values, y)[values] / np.bincount(values)[values]
    if not (values.std() and y.std()):
        return None
    closeness = abs(float(np.corrcoef(values, y)[0, 1]))
    if is_verdict_name(name) and not _is_earlier(name, response) and closeness >= NAMESAKE_CORRELATION:
        return "name"
    if column.kind == "category":
        return "closeness" if closeness >= SIBLING_LEVELS_CORRELATION else None
    if _is_earlier(name, response):
        return None  # it was measured first, and so may well be a cause
    # Where the focus has the same stem, as with x1, x2 and x3, the stem says nothing of the response.
    stems = _shared_stems(name, response) - _shared_stems(focus, response)
    stems |= {word for word in _words(name) & _words(response) - _words(focus) if _is_stem(word)}
    is_alike = are_sibling_outcomes(name, response) and not are_sibling_outcomes(focus, response)
    if (stems or is_alike) and closeness >= NAMESAKE_CORRELATION:
        return "name"
    if any(map(_is_stem, _words(name) & _words(focus))) and dataset.columns[focus].kind == "number":
        x = dataset[focus][is_present]
        if x.std() and abs(np.corrcoef(values, x)[0, 1]) >= FOCUS_NAMESAKE_CORRELATION:
            return "name"
    # Where the focus is on it too, as a survey's questions are, a scale says nothing of the response.
    is_twin = focus and _share_a_scale(values, y) and not _share_a_scale(dataset[focus][is_present], y)
    return "closeness" if closeness >= (NAMESAKE_CORRELATION if is_twin else SIBLING_CORRELATION) else None


def _share_a_scale(values: Array, y: Array) -> bool:
    """As the marks of two papers do. Near zero, any two standardised columns would."""
    gaps = abs(values.mean() - y.mean()), abs(values.std() - y.std())
    return bool(y.mean() > _FAR_FROM_ZERO * y.std() and max(gaps) < _SAME_SCALE * y.std())


def _words(name: str) -> set[str]:
    return set(name_words(name).split())


def _is_stem(word: str) -> bool:
    return len(word) > 2 and not _UNITS.fullmatch(word)


def _is_earlier(name: str, response: str) -> bool:
    """As "baseline_score" is than "score", and "pay75" than "pay78"."""
    ours, theirs = _WITH_YEAR.fullmatch(response), _WITH_YEAR.fullmatch(name)
    if ours and theirs and ours[1] == theirs[1]:
        return int(theirs[2]) < int(ours[2])
    return any(_EARLIER.fullmatch(word) for word in _words(name) - _words(response))


def _shared_stems(name: str, response: str) -> set[str]:
    """As in "wage" and "lwage", "cum_gpa" and "term_gpa", or "votes1" and "votes2"."""
    ours, theirs = name_words(response).split(), name_words(name).split()
    if ours == theirs:
        return {"".join(ours)}
    stems = set(ours) & set(theirs)
    for first, second in product(ours, theirs):
        start, _, size = SequenceMatcher(None, first, second).find_longest_match()
        # Any long words may share some letters, such as "ation", so the stem must be most of one.
        if size >= max(_LEAST_STEM, _STEM_SHARE * min(len(first), len(second))):
            stems.add(first[start : start + size])
    return set(filter(_is_stem, stems))
