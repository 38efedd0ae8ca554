"""The closed grammar of terms: a column or its season, lag or change, a transform or curve, `a * b`.

Nothing is evaluated.
"""

import re
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from reportgen import limits
from reportgen.errors import Key, SpecError
from reportgen.messages import Message
from reportgen.spec.header import Header
from reportgen.spec.terms import TIME_CALL, Factor, Formula, Term
from reportgen.spec.time_terms import CYCLES, Season, SeasonCycle, Shift, TimeTerm
from reportgen.spec.transforms import IDENTITY, LOG, TRANSFORMS, Polynomial, Spline, Transform

_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_CALL = re.compile(rf"({'|'.join(TRANSFORMS)}|season|lag|change)\s*\((.+)\)", _FLAGS)
_ARGUMENT = re.compile(r"(.+),([^,()`]*)", re.DOTALL)
_OPENS_A_FORM = re.compile(r"\b(poly|spline|season|lag|change)\s*\(", _FLAGS)
_CLOSES_A_FORM = re.compile(r"-?\w+\s*\)")
_DEEPEST_FORM = 3  # as in lag(change(log(x)), 1)
_POLY = re.compile(r"poly\s*\((.+),\s*([0-9]{1,9})\s*\)", re.IGNORECASE | re.DOTALL)
_SPLINE = re.compile(r"spline\s*\((.+?)(?:,\s*([0-9]{1,9})\s*)?\)", re.IGNORECASE | re.DOTALL)
_FORMS = Message(
    "A term is a column, log(x), sqrt(x), poly(x, 2), spline(x), season(date), lag(x, 1), change(x) or a * b."
)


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
    column, transform = _parse_column(text, header, key)
    return Factor(column if isinstance(column, str) else column.name, transform)


def _parse_column(text: str, header: Header, key: Key, depth: int = 0) -> tuple[str | TimeTerm, Transform]:
    """A column of the file or one made from time, and the transform of its values."""
    call = None if header.find(text, key) or depth > _DEEPEST_FORM else _CALL.fullmatch(text)
    if call is None:
        if len(text) > 2 and text[0] == text[-1] == "`" and not header.find(text, key):
            text = text[1:-1]
        return header.require(text, key, _FORMS if set(text) & set("(+^:/") else ""), IDENTITY
    form, inner, argument = call[1].lower(), call[2].strip(), None
    split = None if form in TRANSFORMS else _ARGUMENT.fullmatch(inner)
    if split and (header.find(split[1], key) or not header.find(inner, key)):
        inner, argument = split[1].strip(), split[2].strip()
    column, transform = _parse_column(inner, header, key, depth + 1)
    if form in TRANSFORMS and transform == IDENTITY and not isinstance(column, Season):
        return column, TRANSFORMS[form]
    if form == "season" and transform == IDENTITY and isinstance(column, str):
        return Season(column, _cycle(argument, text, key)), IDENTITY
    shift = Shift(column) if isinstance(column, str) else column
    if form == "lag" and isinstance(shift, Shift):
        return replace(shift, lag=shift.lag + _periods(argument, text, key)), transform
    if form == "change" and isinstance(shift, Shift) and not shift.span and transform in (IDENTITY, LOG):
        return replace(shift, span=_periods(argument, text, key), is_logged=transform == LOG), IDENTITY
    raise SpecError(
        Message("'{text}' joins forms that do not go together. {forms}", text=text, forms=_FORMS), key
    )


def _cycle(argument: str | None, text: str, key: Key) -> SeasonCycle | None:
    cycle = next((cycle for cycle in CYCLES if cycle == (argument or "").lower()), None)
    if argument is not None and cycle is None:
        raise SpecError(
            Message("The cycle in '{text}' must be month, quarter, weekday or hour.", text=text), key
        )
    return cycle


def _periods(argument: str | None, text: str, key: Key) -> int:
    if argument is not None and not re.fullmatch("[1-9][0-9]{0,4}", argument):
        raise SpecError(
            Message("The number of periods in '{text}' must be a whole number from 1.", text=text), key
        )
    return int(argument or 1)


def column_or_term(text: str, header: Header, derived: Collection[str], key: Key) -> str:
    """The column that a key such as `variables` names: one of the file, or one of those made from time."""
    if not header.find(text, key) and TIME_CALL.fullmatch(text.strip()):
        factor = _parse_transformed(text.strip(), header, key)
        if factor.is_plain and factor.variable in derived:
            return factor.variable
    return header.require(text, key)


def time_terms_of(formula: Formula, header: Header, time: str | None) -> dict[str, TimeTerm]:
    """How each of a formula's columns that the file lacks is made."""
    found = {}
    for name in (formula.response.variable, *formula.predictors):
        key = ("response",) if name == formula.response.variable else ("predictors",)
        term = _parse_column(name, header, key)[0]
        if isinstance(term, str):
            continue
        if key == ("response",) and (isinstance(term, Season) or term.lag):
            raise SpecError(Message("{term} can be a predictor, but not the response.", term=name), key)
        if isinstance(term, Shift) and time is None:
            message = Message("{term} needs to know the order of time. Add `time: COLUMN`.", term=name)
            raise SpecError(message, key)
        found[name] = term
    return found


def rejoined(entries: Sequence[str]) -> tuple[str, ...]:
    """Inside [ ], YAML splits `lag(x, 1)` at its comma. This puts such terms together again."""
    whole: list[str] = []
    for entry in entries:
        is_open = whole and _OPENS_A_FORM.search(whole[-1]) and whole[-1].count("(") > whole[-1].count(")")
        if is_open and _CLOSES_A_FORM.match(entry):
            whole[-1] += f", {entry}"
        else:
            whole.append(entry)
    return tuple(whole)
