"""Errors' and notices' text: English in the code, and in the spec's language once it is shown."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from numbers import Real
from pathlib import Path
from string import Formatter
from typing import Any, Self

# Each pattern's first group is kept, and the rest is a secret. A path turns :// into :/ or :\.
_SECRETS = (
    # scheme://user:secret@host, whatever the secret holds, unless it is a ${VARIABLE}
    r"(\w\w:[/\\]+[^\s:/\\]{0,99}:)(?!\$\{\w+\}@).{1,999}(?=@)",
    r"(\w\w:[/\\]+[^\s:/\\]{0,99}:)(?!\$\{|\*\*\*|\d{1,5}(?!\w))[^\s']+",  # the same, cut short at a comma
    r"(\w\w:[/\\]+)[^\s:/\\@]{1,999}(?=@)",  # scheme://token@host
    r"(\w:)(?![/\\]|\$\{\w+\}@)\S{1,999}(?=@[\w\[(/])",  # user:secret@host
    r"""((?:password|passwd|pwd|secret|token|[?&_-]key|apikey|[?&]sig|signature) ?= ?)"""
    r"""(?:'[^']*'|"[^"]*"|\{[^}]*\}|[^;\n]{1,99}(?=;)|\S+?(?='?[.,:]?(?:\s|$)))""",
)
# What the system and libraries commonly say. Anything else of theirs is passed on in English.
LIBRARY_TEMPLATES = (
    "No such file or directory",
    "Permission denied",
    "Operation not permitted",
    "Is a directory",
    "Not a directory",
    "File name too long",
    "File too large",
    "No space left on device",
    "Disk quota exceeded",
    "Read-only file system",
    "Expected int, got {found}",
    "Expected int {bound}",
    "Expected float {bound}",
    "Expected array of length {bound}",
    "Expected str of length {bound}",
    "mapping values are not allowed here",
    "sequence entries are not allowed here",
    "could not find expected ':'",
    "found unexpected end of stream",
    "found character {found} that cannot start any token",
    "found unknown escape character {found}",
    "found undefined alias {found}",
    "expected {wanted} or {other}, but got {found}",
    "expected the node content, but found {found}",
    "expected <block end>, but found {found}",
    "Expecting value",
    "Expecting {wanted} delimiter",
    "Expecting property name enclosed in double quotes",
    "Unterminated string starting at",
    "Extra data",
)


def redact(text: str) -> str:
    """The text with *** for any password in an address or a connection string."""
    for pattern in _SECRETS:
        text = re.sub(pattern, r"\1***", text, flags=re.IGNORECASE)
    return text


class Message(str):
    """English text that remembers its template and values. A value may be a message too."""

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: object) -> Self:
        kept = {
            name: value if isinstance(value, Message | Real) else redact(str(value))
            for name, value in values.items()
        }
        message = super().__new__(cls, template.format_map(kept))
        message.template, message.values = template, kept
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def joined(separator: str, parts: Iterable[str]) -> Message:
    """As `str.join` of the parts that are not empty, but each can still be translated."""
    values = {f"part{i}": part for i, part in enumerate(filter(None, parts))}
    return Message("{separator}".join(f"{{{name}}}" for name in values), separator=separator, **values)


def from_library(text: str | None) -> str:
    """The system's or a library's own words, as a message if they are known ones."""
    for template in LIBRARY_TEMPLATES:
        if match := re.fullmatch(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+)", re.escape(template)), str(text)):
            return Message(template, **match.groupdict())
    return str(text)


def translate(text: str, language: str | None) -> str:
    """A message in this language, or in English if we have no such wording. Other text stays as it is."""
    base = (language or "en").partition("_")[0]
    if not isinstance(text, Message) or base == "en" or not base.isalpha() or len(base) > 3:
        return text
    return _Translator(base).render(text) if read_twins(base) else text


def catalogue_folder(language: str) -> Path:
    from reportgen.assets import TEMPLATES

    return TEMPLATES / "locales" / language / "errors"


@cache
def read_twins(language: str) -> Mapping[str, str]:
    """A language's wording for each English template."""
    from babel.messages.pofile import read_po

    twins: dict[str, str] = {}
    for path in sorted(catalogue_folder(language).glob("*.po")):
        with path.open("rb") as file:
            twins |= {str(entry.id): str(entry.string) for entry in read_po(file) if entry.id}
    return twins


class _Translator(Formatter):
    def __init__(self, language: str) -> None:
        self._language = language

    def render(self, message: Message) -> str:
        template = read_twins(self._language).get(message.template, message.template)
        return self.vformat(template, (), message.values)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return self.render(value)
        if format_spec == ",":
            from babel.numbers import get_group_symbol

            return f"{value:,}".replace(",", get_group_symbol(self._language))
        return format(value, format_spec)
