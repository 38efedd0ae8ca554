"""One pass over a source, giving every row as typed columns."""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen import limits
from reportgen.data.cleaning.categories import Categories
from reportgen.data.cleaning.choice import choose_kind
from reportgen.data.cleaning.column import Cleaner
from reportgen.data.cleaning.dates import Dates, settle_order
from reportgen.data.cleaning.decimal_mark import DecimalMark
from reportgen.data.cleaning.durations import Durations
from reportgen.data.cleaning.kinds import Kind, guess_kind, is_plain
from reportgen.data.cleaning.numbers import Numbers
from reportgen.data.cleaning.numerals import Mark
from reportgen.data.cleaning.roles import Role, range_key, roles_of
from reportgen.data.cleaning.shape import Shape
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.rows import Rows
from reportgen.data.source import Cells, Source
from reportgen.data.store import Spool, StoredColumn
from reportgen.data.table import Reading
from reportgen.errors import DataError
from reportgen.spec.plan import Plan

_ROWS_WORTH_THREADS = 1_000
_HOPELESS_LEVELS = 20 * limits.CATEGORY_LEVELS
_CLEANERS: Mapping[Kind, type[Cleaner]] = {
    "number": Numbers,
    "date": Dates,
    "time": Durations,
    "category": Categories,
}


def parse(source: Source, plan: Plan, decimal: Mark | None) -> Rows:
    parser = _Parser(source, plan, decimal)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        for block in source.blocks:
            parser.add(block, pool)
    return parser.finish()


