"""Text that is aligned with spaces. Its lines are rewritten with tabs between the cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from reportgen.data.looks import is_rule, is_value

Splitter = Callable[[str], str]

_CELL = re.compile(r'"[^"]*"(?!\S)|\S+')
_RUN = re.compile(r"\S+")


def split_at_spaces(line: str) -> str:
    return "\t".join(_CELL.findall(line) if '"' in line else line.split()) + "\n"


@dataclass(frozen=True)
class Aligned:
    """Columns at fixed positions. Only these tell which cell is empty, or that "New York" is one."""

    cuts: tuple[int, ...]

    @classmethod
    def find(cls, lines: Sequence[str]) -> "Aligned | None":
        """The positions, if splitting at spaces gives uneven rows and blank gutters run down the table."""
        padded = [i for i, line in enumerate(lines) if "  " in line.rstrip() and not is_rule([line])]
        with_values = [i for i in padded if any(map(is_value, lines[i].split()))]
        if not with_values:
            return None
        above = (i for i in reversed(range(with_values[0])) if lines[i].strip() and not is_rule([lines[i]]))
        table = [lines[i].rstrip() for i in (next(above, with_values[0]), *with_values)]
        counts = Counter(split_at_spaces(line).count("\t") for line in table)
        if len(counts) == 1 or any("\t" in line or '"' in line for line in table):
            return None
        header, *body = table
        ink = "".join(
            " x"[any(line[i : i + 1].strip() for line in table)] for i in range(max(map(len, table)))
        )
        # A space that happens to line up inside names or cells leaves a part with no name, or no cells.
        cuts = [
            run.start()
            for run in _RUN.finditer(ink)
            if header[run.start() : run.end()].strip()
            and any(line[run.start() : run.end()].strip() for line in body)
        ]
        if cuts and ink[: cuts[0]].strip() and not header[: cuts[0]].strip():
            cuts.insert(0, 0)  # the rows' names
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
