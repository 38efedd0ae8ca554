"""One pass over a source, giving every row as typed columns."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from msgspec.structs import replace

from reportgen import limits
from reportgen.data.cleaning.categories import Categories
from reportgen.data.cleaning.choice import choose_kind
from reportgen.data.cleaning.column import Cleaner
from reportgen.data.cleaning.dates import Dates, settle_order
from reportgen.data.cleaning.decimal_mark import DecimalMark
from reportgen.data.cleaning.durations import Durations
from reportgen.data.cleaning.kinds import Kind, guess_kind, is_plain
from reportgen.data.cleaning.numbers import Numbers
from reportgen.data.cleaning.period_names import PeriodNames, place_months
from reportgen.data.cleaning.request import ColumnRequest, range_key, total_labels
from reportgen.data.cleaning.row_layout import RowLayout
from reportgen.data.cleaning.typed_rows import ColumnReading, TypedRows
from reportgen.data.dataset import ROW, Dataset
from reportgen.data.readers.source import CellBlock, Source
from reportgen.data.store import Spool, StoredColumn
from reportgen.errors import DataError
from reportgen.messages import Message
from reportgen.spec.schema import DataSource
from reportgen.threads import map_in_threads

_ROWS_WORTH_THREADS = 1_000
_HOPELESS_LEVELS = 20 * limits.CATEGORY_LEVELS
_CLEANERS: Mapping[Kind, type[Cleaner]] = {
    "number": Numbers,
    "date": Dates,
    "time": Durations,
    "period": PeriodNames,
    "category": Categories,
}


def parse(source: Source, requests: Sequence[ColumnRequest], options: DataSource) -> TypedRows:
    """Raises `LateClue` if the decimal mark shows only after some cells were read the other way."""
    parser = _Parser(source, requests, options)
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        # Blocks are cleaned one at a time, in order, each while the next is read.
        list(map_in_threads(lambda block: parser.add(block, pool), source.blocks, most_threads=1))
    return parser.finish()


class _Parser:
    def __init__(self, source: Source, requests: Sequence[ColumnRequest], options: DataSource) -> None:
        self._source, self._requests, self._options = source, list(requests), options
        self._undecided = list(self._requests)  # the columns that have been empty so far
        self._cleaners: dict[str, Cleaner] = {}
        self._witnesses: set[str] = set()
        self._spool = Spool()
        self._rows = StoredColumn(self._spool)
        self._row_layout = RowLayout(source)
        self._decimal = DecimalMark(options.decimal, source.reading.separator)

    def add(self, block: CellBlock, pool: ThreadPoolExecutor) -> None:
        start, count = len(self._rows), len(block.columns[0])
        self._row_layout.add(block, start)
        if not count:
            return
        self._undecided = [
            request for request in self._undecided if not self._begin(request, block.columns[request.index])
        ]
        work = [(cleaner, block.columns[cleaner.request.index]) for cleaner in self._cleaners.values()]
        typed = [
            (c, c.digits_of(cells))
            for c, cells in work
            if isinstance(c, Numbers) and cells.dtype == pl.String
        ]
        self._decimal.settle(typed, self._witnesses)
        each = pool.map if count > _ROWS_WORTH_THREADS else map
        list(each(lambda job: _clean(*job), work))
        self._rows.append(np.arange(start + 1, start + count + 1))
        for cleaner, _ in work:
            if isinstance(cleaner, Categories) and cleaner.is_losing_labels:
                self._keep_total_labels(cleaner)
        self._cleaners = {
            key: c for key, c in self._cleaners.items() if c.request.is_needed or not c.is_hopeless
        }
        self._check_levels()

    def _keep_total_labels(self, column: Categories) -> None:
        """A till writes "Total" among the receipts' codes."""
        request = total_labels(column.request.name, column.request.index)
        if self._options.totals == "none" or request in self._requests:
            return
        self._requests.insert(self._requests.index(column.request), request)
        self._cleaners[request.key] = labels = Categories(request, self._options.missing, self._spool)
        for cells in column.cells_so_far():
            labels.add(cells)

    def _check_levels(self) -> None:
        """Spares reading the rest, and sorting a million names, where no filter could leave few enough."""
        for name, cleaner in self._cleaners.items():
            if (
                cleaner.request.limits_levels
                and isinstance(cleaner, Categories)
                and cleaner.spellings > _HOPELESS_LEVELS
            ):
                raise DataError(
                    Message(
                        "'{name}' has over {levels:,} levels, and the limit is {limit:,}. If it identifies "
                        "rows, put it under rows.label instead.",
                        name=name,
                        levels=_HOPELESS_LEVELS,
                        limit=limits.CATEGORY_LEVELS,
                    ),
                    cleaner.request.asked_at,
                )

    def finish(self) -> TypedRows:
        if not len(self._rows):
            raise self._source.no_rows()
        for request in self._undecided:
            if request.is_needed:
                self._start(request, "category" if request.names_rows else "number")
        cleaners = [
            self._cleaners[request.key] for request in self._requests if request.key in self._cleaners
        ]
        settle_order([c for c in cleaners if isinstance(c, Dates)], self._options.dates)
        writes_na = any(isinstance(c, Numbers) and c.writes_na for c in cleaners)
        columns = {}
        for cleaner in cleaners:
            if isinstance(cleaner, Categories):
                cleaner.writes_na = writes_na
            column = cleaner.finish()
            unit = column.unit or self._source.units.get(column.name)
            columns[cleaner.request.key] = replace(
                column, label=self._source.labels.get(column.name), unit=unit
            )
        values = {cleaner.request.key: cleaner.values for cleaner in cleaners} | {ROW: self._rows}
        for cleaner in cleaners:
            if isinstance(cleaner, Dates) and cleaner.local is not None and cleaner.request.is_needed:
                key = range_key(cleaner.request.name)
                columns[key], values[key] = columns[cleaner.request.key], cleaner.local
            elif cleaner.request.orders_rows and columns[key := cleaner.request.key].notation == "month_name":
                columns[key], months = place_months(key, columns, values)
                values[key] = cleaner.values.like([months])
        measured = [c.request.index for c in cleaners if not isinstance(c, Categories)]
        return TypedRows(
            self._source.title,
            Dataset(columns, values),
            (
                *self._source.flaws,
                *self._row_layout.flaws(max(measured, default=0)),
                *(flaw for c in cleaners for flaw in c.flaws),
            ),
            replace(self._source.reading, note_lines=self._row_layout.note_lines),
            {cleaner.request.key: _column_reading(cleaner) for cleaner in cleaners},
            self._row_layout.places(),
        )

    def _begin(self, request: ColumnRequest, cells: pl.Series) -> bool:
        """Choose the column's cleaner, if these cells are enough to tell."""
        if not request.is_needed and not is_plain(cells):
            return True
        is_declared = self._source.declares_category(request.name, cells)
        if request.wanted == "category" or (request.wanted == "any" and is_declared):
            self._start(request, "category")
            return True
        if (guess := guess_kind(cells, self._options.missing, request.name, request.is_time)) is None:
            return False
        kind = choose_kind(self._source, request, guess, cells)
        # Codes such as 01.11 and lists such as "1,2" say nothing about the decimal mark.
        if kind == "number" and (guess.is_unanimous or request.is_needed):
            self._witnesses.add(request.key)
        cleaner = self._start(request, kind)
        if isinstance(cleaner, Numbers):
            cleaner.has_multipliers = guess.has_multipliers
        elif isinstance(cleaner, Dates):
            cleaner.compact = guess.compact
        elif isinstance(cleaner, PeriodNames) and guess.notation:
            cleaner.notation = guess.notation
        return True

    def _start(self, request: ColumnRequest, kind: Kind) -> Cleaner:
        cleaner = self._cleaners[request.key] = _CLEANERS[kind](request, self._options.missing, self._spool)
        if len(self._rows):
            cleaner.values.append(np.full(len(self._rows), cleaner.blank))
        if isinstance(cleaner, Numbers) and not request.is_declared_number:
            cleaner.doubtful_codes = self._source.doubtful_codes.get(request.name, {})
        if isinstance(cleaner, Durations):
            cleaner.chosen_unit = request.unit
            cleaner.chosen_order = self._options.times
        if isinstance(cleaner, Categories):
            cleaner.value_labels = self._source.value_labels.get(request.name, {})
            cleaner.named = set(request.named_levels)
        return cleaner


def _column_reading(cleaner: Cleaner) -> ColumnReading:
    if isinstance(cleaner, Numbers):
        return ColumnReading(
            decimal=cleaner.mark,
            flags_removed=cleaner.has_flags,
            multiplied=cleaner.has_multipliers,
            dashes_as_zero=cleaner.has_zero_dashes,
        )
    if isinstance(cleaner, Dates):
        order = cleaner.order if cleaner.has_an_order else None
        return ColumnReading(dates=order, digits_as_dates=cleaner.compact is not None)
    return ColumnReading(levels_merged=isinstance(cleaner, Categories) and cleaner.has_merged)


def _clean(cleaner: Cleaner, cells: pl.Series) -> None:
    if cleaner.request.is_needed or is_plain(cells):
        cleaner.add(cells)
    else:
        cleaner.values.append(np.full(len(cells), cleaner.blank))
