"""What a column is read as, given what its cells look like and what is wanted of it."""

import polars as pl

from reportgen.data.cleaning.kinds import Kind, KindGuess
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.readers.source import Source
from reportgen.data.readers.typed_cells import as_text, shown
from reportgen.errors import DataError
from reportgen.messages import Message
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
            Message(
                "In column '{name}', '{lettered}' could be a name, or a number with a flag. Under "
                "'variables', add `{other_name}: {{type: category}}` or `{other_name}: {{type: number}}`.",
                name=request.name,
                lettered=shown(guess.lettered),
                other_name=name,
            ),
            request.asked_at,
        )
    if request.wanted == "any":
        is_mixed_code = request.names_rows and guess.kind == "number" and not guess.is_unanimous
        return "category" if is_mixed_code or guess.may_be_names else guess.kind
    if request.may_be_words and not request.is_declared_number:
        has_two_labels = len(source.value_labels.get(request.name, ())) == 2
        if has_two_labels or (guess.kind == "category" and request.name not in source.value_labels):
            return "category"
    if request.is_declared_number and request.wanted == "number":
        return "time" if guess.kind == "time" else "number"
    if request.wanted == "number" and request.name in source.value_labels:
        raise DataError(
            Message(
                "'{name}' has a label for each of its values, so it is read as a category. If its codes are "
                "amounts, add `{quoted}: {{type: number}}` under 'variables'.",
                name=request.name,
                quoted=quoted(request.name),
            ),
            request.asked_at,
        )
    if guess.kind == "category" or (guess.kind == "date" and request.wanted == "number"):
        example = guess.example or as_text(cells).drop_nulls()[0]
        takes_dates = request.is_time or request.key != request.name
        held = Message("dates") if guess.kind == "date" else Message("text")
        wanted = Message("numbers or dates") if takes_dates else Message("numbers")
        raise DataError(
            Message(
                "Column '{name}' of {title} holds {held} such as '{example}', but here it must hold "
                "{wanted}. Choose another column, or write this one that way.",
                name=request.name,
                title=source.title,
                held=held,
                example=shown(example),
                wanted=wanted,
            ),
            request.asked_at,
        )
    return guess.kind
