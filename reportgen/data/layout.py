"""Finding the table among titles, second header rows and notes, in a text file or on a sheet."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from reportgen.data.marks import is_missing
from reportgen.data.source import Fits
from reportgen.spec.header import tidy

Row = Sequence[str]

SAMPLE_ROWS = 150
_PROFILED_ROWS = 24
_MOST_EXTRA_HEADERS = 3
_PROSE_WORDS = 4

# Looser than the number and date parsers: it only has to tell data from names.
_VALUE = re.compile(
    r"(?:[A-Z]{3} )?[^\w;|#]{0,8}\d[^;|a-zA-Z]*(?:[eETQWM][-+]?\d[\d:.+Z-]*)?(?: [a-z]{1,3}| [A-Z]{3})?\s*"
)
_YEAR = re.compile(r"\s*(19|20)\d\d\s*")
_RULE = re.compile(r"[-=_+:| ]*[-=_]{3}[-=_+:| ]*")
_NOTE_WORD = (
    r"(data )?(sources?|notes?|footnotes?|font[ei]|not[ae]|quellen?|anmerkung|fuente|copyright"
    r"|(last )?updated?|generated|exported|extracted|created|printed|downloaded)"
)
_SURE_NOTE = re.compile(rf"{_NOTE_WORD}\s*:|©|\(\d+ rows?\b", re.IGNORECASE)
_LIKELY_NOTE = re.compile(rf"{_NOTE_WORD}\b", re.IGNORECASE)
_FOOTNOTE = re.compile(r"[#*†¹²³]|\(?\w\)")


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header: int  # these two index the rows that were examined
    body: int
    numeric: frozenset[int]  # the columns that hold numbers or dates
    second_header: bool = False
    fits: bool = False


def is_value(cell: str) -> bool:
    return _VALUE.fullmatch(cell) is not None


def is_blank(row: Row) -> bool:
    return not "".join(row).strip()


def is_rule(row: Row) -> bool:
    """A line of dashes, as drawn under a header."""
    return _RULE.fullmatch("".join(row)) is not None


def find_layout(rows: Sequence[Row], fits: Fits, header: int | None = None) -> Layout | None:
    """The likeliest header that holds the spec's columns, or failing that the likeliest."""
    used = [i for i, row in enumerate(rows) if not is_blank(row)]
    if not used or (header is not None and header not in used):
        return None
    grid = _Grid(rows, used)
    likeliest = grid.layout(grid.likeliest_header() if header is None else header)
    for layout in _alternatives(grid, likeliest, only_this_row=header is not None):
        if fits(layout.names):
            return replace(layout, fits=True)
    return likeliest


def _alternatives(grid: "_Grid", likeliest: Layout, only_this_row: bool) -> Iterator[Layout]:
    yield likeliest
    first, *rest = likeliest.names
    if first.startswith("#"):  # a header written as a comment
        yield replace(likeliest, names=(first.lstrip("# "), *rest))
    for i in () if only_this_row else grid.used:
        if i != likeliest.header and (i < likeliest.body or not grid.is_data(grid.rows[i])):
            yield grid.layout(i)


def _filled(row: Row) -> list[int]:
    return [i for i, cell in enumerate(row) if cell.strip()]


