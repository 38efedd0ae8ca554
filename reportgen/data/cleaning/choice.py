"""What a column is read as, given what its cells look like and what is wanted of it."""

import polars as pl

from reportgen.data.cleaning.kinds import Kind, KindGuess
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.readers.source import Source
from reportgen.data.readers.typed_cells import as_text, shown
from reportgen.errors import DataError
from reportgen.spec.write import quoted


def choose_kind(source: Source, request: ColumnRequest, guess: KindGuess, cells: pl.Series) -> Kind:
    # Spelling out a moment for every row is not worth it in a column that the spec does not name.
    if guess.compact and not request.is_amount and (request.is_needed or not guess.compact.has_clock):
        return "date"
    if guess.lettered and request.wanted == "any":
        if not request.is_analysed:
            return "category"
        name = quoted(request.name)
        raise DataError(
            f"In column '{request.name}', '{shown(guess.lettered)}' could be a name, or a number with a "
            f"flag. Under 'variables', add `{name}: {{type: category}}` or `{name}: {{type: number}}`.",
            request.asked_at,
        )
    if request.wanted == "any":
        is_mixed_code = request.names_rows and guess.kind == "number" and not guess.is_unanimous
        return "category" if is_mixed_code or guess.may_be_names else guess.kind
    if request.is_declared_number and request.wanted == "number":
        return "time" if guess.kind == "time" else "number"
    if request.wanted == "number" and request.name in source.value_labels:
        raise DataError(
            f"'{request.name}' has a label for each of its values, so it is read as a category. "
            f"If its codes are amounts, add `{quoted(request.name)}: {{type: number}}` under 'variables'.",
            request.asked_at,
        )
    if guess.kind == "category" or (guess.kind == "date" and request.wanted == "number"):
        example = guess.example or as_text(cells).drop_nulls()[0]
        takes_dates = request.is_time or request.key != request.name
        held = "dates" if guess.kind == "date" else "text"
        raise DataError(
            f"Column '{request.name}' of {source.title} holds {held} such as '{shown(example)}', "
            f"but here it must hold numbers{' or dates' * takes_dates}. "
            "Choose another column, or write this one that way.",
            request.asked_at,
        )
    return guess.kind
