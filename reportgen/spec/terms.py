"""A model's terms, and the formula that holds them."""

import re
from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from reportgen.spec.schema import WeightKind
from reportgen.spec.time_terms import Shift, TimeTerm, as_argument
from reportgen.spec.transforms import IDENTITY, LINE, Basis, Transform

TIME_CALL = re.compile(r"(season|lag|change)\s*\(.+\)", re.IGNORECASE | re.DOTALL | re.ASCII)


class Factor(Struct, frozen=True, cache_hash=True):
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
        is_made = TIME_CALL.fullmatch(self.variable)
        return self.name if is_made else replace(self, variable=as_argument(self.variable)).name


Term = tuple[Factor, ...]
"""One factor, or the two of an interaction."""


def term_name(term: Term) -> str:
    return ":".join(factor.name for factor in term)


class Formula(Struct, frozen=True, cache_hash=True):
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
    def is_survey(self) -> bool:
        """Whether each row stands for some number of a population."""
        return bool(self.weights) and self.weights_are == "sampling"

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
    def described(self) -> tuple[str, ...]:
        """Those that a report sums up. Sampling weights have been rescaled, so theirs would mislead."""
        left_out = (*self.units, self.weights if self.is_survey else None)
        return tuple(name for name in self.variables if name not in left_out)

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


def lag_series(formula: Formula, derived: Mapping[str, TimeTerm]) -> list[dict[int, str]]:
    """The model's columns that hold one series, by their lag. The response's series comes first."""
    found: dict[Shift, dict[int, str]] = {}
    for name in (formula.response.variable, *formula.predictors):
        if isinstance(term := derived.get(name, Shift(name)), Shift):
            found.setdefault(replace(term, lag=0), {})[term.lag] = name
    return [dict(sorted(lags.items())) for lags in found.values()]
