"""Finding the table under its titles and second header rows, in a text file or on a sheet."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise

from msgspec import Struct
from msgspec.structs import replace

from reportgen.data.column_names import is_year_name
from reportgen.data.layout.text_rows import TextRow, filled_in, is_blank, is_rule, is_value, is_year
from reportgen.data.notation.missing_markers import is_missing
from reportgen.spec.header import tidy

SAMPLE_ROWS = 150
_PROFILED_ROWS = 24
_MOST_EXTRA_HEADERS = 3

_UNIT = re.compile(r"[(\[].*[)\]]|[^\w\s]|[A-Z]{3}|[kmcµ]?[gmls]")
_SCALE = re.compile(r"\(?(?:'000\)?|1[ .,]?000(?:\)| ?[^\W\d]+\)?)|\d{4} ?= ?100\)?)")
_DAY = re.compile(r"\s*\d{1,4}([-/.])\d\d?\1\d{1,4}\b")
_COUNTER = re.compile(r"[(\[]?([0-9]{1,2})[)\]]?")


HeaderTest = Callable[[Sequence[str]], bool]
"""Whether a row of names holds the columns that are wanted."""


class Layout(Struct, frozen=True):
    """A table's names, and where its header and its first data row stand."""

    names: tuple[str, ...]
    header: int  # these two index the rows that were examined
    body: int
    numeric: frozenset[int]  # the columns that hold numbers or dates
    second_header: bool = False
    fits: bool = False
    metadata_lines: int = 0  # between the header and the data


def find_layout(rows: Sequence[TextRow], fits: HeaderTest, header: int | None = None) -> Layout | None:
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


