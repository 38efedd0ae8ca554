"""Which of the columns outside a model name a unit, a row or a time, as opposed to measuring something."""

import re
from typing import Literal

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.data.store import Array

ColumnRole = Literal[
    "row",  # names a row, or nearly so
    "unit",  # its name says that it names units
    "group",  # it could name units: a category, or whole numbers laid out as a panel's are
    "calendar",  # a date, a year, or a part of either
    "measure",
]

_ROWS_INSPECTED = 20_000
_PROBES = 200
_ALMOST_ALL = 0.9
_PANEL_SHARE = 0.6  # of the units, having the same number of rows
_YEARS = (1500, 2200)

_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][a-zà-ÿ]*")
_ID_WORDS = re.compile("id|ids|code|key|codice|cod|matricola")
_UNIT_WORDS = re.compile(
    "unit|subject|subj|participant|patient|person|individual|respondent|student|pupil|teacher|employee|worker"
    "|customer|client|user|household|family|animal|store|shop|branch|firm|company|plant|school|class|clinic"
    "|hospital|site|centre|center|country|state|county|city|village|farm|plot|batch|machine|team|cluster|entity"
    "|unità|soggetto|paziente|persona|studente|cliente|famiglia|negozio|filiale|azienda|impresa|scuola|classe"
    "|ospedale|paese|provincia|comune|lotto"
)
_NUMBER_WORDS = re.compile("no|nr|num|number|name|numero|nome")
_YEAR_WORDS = re.compile("year|years|yr|fy|date|time|period|season|anno|anni|periodo|jahr|année|año")
_CALENDAR_WORDS = re.compile(
    "date|time|period|wave|season|quarter|month|week|weekday|day|hour"
    "|data|periodo|stagione|trimestre|mese|settimana|giorno|ora"
)


def role_of(dataset: Dataset, name: str) -> ColumnRole:
    column, values = dataset.columns[name], _head(dataset, name)
    words = [word.lower() for word in _WORD.findall(name)] or [""]
    if column.kind == "date" or _CALENDAR_WORDS.fullmatch(" ".join(words)) or is_timeline(dataset, name):
        return "calendar"
    if column.kind == "number" and not (len(values) and np.array_equal(values, values.round())):
        return "measure"
    counts = np.unique(values, return_counts=True)[1]
    is_named = _names_units(words)
    if column.kind == "category":
        is_unique = np.count_nonzero(counts == 1) > _ALMOST_ALL * len(values)
        if is_unique and len(column.levels) > _ALMOST_ALL * len(dataset):
            return "row"
        return "unit" if is_named else "group"
    if is_named:
        return "unit"
    if len(counts) == len(values):
        return "row" if np.ptp(values) * _ALMOST_ALL < len(values) else "measure"
    in_runs = np.count_nonzero(np.diff(values)) + 1 == len(counts) and np.median(counts) > 1
    is_balanced = np.bincount(counts)[2:].max() >= _PANEL_SHARE * len(counts)
    return "group" if in_runs or is_balanced else "measure"


def repeats(dataset: Dataset, name: str) -> bool:
    """Whether values recur, judged from a few of them so that a unique key is never sorted or tallied."""
    if dataset.columns[name].kind == "category":
        return (
            len(dataset.columns[name].levels) < _ALMOST_ALL * len(dataset) or len(dataset) < _ROWS_INSPECTED
        )
    probes = np.unique(_head(dataset, name)[:_PROBES])
    found = 0
    for block in dataset.blocks([name], _ROWS_INSPECTED) if len(probes) else ():
        found += int(np.sum(probes.take(np.searchsorted(probes, block[name]), mode="clip") == block[name]))
        if _ALMOST_ALL * found > len(probes):
            return True
    return False


def is_timeline(dataset: Dataset, name: str) -> bool:
    """Whether a column is plainly a date or a year."""
    kind = dataset.columns[name].kind
    if kind != "number" or not any(_YEAR_WORDS.fullmatch(word.lower()) for word in _WORD.findall(name)):
        return kind == "date"
    values = _head(dataset, name)
    return bool(len(values) and _YEARS[0] <= values.min() and values.max() <= _YEARS[1])


def _names_units(words: list[str]) -> bool:
    """As in "store", "store no" and "store_id", but not "store size"."""
    rest = [word for word in words if not _NUMBER_WORDS.fullmatch(word)]
    return any(map(_ID_WORDS.fullmatch, words)) or bool(_UNIT_WORDS.fullmatch(" ".join(rest)))


def _head(dataset: Dataset, name: str) -> Array:
    """The first rows, since a layout does not show in a random sample."""
    values = dataset.values[name][:_ROWS_INSPECTED]
    present: Array = values[~dataset.columns[name].is_missing(values)]
    return present
