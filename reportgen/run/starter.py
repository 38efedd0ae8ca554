"""A short, commented spec for a data file, as `reportgen init` writes it."""

import os
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from reportgen.data.load import load
from reportgen.data.survey import Survey, sound_predictors, survey
from reportgen.errors import DataError, InputError
from reportgen.spec.header import Header
from reportgen.spec.schema import Spec
from reportgen.spec.terms import parse_entry
from reportgen.spec.write import quoted

_MOST_COLUMNS_LISTED = 20
_MOST_PAIRS_TRIED = 4


def starter_spec(path: Path, response: str | None, predictors: Sequence[str], folder: Path) -> str:
    """A spec to be saved in `folder`. A response or predictors not given are chosen from the data."""
    found = survey(path, [*filter(None, [response]), *predictors])
    problems = []
    pairs = list(_models(found, path, response, predictors))
    for response, tried in pairs[:_MOST_PAIRS_TRIED]:
        try:
            table = load(Spec(response, tuple(tried)), Path(), path)
        except DataError as error:
            if error.key:  # the choice of columns is at fault, and not the file
                raise
            problems.append(error)
            continue
        chosen = predictors or sound_predictors(table.dataset, table.plan.formula.response.variable) or tried
        return _text(found, _relative(path, folder), response, chosen)
    # Only a spec can settle an ambiguous file, so the user still gets one.
    return _text(found, _relative(path, folder), *pairs[0], problem=problems[0])


def _models(
    found: Survey, path: Path, response: str | None, predictors: Sequence[str]
) -> Iterator[tuple[str, Sequence[str]]]:
    """Responses with predictors, the likeliest first."""
    header = Header(found.names)
    entries = [*filter(None, [response]), *predictors]
    taken = {factor.variable for entry in entries for factor in parse_entry(entry, header, ())}
    numbers = [name for name in found.measures if name not in taken]
    responses = [response] if response else numbers
    others = [*numbers, *found.of_kind("date"), *found.of_kind("category")]
    has_any = False
    for chosen in responses[:2]:
        for options in (
            [predictors] if predictors else [[n] for n in others if n != chosen and n not in taken][:2]
        ):
            has_any = True
            yield chosen, options
    if not has_any:
        raise DataError(
            f"{path}: A regression needs a column of numbers that vary, and another column to explain it. "
            "Check that the file has a header and at least two such columns."
        )


def _relative(path: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.resolve().as_posix()


def _text(
    found: Survey, path: str, response: str, predictors: Sequence[str], problem: InputError | None = None
) -> str:
    header = Header(found.names)
    columns = [
        factor.variable for entry in (response, *predictors) for factor in parse_entry(entry, header, ())
    ]
    unused = [quoted(name) for name in found.kinds if name not in columns]
    more = f", and {len(unused) - _MOST_COLUMNS_LISTED} more" * (len(unused) > _MOST_COLUMNS_LISTED)
    labels = [name for name in found.of_kind("category") if name not in columns]
    lines = [
        "# Remove the # from a line to use it. `reportgen schema` lists every key.",
        *(_comment(f"To settle before this can run: {problem}") if problem else ()),
        "",
        "# title: The question that the report answers",
        "# language: it",
        "data:",
        f"  path: {quoted(path)}",
        *([f"  sheet: {quoted(found.reading.sheet)}"] if found.reading.sheet else ()),
        "",
        f"response: {quoted(response)}  # what to explain; a guess, unless you gave -y",
        "predictors:  # each a column, log(x), poly(x, 2) or a * b",
        *(f"  - {quoted(entry)}" for entry in predictors),
        *(_comment(f"Other columns: {', '.join(unused[:_MOST_COLUMNS_LISTED])}{more}") if unused else ()),
        *(f"# time: {quoted(name)}  # puts the rows in order" for name in found.of_kind("date")[:1]),
        "",
        "# variables:  # what the report calls things",
        f"#   {quoted(columns[0])}: {{label: a name for readers, unit: kg}}",
        "",
        "# rows:",
        "#   one: shop  # what a row is",
        "#   many: shops",
        f"#   label: {quoted(labels[0]) if labels else 'COLUMN'}  # names rows, for all readers to see",
    ]
    return "\n".join(lines) + "\n"


def _comment(text: str) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(
        printable, 100, initial_indent="# ", subsequent_indent="#   ", break_long_words=False
    )