class _Parser:
    def __init__(self, source: Source, plan: Plan, decimal: Mark | None) -> None:
        self._source, self._plan, self._options = source, plan, plan.spec.source
        self._roles = roles_of(plan, source.names)
        self._undecided = list(self._roles)  # the columns that have been empty so far
        self._cleaners: dict[str, Cleaner] = {}
        self._witnesses: set[str] = set()
        self._spool = Spool()
        self._rows = StoredColumn(self._spool)
        self._shape = Shape(source)
        self._decimal = DecimalMark(decimal, source.reading.separator)

    def add(self, block: Cells, pool: ThreadPoolExecutor) -> None:
        start, count = len(self._rows), len(block.columns[0])
        self._shape.add(block, start)
        if not count:
            return
        self._undecided = [
            role for role in self._undecided if not self._begin(role, block.columns[role.index])
        ]
        work = [(cleaner, block.columns[cleaner.role.index]) for cleaner in self._cleaners.values()]
        typed = [
            (c, c.digits_of(cells))
            for c, cells in work
            if isinstance(c, Numbers) and cells.dtype == pl.String
        ]
        self._decimal.settle(typed, self._witnesses)
        each = pool.map if count > _ROWS_WORTH_THREADS else map
        list(each(lambda job: _clean(*job), work))
        self._rows.append(np.arange(start + 1, start + count + 1))
        self._cleaners = {
            key: c for key, c in self._cleaners.items() if c.role.is_needed or not c.is_hopeless
        }
        self._check_levels()

    def _check_levels(self) -> None:
        """Spares reading the rest, and sorting a million names, where no filter could leave few enough."""
        spec = self._plan.spec
        for name in () if spec.rows.keep or spec.each else self._plan.formula.predictors:
            cleaner = self._cleaners.get(name)
            if isinstance(cleaner, Categories) and cleaner.spellings > _HOPELESS_LEVELS:
                raise DataError(
                    f"'{name}' has over {_HOPELESS_LEVELS:,} levels, and the limit is "
                    f"{limits.CATEGORY_LEVELS:,}. If it identifies rows, put it under rows.label instead.",
                    ("predictors",),
                )

    def finish(self) -> Rows:
        if not len(self._rows):
            raise DataError(
                f"{self._source.title}: There are no rows under the header, so the table is empty."
            )
        for role in self._undecided:
            if role.is_needed:
                self._start(role, "category" if role.names_rows else "number")
        cleaners = [self._cleaners[role.key] for role in self._roles if role.key in self._cleaners]
        settle_order([c for c in cleaners if isinstance(c, Dates)], self._options.dates)
        writes_na = any(isinstance(c, Numbers) and c.writes_na for c in cleaners)
        columns = {}
        for cleaner in cleaners:
            if isinstance(cleaner, Categories):
                cleaner.writes_na = writes_na
            column = cleaner.finish()
            unit = column.unit or self._source.units.get(column.name)
            columns[cleaner.role.key] = replace(column, label=self._source.labels.get(column.name), unit=unit)
        values = {cleaner.role.key: cleaner.values for cleaner in cleaners} | {ROW: self._rows}
        for cleaner in cleaners:
            if isinstance(cleaner, Dates) and cleaner.local is not None and cleaner.role.is_needed:
                key = range_key(cleaner.role.name)
                columns[key], values[key] = columns[cleaner.role.key], cleaner.local
        measured = [c.role.index for c in cleaners if not isinstance(c, Categories)]
        return Rows(
            self._source.title,
            self._plan,
            Dataset(columns, values),
            frozenset(role.key for role in self._roles if role.is_needed),
            (*self._shape.flaws(max(measured, default=0)), *(flaw for c in cleaners for flaw in c.flaws)),
            self._reading([c for c in cleaners if c.role.is_needed]),
            self._shape.places(),
        )

    def _begin(self, role: Role, cells: pl.Series) -> bool:
        """Choose the column's cleaner, if these cells are enough to tell."""
        if not role.is_needed and not is_plain(cells):
            return True
        is_declared = role.name in self._source.value_labels or cells.dtype in (pl.Enum, pl.Categorical)
        if role.wanted == "category" or (role.wanted == "any" and is_declared):
            self._start(role, "category")
            return True
        is_time = role.name == self._plan.spec.time
        if (guess := guess_kind(cells, self._options.missing, role.name, is_time)) is None:
            return False
        kind = choose_kind(self._source, self._plan, role, guess, cells)
        # Codes such as 01.11 and lists such as "1,2" say nothing about the decimal mark.
        if kind == "number" and (guess.is_unanimous or role.is_needed):
            self._witnesses.add(role.key)
        cleaner = self._start(role, kind)
        if isinstance(cleaner, Numbers):
            cleaner.has_multipliers = guess.has_multipliers
        elif isinstance(cleaner, Dates):
            cleaner.compact = guess.compact
        return True

    def _start(self, role: Role, kind: Kind) -> Cleaner:
        cleaner = self._cleaners[role.key] = _CLEANERS[kind](role, self._options.missing, self._spool)
        if len(self._rows):
            cleaner.values.append(np.full(len(self._rows), cleaner.blank))
        if isinstance(cleaner, Numbers) and self._plan.spec.variable(role.name).type != "number":
            cleaner.doubtful_codes = self._source.doubtful_codes.get(role.name, {})
        if isinstance(cleaner, Durations):
            cleaner.chosen_unit = self._plan.spec.variable(role.name).unit
            cleaner.chosen_order = self._options.times
        if isinstance(cleaner, Categories):
            cleaner.value_labels = self._source.value_labels.get(role.name, {})
            cleaner.named = _named_levels(self._plan, role.name)
        return cleaner

    def _reading(self, needed: Sequence[Cleaner]) -> Reading:
        modelled = [self._cleaners[name] for name in self._plan.required]
        numbers = [c for c in modelled if isinstance(c, Numbers)]
        orders = (c.order for c in needed if isinstance(c, Dates) and c.has_an_order)
        return replace(
            self._source.reading,
            decimal=next((c.mark for c in numbers if c.mark), None),
            dates=next(orders, None),
            note_lines=self._shape.note_lines,
            flags_removed=_names(c for c in numbers if c.has_flags),
            multiplied=_names(c for c in numbers if c.has_multipliers),
            digits_as_dates=_names(c for c in modelled if isinstance(c, Dates) and c.compact),
            dashes_as_zero=_names(c for c in numbers if c.has_zero_dashes),
            levels_merged=_names(c for c in modelled if isinstance(c, Categories) and c.has_merged),
        )


def _clean(cleaner: Cleaner, cells: pl.Series) -> None:
    if cleaner.role.is_needed or is_plain(cells):
        cleaner.add(cells)
    else:
        cleaner.values.append(np.full(len(cells), cleaner.blank))


def _names(cleaners: Iterable[Cleaner]) -> tuple[str, ...]:
    return tuple(cleaner.role.name for cleaner in cleaners)


def _named_levels(plan: Plan, name: str) -> set[str]:
    spec = plan.spec
    kept = spec.rows.keep.get(name)
    named = [spec.variable(name).reference, *(kept if isinstance(kept, tuple) else ())]
    named += [(rule.where or {}).get(name) for rule in spec.rows.exclude]
    return set(filter(None, named))
