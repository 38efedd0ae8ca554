"""The closed grammar of terms: a column, a transform or a curve of it, and `a * b`. Nothing is evaluated."""

import re
from dataclasses import dataclass, replace

from reportgen import limits
from reportgen.errors import Key, SpecError
from reportgen.messages import Message
from reportgen.spec.header import Header
from reportgen.spec.schema import WeightKind
from reportgen.spec.transforms import IDENTITY, LINE, TRANSFORMS, Basis, Polynomial, Spline, Transform

_TRANSFORMED = re.compile(rf"({'|'.join(TRANSFORMS)})\s*\((.+)\)", re.IGNORECASE | re.DOTALL | re.ASCII)
_POLY = re.compile(r"poly\s*\((.+),\s*([0-9]{1,9})\s*\)", re.IGNORECASE | re.DOTALL)
_SPLINE = re.compile(r"spline\s*\((.+?)(?:,\s*([0-9]{1,9})\s*)?\)", re.IGNORECASE | re.DOTALL)
_FORMS = Message("A term is a column, log(x), sqrt(x), poly(x, 2), spline(x) or a * b.")


@dataclass(frozen=True)
class Factor:
    """One column, as it enters the model."""

    variable: str
    transform: Transform = IDENTITY
    basis: Basis = LINE

    @property
    def base(self) -> "Factor":
        """The same, as a straight line."""
        return self if self.basis == LINE else replace(self, basis=LINE)

    @property
    def is_plain(self) -> bool:
        """Whether the column enters just as it is."""
        return self.transform == IDENTITY and self.basis == LINE

    @property
    def name(self) -> str:
        return self.basis.written(self.transform.written(self.variable))

    @property
    def entry(self) -> str:
        """As a spec would write it inside a form."""
        needs_quotes = set(self.variable) & set("*(),")
        return replace(self, variable=f"`{self.variable}`").name if needs_quotes else self.name


Term = tuple[Factor, ...]
"""One factor, or the two of an interaction."""


def term_name(term: Term) -> str:
    return ":".join(factor.name for factor in term)


