"""Text that is aligned with spaces. Its lines are rewritten with tabs between the cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from msgspec import Struct

from reportgen.data.layout.text_rows import is_rule, is_value

Splitter = Callable[[str], str]

_CELL = re.compile(r'"[^"]*"(?!\S)|\S+')
_RUN = re.compile(r"\S+")
_LONGEST_LINE = 10_000
_REMARK = re.compile(r"(?<=[0-9*#-])(?:\s{2,}[(\[]?[^\W\d]|\s+#\s*[^\W\d])")


def split_at_spaces(line: str) -> str:
    return "\t".join(_CELL.findall(line) if '"' in line else line.split()) + "\n"


def without_remarks(split: Splitter, width: int) -> Splitter:
    """For a table that ends in numbers: words set apart after a full row, such as "Provisional", go."""

    def splitter(line: str) -> str:
        cells = split(line)
        if cells.count("\t") >= width or "  " in cells:
            for remark in _REMARK.finditer(line):
                row = split(line[: remark.start()])
                if row.count("\t") == width - 1 and not row.endswith("\t\n"):
                    return row
        return cells

    return splitter


class Aligned(Struct, frozen=True):
    """Columns at fixed positions. Only these tell which cell is empty, or that "New York" is one."""

    cuts: tuple[int, ...]

    @classmethod
    def find(cls, lines: Sequence[str]) -> "Aligned | None":
        """The positions, if splitting at spaces gives uneven rows and blank gutters run down the table."""
        if max(map(len, lines)) > _LONGEST_LINE:
            return None
        padded = [i for i, line in enumerate(lines) if "  " in line.rstrip() and not is_rule([line])]
        with_values = [i for i in padded if any(map(is_value, lines[i].split()))]
        if not with_values:
            return None
        above = (i for i in reversed(range(with_values[0])) if lines[i].strip() and not is_rule([lines[i]]))
        table = [lines[i].rstrip() for i in (next(above, with_values[0]), *with_values)]
        counts = Counter(split_at_spaces(line).count("\t") for line in table)
        header, *body = table
        # A comment may name only some columns. Its mark is no name, though it may make up the count.
        is_comment = header.split()[0] == "#" and "  " in header.lstrip("# ") + header[:3]
        if is_comment and len(header.split()) - 1 == len(body[0].split()) and len(counts) == 2:
            return None
        if (len(counts) == 1 and not is_comment) or any("\t" in line or '"' in line for line in table):
            return None
        cuts = _cuts_under_comment(header, body) if is_comment else _cuts_under_names(header, body)
        aligned = cls(tuple(cuts[1:]))
        cells = [cell for line in body for cell in aligned(line).split("\t")]
        runs_together = any(
            len(parts := cell.split()) > 1 and all(map(is_value, parts)) and "  " in cell for cell in cells
        )
        return aligned if len(cuts) > 1 and not runs_together else None

    def __call__(self, line: str) -> str:
        starts = [0]
        for cut in self.cuts:
            # A number wider than those above it grows to the left.
            while cut > starts[-1] and line[cut - 1 : cut].strip() and line[cut : cut + 1].strip():
                cut -= 1
            starts.append(cut)
        return "\t".join(line[start:end].strip() for start, end in pairwise([*starts, len(line)])) + "\n"


def _inked(lines: Sequence[str]) -> list[tuple[int, int]]:
    """The stretches between the gutters that run down all these lines."""
    ink = "".join(" x"[any(line[i : i + 1].strip() for line in lines)] for i in range(max(map(len, lines))))
    return [run.span() for run in _RUN.finditer(ink)]


def _cuts_under_names(header: str, body: Sequence[str]) -> list[int]:
    runs = _inked([header, *body])
    # A space that happens to line up inside names or cells leaves a part with no name, or no cells.
    cuts = [
        start
        for start, end in runs
        if header[start:end].strip() and any(line[start:end].strip() for line in body)
    ]
    return [0, *cuts] if cuts and runs[0][0] < cuts[0] and not header[: cuts[0]].strip() else cuts


def _cuts_under_comment(header: str, body: Sequence[str]) -> list[int]:
    """The cells alone tell the columns. A word over a gutter begins the name on its right."""
    columns, words, cuts = _inked(body), _inked([header]), [0]
    for (_, end), (next_start, _) in pairwise(columns):
        cut = max([end, *(word_end for word_start, word_end in words if word_start < end)])
        if cut > next_start:
            return []
        cuts.append(cut)
    return cuts
