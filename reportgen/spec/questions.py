"""A spec's `questions`. Each is the spec above it, with some keys changed."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import count

from reportgen.errors import Key
from reportgen.spec.schema import Spec

_LONGEST_NAME = 44  # which leaves a folder's name room for a number


def inherited(top: Mapping[str, object], question: Mapping[str, object]) -> dict[str, object]:
    """The question's keys, and the others' from above. The title is the index's, and is not handed down."""
    not_handed_down = {"title", "questions", *{"predict"} & question.keys()}
    return _merged({name: value for name, value in top.items() if name not in not_handed_down}, question)


def _merged(above: Mapping[str, object], own: Mapping[str, object]) -> dict[str, object]:
    """Mappings are merged key by key, anything else is replaced, and an empty value removes its key."""
    merged = dict(above)
    for name, value in own.items():
        if value is None and name in merged:
            del merged[name]
        elif isinstance(value, Mapping) and isinstance(before := merged.get(name), Mapping):
            merged[name] = _merged(before, value)
        else:
            merged[name] = value
    return merged


def lines_of(lines: Mapping[Key, int], question: int, key: Key) -> tuple[int | None, int | None]:
    """The question's own line for a key and, if the key is inherited, its line above."""
    start: Key = ("questions", question)
    own = next((depth for depth in range(len(key), 0, -1) if (*start, *key[:depth]) in lines), 0)
    above = next((depth for depth in range(len(key), own, -1) if key[:depth] in lines), 0)
    is_replaced = 0 < own < len(key) and isinstance(key[own], int)
    return lines.get((*start, *key[:own])), lines[key[:above]] if above and not is_replaced else None


def question_names(questions: Sequence[Spec]) -> list[str]:
    """A distinct name for each, such as `who-leaves`: from its title, or else its response and focus."""
    names: list[str] = []
    for question in questions:
        text = question.title or f"{question.response} {question.study.focus or question.predictors[0]}"
        words = re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text).lower())
        stem = "-".join(words)
        if len(stem) > _LONGEST_NAME:
            stem = stem[: _LONGEST_NAME + 1].rsplit("-", 1)[0][:_LONGEST_NAME]
        stem = stem or "question"
        choices = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        names.append(next(name for name in choices if name not in names))
    return names