@dataclass(frozen=True)
class Formula:
    """The model to fit. Both sides of an interaction are always terms as well."""

    response: Factor
    terms: tuple[Term, ...] = ()
    intercept: bool = True
    weights: str | None = None
    trials: str | None = None
    exposure: str | None = None
    within: tuple[str, ...] = ()  # each level of these columns has an intercept of its own
    random: str | None = None  # and of this one, a random intercept
    weights_are: WeightKind = "precision"

    @property
    def units(self) -> tuple[str, ...]:
        """The columns whose levels have intercepts."""
        return (self.random,) if self.random else self.within

    @property
    def size(self) -> str | None:
        """The column of what each row's events are counted out of."""
        return self.trials or self.exposure

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns on the right-hand side, in order."""
        return tuple(dict.fromkeys(factor.variable for term in self.terms for factor in term))

    @property
    def variables(self) -> tuple[str, ...]:
        """Every column that a fit reads."""
        others = filter(None, [self.weights, self.size, *self.units])
        return tuple(dict.fromkeys([self.response.variable, *self.predictors, *others]))

    @property
    def inputs(self) -> tuple[str, ...]:
        """What a new case gives: the predictors and, unless events are counted out of a size, any weight."""
        weights = self.weights if self.weights_are == "precision" and not self.size else None
        return tuple(dict.fromkeys([*self.predictors, *filter(None, [weights])]))

    def factors_of(self, variable: str) -> tuple[Factor, ...]:
        """The forms in which a column stands as a term of its own."""
        return tuple(term[0] for term in self.terms if len(term) == 1 and term[0].variable == variable)

    def terms_with(self, variable: str) -> list[Term]:
        """Its own terms, and its interactions."""
        return [term for term in self.terms if any(factor.variable == variable for factor in term)]

    def moderators_of(self, variable: str) -> tuple[str, ...]:
        """The columns that this one interacts with."""
        pairs = ([factor.variable for factor in term] for term in self.terms if len(term) == 2)
        return tuple(dict.fromkeys(v for pair in pairs if variable in pair for v in pair if v != variable))

    def adding(self, *factors: Factor) -> "Formula":
        """With one more factor, or with two and their interaction. A wider basis replaces a narrower."""
        terms = {frozenset(factor.base for factor in term): term for term in self.terms}
        for term in [*((factor,) for factor in factors), factors]:
            identity = frozenset(factor.base for factor in term)
            added = {factor.base: factor for factor in term}
            terms[identity] = tuple(
                max(factor, added[factor.base], key=lambda one: one.basis.width)
                for factor in terms.get(identity, term)
            )
        return replace(self, terms=tuple(sorted(terms.values(), key=len)))

    def reshaping(self, factor: Factor) -> "Formula":
        """With a column in this one form, wherever it stands."""
        if factor.variable == self.response.variable:
            return replace(self, response=factor)
        terms = (tuple(factor if f.variable == factor.variable else f for f in term) for term in self.terms)
        return replace(self, terms=tuple(dict.fromkeys(terms)))

    def keeping(self, *variables: str) -> "Formula":
        """With only the terms made of these columns."""
        kept = (term for term in self.terms if all(factor.variable in variables for factor in term))
        return replace(self, terms=tuple(kept))

    @property
    def entries(self) -> list[str]:
        """The `predictors` of a spec that would give these terms, with the same one first."""
        crossed = {factor for term in self.terms if len(term) == 2 for factor in term}
        place = {name: i for i, name in enumerate(self.predictors)}
        needed = (term for term in self.terms if len(term) == 2 or term[0] not in crossed)
        ordered = (sorted(term, key=lambda factor: place[factor.variable]) for term in needed)
        return [
            term[0].variable if len(term) == 1 and term[0].is_plain else " * ".join(f.entry for f in term)
            for term in sorted(ordered, key=lambda term: place[term[0].variable])
        ]


def parse_entry(text: str, header: Header, key: Key) -> Term:
    """The one or two factors of a `response` or `predictors` entry."""
    if name := header.find(text, key):
        return (Factor(name),)
    sides = _split_at_stars(text)
    if len(sides) > 2:
        raise SpecError(
            Message("'{text}' crosses more than two columns. {forms}", text=text, forms=_FORMS), key
        )
    factors = tuple(_parse_factor(side.strip(), header, key) for side in sides)
    if len(factors) == 2 and factors[0].variable == factors[1].variable:
        raise SpecError(
            Message(
                "'{text}' crosses a column with itself. Use poly({variable}, 2).",
                text=text,
                variable=factors[0].variable,
            ),
            key,
        )
    return factors


def _split_at_stars(text: str) -> list[str]:
    sides, depth, quoted = [""], 0, False
    for character in text:
        quoted ^= character == "`"
        if not quoted:
            depth += (character == "(") - (character == ")")
        if character == "*" and not quoted and depth == 0:
            sides.append("")
        else:
            sides[-1] += character
    return sides


def _parse_factor(text: str, header: Header, key: Key) -> Factor:
    if not header.find(text, key) and (poly := _POLY.fullmatch(text)):
        degree = int(poly[2])
        if not 1 <= degree <= limits.POLYNOMIAL_DEGREE:
            raise SpecError(
                Message(
                    "The degree in '{text}' must be from 1 to {limit}.",
                    text=text,
                    limit=limits.POLYNOMIAL_DEGREE,
                ),
                key,
            )
        return replace(_parse_transformed(poly[1].strip(), header, key), basis=Polynomial(degree))
    if not header.find(text, key) and (spline := _SPLINE.fullmatch(text)):
        basis, allowed = Spline(int(spline[2])) if spline[2] else Spline(), limits.SPLINE_KNOTS
        if basis.knots not in allowed:
            raise SpecError(
                Message(
                    "The number of knots in '{text}' must be from {fewest} to {most}.",
                    text=text,
                    fewest=allowed[0],
                    most=allowed[-1],
                ),
                key,
            )
        return replace(_parse_transformed(spline[1].strip(), header, key), basis=basis)
    return _parse_transformed(text, header, key)


def _parse_transformed(text: str, header: Header, key: Key) -> Factor:
    call = None if header.find(text, key) else _TRANSFORMED.fullmatch(text)
    name = call[2].strip() if call else text
    if len(name) > 2 and name[0] == name[-1] == "`" and not header.find(name, key):
        name = name[1:-1]
    hint = _FORMS if set(name) & set("(+^:/") else ""
    return Factor(header.require(name, key, hint), TRANSFORMS[call[1].lower()] if call else IDENTITY)
