"""A language's wording: gettext `.po` files under `locales/<language>`, with keys as message ids."""

import gettext
import re
from collections.abc import Callable, Mapping
from functools import cached_property, lru_cache
from pathlib import Path

from babel.messages.pofile import PoFileError, read_po
from msgspec import Struct

from reportgen.assets import TEMPLATES
from reportgen.errors import SpecError, suggest
from reportgen.language.grammar import GRAMMAR, Grammar
from reportgen.messages import Message, catalogue_folder

ELISION = "elision."
# {name}, {name:form}, {name|singular|plural} or {name/masculine/feminine}, with the word before it.
PLACEHOLDER = re.compile(
    r"(?:(?<![\w’])(?P<word>\w+) )?\{(?P<name>\w+)"
    r"(?::(?P<form>bare|subject)|\|(?P<verbs>[^{}]*)|/(?P<genders>[^{}]*))?\}"
)


class Catalogue(Struct, frozen=True, eq=False, dict=True):
    messages: Mapping[str, tuple[str, ...]]  # one wording, or one for each plural form
    plural_rule: str  # as text, so that a catalogue can be sent to another process

    @cached_property
    def grammar(self) -> Grammar:
        return Grammar(self.messages)

    @cached_property
    def elisions(self) -> list[tuple[re.Pattern[str], str]]:
        """Rules for words that change before some figures, as Italian "il 70%" does in "l’80%"."""
        rules = (forms[0] for key, forms in self.messages.items() if key.startswith(ELISION))
        return [(re.compile(pattern), new) for pattern, _, new in (rule.partition(" => ") for rule in rules)]

    def plural_form(self, count: int) -> int:
        return _compile(self.plural_rule)(count)


@lru_cache(maxsize=64)
def _compile(plural_rule: str) -> Callable[[int], int]:
    return gettext.c2py(plural_rule)


def load_catalogue(language: str, overrides: Path | None = None) -> Catalogue:
    """Our wording for a language, under whatever the user's own templates folder adds."""
    folders = [folder / "locales" for folder in (TEMPLATES, overrides) if folder]
    # A regional language, such as en_GB, needs only the wording that differs.
    names = dict.fromkeys([language.partition("_")[0], language]) if language.isidentifier() else {}
    files = [file for name in names for folder in folders for file in sorted((folder / name).rglob("*.po"))]
    # Errors load when they are shown.
    files = [file for file in files if file.parent != catalogue_folder(file.parent.parent.name)]
    if not files:
        known = {path.parent.name for folder in folders for path in folder.glob("*/*.po")}
        raise SpecError(
            Message(
                "There is no wording for '{language}'. {hint}",
                language=language,
                hint=suggest(language, sorted(known)),
            ),
            ("language",),
        )
    # A long-lived process sees an edited catalogue.
    parts = [_read(file, file.stat().st_mtime_ns) for file in files]
    # A user's own language cannot hold the sentences that later releases add, and must go on running.
    messages = (
        {}
        if files[0].is_relative_to(folders[0])
        else {k: text for k, text in load_catalogue("en").messages.items() if not k.startswith(GRAMMAR)}
    )
    for part in parts:
        messages |= part.messages
    return Catalogue(messages, parts[0].plural_rule)


@lru_cache(maxsize=1024)  # it must hold every file of a few languages, or each report reads them again
def _read(path: Path, _modified: int) -> Catalogue:
    try:
        with path.open("rb") as file:
            catalog = read_po(file, abort_invalid=True)
        _compile(catalog.plural_expr)
    except (PoFileError, ValueError) as error:
        raise SpecError(
            Message("{path} is not a valid catalogue: {cause}", path=path, cause=error),
            ("output", "templates"),
        ) from None
    messages = {}
    for message in catalog:
        forms = (message.string,) if isinstance(message.string, str) else tuple(message.string or ())
        if message.id and forms and all(forms) and not message.fuzzy:
            messages[message.id if isinstance(message.id, str) else message.id[0]] = forms
    return Catalogue(messages, catalog.plural_expr)
