"""What a row of text looks like, before its columns are understood."""

import re
from collections.abc import Sequence

TextRow = Sequence[str]

# Looser than the number and date parsers: it only has to tell data from names.
_VALUE = re.compile(
    r"(?:[A-Z]{3} )?[^\w;|#]{0,8}\d[^;|a-zA-Z]*(?:[eETQWM][-+]?\d[\d:.+Z-]*)?(?: [a-z]{1,3}| [A-Z]{3})?\s*"
)
_LONGEST_VALUE = 400
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")
_RULE = re.compile(r"(?=.*[-=_]{3})[-=_+:| ]*")


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return len(cell) <= _LONGEST_VALUE and _VALUE.fullmatch(cell) is not None


def is_year(cell: str) -> bool:
    return _YEAR.fullmatch(cell) is not None


def is_blank(row: TextRow) -> bool:
    return not "".join(row).strip()


def is_rule(row: TextRow) -> bool:
    """A line of dashes, as drawn under a header."""
    return _RULE.fullmatch("".join(row)) is not None


def filled_in(row: TextRow) -> list[int]:
    """The positions of the cells that hold something."""
    return [i for i, cell in enumerate(row) if cell.strip()]
