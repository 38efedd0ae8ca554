"""Labels as nouns, so that a sentence can join a preposition to one, and make its verb agree.

The rules are entries of a catalogue, named `grammar.*`. A language gives only those that it needs.
"""

import re
from collections.abc import Mapping
from typing import Self

GRAMMAR = "grammar."


class Noun(str):
    """A label as it stands in a sentence, with its article if it has one."""

    bare: str  # without the article
    subject: str  # in a form that a verb can agree with
    article: str
    is_plural: bool
    is_feminine = False  # known only of the nouns that `Grammar.counted` makes

    @classmethod
    def of(cls, text: str, bare: str, subject: str, article: str, is_plural: bool) -> Self:
        noun = cls(text)
        noun.bare, noun.subject, noun.article, noun.is_plural = bare, subject, article, is_plural
        return noun


class Grammar:
    def __init__(self, messages: Mapping[str, tuple[str, ...]]) -> None:
        self._rules = {
            key.removeprefix(GRAMMAR): forms[0] for key, forms in messages.items() if key.startswith(GRAMMAR)
        }
        self._articles = self._rules.get("articles", "").split()

    def split_article(self, label: str) -> tuple[str, str]:
        """As "l’" and "altezza" from "l'altezza"; the article is empty if there is none."""
        start = label.lower().replace("'", "’")
        for article in self._articles:
            if start.startswith(_spaced(article)) and (rest := label[len(_spaced(article)) :].strip()):
                return article, rest
        return "", label

    def noun(self, article: str, bare: str, quoted: str) -> Noun:
        """`quoted` stands where a sentence wants an article, and the label has none."""
        if article:
            whole = _spaced(article) + bare
            return Noun.of(
                whole, bare, whole, article, article in self._rules.get("plural_articles", "").split()
            )
        subject = self._rules.get("subject", "{noun}").replace("{noun}", quoted)
        return Noun.of(quoted, bare, subject, "", self._matches("plural", bare))

    def counted(self, one: str, many: str) -> tuple[Noun, Noun]:
        """A singular and a plural, with the gender that they show. The plural gets its article."""
        is_feminine = self._matches("feminine", f"{one}:{many}".replace("'", "’"))
        one, many = self.split_article(one)[1], self.split_article(many)[1]
        articles = self._pairs(f"plural_article.{'feminine' if is_feminine else 'masculine'}")
        article = next((key for key, start in articles.items() if re.match(start, many, re.IGNORECASE)), "")
        nouns = self.noun("", one, one), self.noun(article, many, many)
        for noun in nouns:
            noun.is_feminine = is_feminine
        return nouns

    def is_no_noun(self, name: str) -> bool:
        """Whether a column's name, such as "any" or "has pool", would derail a sentence unless quoted."""
        return self._matches("no_noun", name)

    def after(self, word: str, noun: Noun) -> str | None:
        """A preposition and a noun whose article it takes in, as "dell’altezza". None if it takes none in."""
        joined = self._rules.get(f"joined.{word.lower()}")
        if not (joined and noun.article):
            return None
        form = joined.split()[self._articles.index(noun.article)]
        return _spaced(form.capitalize() if word[0].isupper() else form) + noun.bare

    def before(self, word: str, text: str) -> str:
        """A word as it is written before this text, as Italian "e" is in "buona ed eccellente"."""
        return self._pairs("before_same_letter").get(word, word) if text[:1].lower() == word else word

    def case(self, name: str, value: str) -> str:
        """A predictor with its value, as in "age 50 years"."""
        parts = {"name": name, "value": value}
        return re.sub(r"\{(name|value)\}", lambda m: parts[m[1]], self._rules.get("case", "{name} {value}"))

    def singular(self, unit: str) -> str | None:
        return self._pairs("singular_units").get(unit)

    def unit_for(self, abbreviation: str) -> str | None:
        """The unit that a word at the end of a column's name stands for."""
        return self._pairs("named_units").get(abbreviation.lower())

    def _matches(self, rule: str, text: str) -> bool:
        return rule in self._rules and bool(re.search(self._rules[rule], text, re.IGNORECASE))

    def _pairs(self, rule: str) -> dict[str, str]:
        return dict(pair.partition(":")[::2] for pair in self._rules.get(rule, "").split())


def _spaced(article: str) -> str:
    return article if article.endswith("’") else f"{article} "
