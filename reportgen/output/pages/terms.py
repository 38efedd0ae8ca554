"""Turning the glossary's words, where a page uses them, into buttons that show their meaning."""

import re
from collections.abc import Sequence

from markupsafe import Markup, escape

from reportgen.document.blocks import Definition

_BUTTON = Markup('<button class="term" popovertarget="term-{}">{}</button>')


class TermMarker:
    """Marks each term where it first occurs in a section. It serves one rendering of one page."""

    def __init__(self, glossary: Sequence[Definition]) -> None:
        self._by_phrase = {phrase.lower(): entry for entry in glossary for phrase in entry.phrases}
        phrases = "|".join(map(re.escape, sorted(self._by_phrase, key=len, reverse=True))) or "(?!)"
        # A line may break on either side of a button, so the punctuation goes inside it.
        self._pattern = re.compile(rf"(?<![^ ])(?:\(|\w+’)?({phrases})[).,;:]*(?![^ ])", re.IGNORECASE)
        self._in_section: set[Definition] = set()
        self.used: dict[str, Definition] = {}

    def new_section(self) -> str:
        self._in_section.clear()
        return ""

    def __call__(self, text: str) -> Markup:
        parts, end = [], 0
        for match in self._pattern.finditer(text):
            entry = self._by_phrase.get(match[1].lower())
            if entry and entry not in self._in_section:
                self._in_section.add(entry)
                self.used[entry.key] = entry
                parts += [escape(text[end : match.start()]), _BUTTON.format(entry.key, match[0])]
                end = match.end()
        return Markup().join([*parts, text[end:]])