class _Grid:
    """The first rows of a file, with what its data rows have in common."""

    def __init__(self, rows: Sequence[Row], used: Sequence[int]) -> None:
        self.rows, self.used = rows, used
        from_below = (rows[i] for i in reversed(used))
        with_values = (row for row in from_below if len(_filled(row)) > 1 and any(map(is_value, row)))
        self.profiled = list(islice(with_values, _PROFILED_ROWS))
        filled = Counter(i for row in self.profiled for i in _filled(row))
        values = Counter(i for row in self.profiled for i, cell in enumerate(row) if is_value(cell))
        self.populated = {i for i, count in filled.items() if 2 * count > len(self.profiled)}
        self.numeric = frozenset(i for i in self.populated if 2 * values[i] >= filled[i])

    def likeliest_header(self) -> int:
        rows = self.rows
        if not self.populated:
            return max(self.used, key=lambda i: len(_filled(rows[i])))
        position = next((p for p, i in enumerate(self.used) if self._coverage(rows[i]) >= 0.8), 0)
        if position and all(self.is_data(rows[i]) for i in self.used[position : position + 2]):
            return self.used[position - 1]  # a header with many unnamed columns
        for above, below in pairwise(self.used[position:]):
            lead = rows[above][_filled(rows[above])[0]].strip()
            is_preamble = (
                below > above + 1
                or lead.startswith("#")
                or lead.endswith(":")
                or (any(map(is_value, rows[above])) and not self._is_years(rows[above]))
            )
            is_fuller = self._coverage(rows[below]) >= self._coverage(rows[above])
            if not (is_preamble and is_fuller and self._is_words(rows[below])):
                return above
        return self.used[position]

    def layout(self, header: int) -> Layout:
        names = [tidy(cell) for cell in self.rows[header]]
        if header and len(_filled(self.rows[header - 1])) > 1:
            names = _completed(names, self.rows[header - 1], names)
        body, second_header = header + 1, False
        for row in self.rows[body : body + _MOST_EXTRA_HEADERS]:
            if not is_rule(row):
                if not (self._is_words(row) or self._dates_the_header(row)):
                    break
                names, second_header = _completed(names, self.rows[header], row), True
            body += 1
        return Layout(tuple(names), header, body, self.numeric, second_header)

    def is_data(self, row: Row) -> bool:
        return any(map(is_value, self._over_numbers(row))) and not self._has_names(row)

    def _has_names(self, row: Row) -> bool:
        return self._is_years(row) or not all(map(is_value, self._over_numbers(row)))

    def _coverage(self, row: Row) -> float:
        """The share of the table's columns that a row fills. The first often has no name."""
        filled = set(_filled(row))
        if len(filled) < 2 or is_rule(row):
            return len(filled) / (2 * len(self.populated) + 1)
        if len(row) == max(self.populated):  # a header that lacks the cell above the rows' names
            filled = {i + 1 for i in filled}
        return len((filled | {min(self.populated)}) & self.populated) / len(self.populated)

    def _over_numbers(self, row: Row) -> list[str]:
        return [row[i] for i in sorted(self.numeric) if i < len(row) and not is_missing(row[i])]

    def _is_words(self, row: Row) -> bool:
        cells = self._over_numbers(row)
        return bool(cells) and not any(map(is_value, cells))

    def _is_years(self, row: Row) -> bool:
        """Whether a row holds years where the data rows hold other things."""
        columns = [i for i in self.numeric if i < len(row) and is_value(row[i])]
        if not columns or not all(_YEAR.fullmatch(row[i]) for i in columns):
            return False
        below = [other[i] for other in self.profiled for i in columns if i < len(other) and other is not row]
        return 2 * sum(_YEAR.fullmatch(cell) is not None for cell in below) < len(below)

    def _dates_the_header(self, row: Row) -> bool:
        """Whether a row gives each column's year, and so is no more data than the names are."""
        cells = self._over_numbers(row)
        if len(cells) < 2 or not self._is_years(row):
            return False
        filled = set(_filled(row))
        labels = self.populated - self.numeric
        return not labels & filled and (not self.populated <= filled or len(set(cells)) == 1)


def _completed(names: Sequence[str], upper: Row, lower: Row) -> list[str]:
    """Blank and repeated names, told apart by both header rows. An upper cell spans the blanks after it."""
    counts, spanning, completed = Counter(names), "", []
    for i in range(max(len(names), len(lower))):
        name, top, bottom = (tidy(row[i]) if i < len(row) else "" for row in (names, upper, lower))
        spanning = top or spanning
        joined = f"{spanning} {bottom}".strip() if bottom else top
        completed.append(name if name and counts[name] == 1 else joined)
    return completed


def count_notes(rows: Sequence[Row], numeric: frozenset[int]) -> int:
    """How many of these rows, the last of a file, are notes under the table or blanks among them."""
    if not numeric:
        return 0
    end = len(rows)
    while end and not _is_record(rows[end - 1], numeric):
        end -= 1
    # A row with a name and no numbers is still one of the table's, unless something sets it apart.
    while 0 < end < len(rows) and not _starts_notes(rows[end], numeric):
        end += 1
    return len(rows) - end if end else 0


def _is_record(row: Row, numeric: frozenset[int]) -> bool:
    values = sum(i < len(row) and is_value(row[i]) for i in numeric)
    if not values:
        return False
    first = _filled(row)[0]
    lead = row[first].strip()
    if is_value(lead) or is_missing(lead):
        return True
    if _SURE_NOTE.match(lead) or (_LIKELY_NOTE.match(lead) and values == 1 and values < len(numeric)):
        return False
    return first not in numeric or not (len(lead.split()) > 2 or lead.startswith("#"))


def _starts_notes(row: Row, numeric: frozenset[int]) -> bool:
    filled = _filled(row)
    if not filled or is_rule(row):
        return True
    lead = row[filled[0]].strip()
    if is_missing(lead):
        return False
    stands_alone = len(filled) == 1 and (len(row) == 1 or len(lead.split()) >= _PROSE_WORDS)
    is_marked = _LIKELY_NOTE.match(lead) or _SURE_NOTE.match(lead) or _FOOTNOTE.match(lead)
    return bool(stands_alone or is_marked or filled[0] in numeric)
