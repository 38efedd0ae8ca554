"""Where a table ends and the notes under it begin."""

import re
from collections.abc import Sequence

from reportgen.data.layout.text_rows import TextRow, filled_in, is_blank, is_rule, is_value, is_year
from reportgen.data.notation.missing_markers import is_missing

_PROSE_WORDS = 4
_ROWS_COMPARED = 20
_NOTE_WORD = (
    r"(data )?(sources?|notes?|footnotes?|font[ei]|not[ae]|quellen?|anmerkung|fuente|copyright"
    r"|(last )?updated?|generated|exported|extracted|created|printed|downloaded)"
)
_SURE_NOTE = re.compile(rf"{_NOTE_WORD}\s*:|©|\(\d+ rows?\b", re.IGNORECASE)
_LIKELY_NOTE = re.compile(rf"{_NOTE_WORD}\b", re.IGNORECASE)
_FIGURE = re.compile(r"\W*\d\S*(?: \S+){0,2}\s*")  # also 930K, <0.5 and 3 May 2024
_SUMMARY = re.compile(
    r"%|\b(average|avg|mean|median[ae]?|medi[ao]|minimum|maximum|deviation|error|correlation|number of|all"
    r"|overall|change|growth|difference|variazione|differenza|durchschnitt|mittelwert|veränderung|moyenne"
    r"|variation|promedio)\b",
    re.IGNORECASE,
)
_TALLY = re.compile(
    r"(n|count|rows|records|cases|observations|respondents|base|righe|casi)\W*", re.IGNORECASE
)
_DAY_OR_CLOCK = re.compile(r"\d[-/.]\w+[-/.]\d|\d:\d\d|\d \w{3,} \d")
_FOOTNOTE = re.compile(r"[#*†¹²³]|\(?\w\)")


def count_notes(rows: Sequence[TextRow], numeric: frozenset[int]) -> int:
    """How many of these rows, the last of a file, are notes under the table or blanks among them."""
    if not numeric:
        return 0
    end = len(rows)
    while end and not _is_record(rows[end - 1], numeric):
        end -= 1
    while 0 < end < len(rows) and (
        _is_like(rows[:end], rows[end], numeric) or _goes_on(rows[end - 1], rows[end], numeric)
    ):
        end += 1
    # A row with a name and no numbers is still one of the table's, unless something sets it apart.
    while 0 < end < len(rows) and not _starts_notes(rows[end], numeric):
        end += 1
    return len(rows) - end if end else 0


def _is_record(row: TextRow, numeric: frozenset[int]) -> bool:
    values = sum(i < len(row) and is_value(row[i]) for i in numeric)
    if not values:
        return False
    first = filled_in(row)[0]
    lead = row[first].strip()
    if is_value(lead) or is_missing(lead):
        return True
    if _SURE_NOTE.match(lead) or (_LIKELY_NOTE.match(lead) and values == 1 and values < len(numeric)):
        return False
    if lead.endswith(":") and "tot" not in lead.lower():
        return False
    return first not in numeric or not (len(lead.split()) > 2 or lead.startswith("#"))


def _is_like(table: Sequence[TextRow], row: TextRow, numeric: frozenset[int]) -> bool:
    """Whether a row straight under the table is as full as one of its rows, with cells of the same types."""
    if not (filled := filled_in(row)):
        return False
    lead = row[filled[0]].strip()
    if _SURE_NOTE.match(lead) or _SUMMARY.search(lead) or _TALLY.fullmatch(lead) or lead.startswith("# "):
        return False
    columns = sorted(i for i in numeric if i > filled[0])
    types = _types(row, columns)
    return (
        bool(columns)
        and "text" not in types
        and any(
            set(filled_in(other)) <= set(filled) and _types(other, columns) == types
            for other in table[-_ROWS_COMPARED:]
        )
    )


def _types(row: TextRow, columns: Sequence[int]) -> list[str]:
    def type_of(cell: str) -> str:
        if not (is_value(cell) or _FIGURE.fullmatch(cell)):
            return "text"
        return "year" if is_year(cell) else "moment" if _DAY_OR_CLOCK.search(cell) else "number"

    return [type_of(row[i] if i < len(row) else "") for i in columns]


def _goes_on(above: TextRow, row: TextRow, numeric: frozenset[int]) -> bool:
    """Whether a row straight under the table has figures in its columns, however wordy its label."""
    if is_blank(row) or len(row) < len(above) - 1:
        return False
    first = filled_in(row)[0]
    lead = row[first].strip()
    if _SURE_NOTE.match(lead) or _LIKELY_NOTE.match(lead) or lead.endswith(":") or lead.startswith("# "):
        return False
    if _SUMMARY.search(lead):
        return False
    figures = [row[i] for i in numeric if first < i < len(row) and _FIGURE.fullmatch(row[i])]
    # A sentence that ends in ", 2024" has a figure too.
    return bool(figures) and (lead[0].isdigit() or not all(map(is_year, figures)))


def _starts_notes(row: TextRow, numeric: frozenset[int]) -> bool:
    filled = filled_in(row)
    if not filled or is_rule(row):
        return True
    lead = row[filled[0]].strip()
    if is_missing(lead):
        return False
    stands_alone = len(filled) == 1 and (len(row) == 1 or len(lead.split()) >= _PROSE_WORDS)
    is_marked = (
        _LIKELY_NOTE.match(lead) or _SURE_NOTE.match(lead) or _FOOTNOTE.match(lead) or lead.endswith(":")
    )
    is_prose = filled[0] in numeric and (len(filled) == 1 or " " in lead)
    return bool(stands_alone or is_marked or is_prose)
