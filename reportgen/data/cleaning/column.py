"""What the cleaners of numbers, dates and categories have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np
import polars as pl

from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.dataset import Column
from reportgen.data.flaws import Flaw
from reportgen.data.readers.typed_cells import shown
from reportgen.data.store import Array, Spool, StoredColumn
from reportgen.messages import Message, joined
from reportgen.spec.write import quoted

MOST_TEXTS_IF_UNUSED = 10_000

_CELLS_KEPT_A_BLOCK = 1_000
_MOST_FLAWS_IF_UNUSED = 10_000


class Cleaner(ABC):
    """Turns one column's cells into stored values, a block at a time."""

    blank: ClassVar[np.generic] = np.float64("nan")

    def __init__(self, request: ColumnRequest, codes: Sequence[str], spool: Spool) -> None:
        self.request = request
        self.codes = codes  # the spec's own marks for a missing value
        self.spool = spool
        self.values = StoredColumn(spool)
        self.flaws: list[Flaw] = []

    def add(self, cells: pl.Series) -> None:
        self.values.append(self.clean(cells))

    @abstractmethod
    def clean(self, cells: pl.Series) -> Array:
        """The values of the next block."""

    @abstractmethod
    def finish(self) -> Column:
        """Settle what only the whole column can tell."""

    @property
    def is_hopeless(self) -> bool:
        """Whether an unused column is no longer worth reading."""
        return sum(len(flaw.positions) for flaw in self.flaws) > _MOST_FLAWS_IF_UNUSED

    def flaw(self, cells: pl.Series, where: Array, explain: Callable[[str], str]) -> Flaw:
        """A flaw in the cells at these positions of the block."""
        texts = [shown(cell) for cell in cells.gather(where[:_CELLS_KEPT_A_BLOCK]).to_list()]
        return Flaw(where + len(self.values), texts, explain, self.request.key)

    def reject(self, cells: pl.Series, where: Array, explain: Callable[[str], str]) -> None:
        if len(where):
            self.flaws.append(self.flaw(cells, where, explain))

    def stray(self, cell: str, expected: str) -> str:
        name = self.request.name
        if cell == name:
            return Message("The header is repeated here. Remove it, or give each table a file of its own.")
        message = Message(
            "'{cell}' in column '{name}' is not {expected}. Correct the cell. If it stands for a missing "
            "value, add `missing: [{quoted}]` under 'data'.",
            cell=cell,
            name=name,
            expected=expected,
            quoted=quoted(cell),
        )
        if self.request.may_be_category:
            line = f"{quoted(name)}: {{type: category}}"
            message = joined(
                " ",
                [
                    message,
                    Message("If the column holds categories, add `{line}` under 'variables'.", line=line),
                ],
            )
        return message


def distinct_texts(texts: pl.Series) -> tuple[pl.Series, Array]:
    """The different texts, so that each is read only once, and each cell's position among them."""
    categories = pl.Categories.random()
    coded = texts.cast(pl.Categorical(categories))
    return categories.to_series().fill_null(""), coded.to_physical().to_numpy()