class _Grid:
    """The first rows of a file, with what its data rows have in common."""

    def __init__(self, rows: Sequence[TextRow], used: Sequence[int]) -> None:
        self.rows, self.used = rows, used
        from_below = (rows[i] for i in reversed(used))
        with_values = (row for row in from_below if len(filled_in(row)) > 1 and any(map(is_value, row)))
        self.profiled = list(islice(with_values, _PROFILED_ROWS))
        filled = Counter(i for row in self.profiled for i in filled_in(row))
        values = Counter(i for row in self.profiled for i, cell in enumerate(row) if is_value(cell))
        self.populated = {i for i, count in filled.items() if 2 * count > len(self.profiled)}
        self.numeric = frozenset(i for i in self.populated if 2 * values[i] >= filled[i])

    def likeliest_header(self) -> int:
        rows = self.rows
        if not self.populated:
            return max(self.used, key=lambda i: len(filled_in(rows[i])))
        position = next((p for p, i in enumerate(self.used) if self._coverage(rows[i]) >= 0.8), 0)
        if position and all(self.is_data(rows[i]) for i in self.used[position : position + 2]):
            return self.used[position - 1]  # a header with many unnamed columns
        for above, below in pairwise(self.used[position:]):
            lead = rows[above][filled_in(rows[above])[0]].strip()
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
        if header and len(filled_in(self.rows[header - 1])) > 1 and not self._is_comment(header - 1):
            names = _completed(names, self.rows[header - 1], names)
        body, second_header = header + 1, False
        if metadata := self._metadata_from(body):
            body = metadata[-1] + 1
            return Layout(tuple(names), header, body, self.numeric, metadata_lines=len(metadata))
        for row in self.rows[body : body + _MOST_EXTRA_HEADERS]:
            if not is_rule(row):
                if not any(
                    test(row)
                    for test in (self._describes_columns, self._dates_columns, self._numbers_columns)
                ):
                    break
                names, second_header = _completed(names, self.rows[header], row), True
            body += 1
        return Layout(tuple(names), header, body, self.numeric, second_header)

    def _is_comment(self, row: int) -> bool:
        return self.rows[row][0].startswith("#")

    def _metadata_from(self, start: int) -> list[int]:
        """Rows such as "Release date,18-02-2024", with a word where the data rows have their year."""
        lead = min(self.populated, default=0)
        if lead not in self.numeric:
            return []
        days = {i for row in self.profiled[:1] for i, cell in enumerate(row) if _DAY.match(cell)}
        described, is_wordy = [], []
        for i in (i for i in self.used if i >= start):
            row = self.rows[i]
            label = row[lead].strip() if lead < len(row) else ""
            if not label[:1].isalpha() or is_value(label) or is_missing(label) or label[-1].isdigit():
                break
            figures = (
                is_value(row[j]) and (j in days or not _DAY.match(row[j]))
                for j in self.numeric
                if j < len(row)
            )
            described.append(i)
            is_wordy.append(not any(figures))
        else:
            return []
        while described and not is_wordy[len(described) - 1]:
            described.pop()  # data, under an odd label
        is_block = len(described) > _MOST_EXTRA_HEADERS or not all(
            self._describes_columns(self.rows[i]) for i in described
        )
        return described if is_block and 1 < sum(is_wordy) > len(described) / 2 else []

    def is_data(self, row: TextRow) -> bool:
        return any(map(is_value, self._over_numbers(row))) and not self._has_names(row)

    def _has_names(self, row: TextRow) -> bool:
        return self._is_years(row) or not all(map(is_value, self._over_numbers(row)))

    def _coverage(self, row: TextRow) -> float:
        """The share of the table's columns that a row fills. The first often has no name."""
        filled = set(filled_in(row))
        if len(filled) < 2 or is_rule(row):
            return len(filled) / (2 * len(self.populated) + 1)
        if len(row) == max(self.populated):  # a header that lacks the cell above the rows' names
            filled = {i + 1 for i in filled}
        return len((filled | {min(self.populated)}) & self.populated) / len(self.populated)

    def _over_numbers(self, row: TextRow) -> list[str]:
        return [row[i] for i in sorted(self.numeric) if i < len(row) and not is_missing(row[i])]

    def _is_words(self, row: TextRow) -> bool:
        cells = self._over_numbers(row)
        return bool(cells) and all(not is_value(cell) or _SCALE.fullmatch(cell.strip()) for cell in cells)

    def _describes_columns(self, row: TextRow) -> bool:
        """Whether a row gives units or longer names, as opposed to being a data row with a stray word."""
        if not self._is_words(row):
            return False
        words = self._over_numbers(row)
        labels = [i for i in filled_in(row) if i not in self.numeric]
        if any(
            other[i : i + 1] == row[i : i + 1] for other in self.profiled if other is not row for i in labels
        ):
            return False
        return len(words) > 1 or not labels or _UNIT.fullmatch(words[0].strip()) is not None

    def _is_years(self, row: TextRow) -> bool:
        """Whether a row holds years where the data rows hold other things."""
        columns = [i for i in self.numeric if i < len(row) and is_value(row[i])]
        if not columns or not all(is_year(row[i]) for i in columns):
            return False
        below = [other[i] for other in self.profiled for i in columns if i < len(other) and other is not row]
        return 2 * sum(map(is_year, below)) < len(below)

    def _dates_columns(self, row: TextRow) -> bool:
        """Whether a row gives each column's year, and so is no more data than the names are."""
        cells = self._over_numbers(row)
        if len(cells) < 2 or not self._is_years(row):
            return False
        filled = set(filled_in(row))
        labels = self.populated - self.numeric
        if labels & filled:
            return all(is_year_name(row[i]) for i in labels & filled)
        return min(self.populated) not in filled or len(set(cells)) == 1

    def _numbers_columns(self, row: TextRow) -> bool:
        """Whether a row counts the columns, 1, 2, 3, where no data row could."""
        counted = [(i, found) for i in filled_in(row) if (found := _COUNTER.fullmatch(row[i].strip()))]
        if len(counted) < 2 or [int(found[1]) for _, found in counted] != list(range(1, len(counted) + 1)):
            return False
        if not self.numeric <= {i for i, _ in counted}:
            return False
        nearby = (self.rows[i] for i in self.used[:_PROFILED_ROWS])
        below = [cell for other in nearby if other is not row for cell in self._over_numbers(other)]
        is_bracketed = all(not found[0].isdigit() for _, found in counted)
        stands_out = 10 * sum(_COUNTER.fullmatch(cell.strip()) is not None for cell in below) < len(below)
        return (
            is_bracketed
            or any(i not in self.numeric for i, _ in counted)
            or (len(counted) > 2 and stands_out)
        )


def _completed(names: Sequence[str], upper: TextRow, lower: TextRow) -> list[str]:
    """Blank and repeated names, told apart by both header rows. An upper cell spans the blanks after it."""
    counts, spanning, completed = Counter(names), "", []
    for i in range(max(len(names), len(lower))):
        name, top, bottom = (tidy(row[i]) if i < len(row) else "" for row in (names, upper, lower))
        spanning = top or spanning
        joined = f"{spanning} {bottom}".strip() if bottom else top
        completed.append(name if name and counts[name] == 1 else joined)
    return completed
