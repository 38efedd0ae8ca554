"""What decides which rows are set aside."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from reportgen.spec.schema import Exclusion, Range


class RowRules(Struct, frozen=True):
    keep: Mapping[str, tuple[str, ...] | Range] = {}
    exclude: Sequence[Exclusion] = ()
    each: str | None = None
    finds_totals: bool = True
    # Where the columns in use stand, and what they hold, tells a total from a row that only looks like one.
    analysed: frozenset[str] = frozenset()
    compared: frozenset[str] = frozenset()  # those among them whose levels are set against each other
    required: frozenset[str] = frozenset()  # those that a row is of no use without
    computed: frozenset[str] = frozenset()  # made from other columns, and so no further evidence
