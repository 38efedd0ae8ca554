"""What is wanted of each column. It is all that reading knows of the questions to come."""

from typing import Literal

from msgspec import Struct

from reportgen.data.column_names import name_words
from reportgen.data.notation.total_words import STARTS_WITH_TOTAL
from reportgen.errors import Key
from reportgen.spec.schema import Unit

HIDDEN = "\0"
"""Starts the key of a column that is read for the ledger's sake and is not handed on."""

Wanted = Literal["number", "category", "ordered", "any"]  # "ordered" is numbers or dates


class ColumnRequest(Struct, frozen=True):
    """How strictly to read one column, and as what. The defaults are those of a column that nothing names."""

    key: str  # in the dataset; the name, unless it is hidden
    name: str
    index: int  # among the source's columns
    wanted: Wanted = "any"
    is_needed: bool = False  # read whatever it costs, and kept even if it is empty
    is_analysed: bool = False  # its kind decides a result, so a doubt about that is refused
    names_rows: bool = False  # it only labels rows or picks them out
    is_operand: bool = False  # SQL reads it, so it may have any number of labels
    is_time: bool = False  # it says when a row was observed
    orders_rows: bool = False  # and puts the rows in order, for which a bare month needs its year
    is_amount: bool = False  # digits such as 20231212 are never a date
    is_declared_number: bool = False
    may_be_category: bool = True
    may_be_words: bool = False  # though numbers are wanted: yes and no, or a scale, can be made into them
    limits_levels: bool = False  # refused as soon as it has far too many levels
    unit: str | Unit | None = None  # in which to count durations
    named_levels: frozenset[str] = frozenset()  # those that the spec spells out
    only_matching: str | None = None  # a pattern: any other label is read as missing
    asked_at: Key = ()  # where a refusal points in the spec

    @property
    def words(self) -> str:
        return name_words(self.name)


def range_key(name: str) -> str:
    """A range is tested on numbers or local dates, whatever the column otherwise is."""
    return f"{HIDDEN}range {name}"


def total_labels(name: str, index: int) -> ColumnRequest:
    """Only the cells such as "Total", of a column that has too many labels to keep."""
    return ColumnRequest(f"{HIDDEN}totals {index}", name, index, "category", only_matching=STARTS_WITH_TOTAL)
