"""Cleaned columns into the engine, and its results back as cells to be read like any source's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np
import polars as pl
from msgspec import Struct
from msgspec.structs import replace

from reportgen import limits
from reportgen.data.cleaning.request import HIDDEN, ColumnRequest, range_key
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.dataset import Column, Dataset
from reportgen.data.flaws import Flaw
from reportgen.data.notation.days import MICROSECONDS_A_DAY
from reportgen.data.notation.levels import StoredLevels
from reportgen.data.prepare.missing_codes import undeclared_codes
from reportgen.data.readers.source import CellBlock
from reportgen.data.readers.typed_cells import as_categories
from reportgen.data.sql.engine import Engine
from reportgen.data.sql.syntax import Node, column_name, identifier, walk
from reportgen.data.sql.usage import Usage
from reportgen.data.store import Array
from reportgen.errors import Key

EXACT_WHOLE_NUMBERS = 2.0**53

_SAFE_TO_MULTIPLY = 2.0**31  # larger whole amounts are given as doubles, which cannot overflow
_CODE = re.compile(r"0[0-9]|[0-9]{16}")
_ROWS_LOADED = 122_880  # at once: one of the engine's row groups
_LEVELS_INSPECTED = 100_000
_CASE_TWIN = "\u2063"  # SQL takes T and t for one name, so the later one gets an invisible mark
_PLAIN = "BOOLEAN|U?(TINY|SMALL|BIG)?INT(EGER)?|FLOAT|DOUBLE|DATE|TIME|TIMESTAMP|VARCHAR"


def sql_names(names: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        found[name] = name + _CASE_TWIN * sum(other.lower() == name.lower() for other in found)
    return found


def point_at_case_twins(tree: Node, names: Mapping[str, str]) -> None:
    for node in walk(tree):
        if (name := column_name(node) or "") in names:
            node["column_names"][-1] = names[name]


def plain_name(name: str) -> str:
    return name.rstrip(_CASE_TWIN)


def operand_requests(request: ColumnRequest, usage: Usage, key: Key) -> list[ColumnRequest]:
    """For a column that SQL names. One that the model takes as a category is also read as what it seems."""
    name = request.name.lower()
    texts = frozenset(text["literal"]["text"] for text in usage.texts.get(name, ()))
    is_label = (name in usage.identifying or bool(texts)) and name not in usage.amounts
    request = replace(
        request,
        is_needed=True,
        is_operand=True,
        is_analysed=request.is_analysed or not is_label,
        names_rows=request.names_rows or (is_label and not request.is_analysed),
        named_levels=request.named_levels | texts,
        asked_at=request.asked_at if request.is_needed else key,
    )
    if request.wanted != "category":
        return [request]
    twin = ColumnRequest(
        twin_key(request.key), request.name, request.index, is_needed=True, names_rows=True, is_operand=True
    )
    return [request, twin]


def hidden_codes(dataset: Dataset, request: ColumnRequest, usage: Usage, is_used: Array) -> Flaw | None:
    """Codes such as -999 that a sum or a ratio would hide, unless the SQL names them."""
    name, column = request.name.lower(), dataset.columns.get(request.key)
    is_amount = name in usage.computed_from and (name in usage.amounts or name not in usage.identifying)
    if not is_amount or request.is_declared_number or not column or column.kind != "number" or column.timing:
        return None
    flaw = undeclared_codes(dataset.with_column(column, dataset.values[request.key]), column.name, is_used)
    if flaw is None or {abs(float(cell)) for cell in flaw.cells} <= usage.numbers:
        return None
    return replace(flaw, column=request.key)


def twin_key(key: str) -> str:
    return f"{HIDDEN}sql {key}"


class Operand(Struct, frozen=True, eq=False):
    """One column of typed rows, as SQL gets it."""

    key: str  # of its values, which may be a twin's
    column: Column
    dtype: pl.DataType
    labels: pl.Series | None = None

    @staticmethod
    def of(rows: TypedRows, request: ColumnRequest, is_key: bool = False) -> "Operand":
        dataset, key = rows.dataset, request.key
        if twin_key(key) in dataset.columns and _loses_nothing(rows, twin_key(key), dataset.columns[key]):
            key = twin_key(key)
        column = dataset.columns[key]
        if column.kind == "date":
            is_local = range_key(request.name) in dataset.columns and not request.is_time
            key = range_key(request.name) if is_local else key
            return Operand(key, column, pl.Date() if _are_whole(dataset, key, np.inf) else pl.Datetime("us"))
        if column.kind == "number":
            is_whole = _are_whole(dataset, key, EXACT_WHOLE_NUMBERS if is_key else _SAFE_TO_MULTIPLY)
            return Operand(
                key, column, pl.Float32() if column.is_single else pl.Int64() if is_whole else pl.Float64()
            )
        if isinstance(column.levels, StoredLevels):
            return Operand(key, column, pl.String())
        labels = pl.Series(values=column.levels, dtype=pl.String)
        if request.is_operand and 0 < len(labels) <= 2 and labels.str.contains("(?i)^(true|false)$").all():
            return Operand(key, column, pl.Boolean(), labels.str.to_lowercase() == "true")
        return Operand(key, column, pl.String(), labels)

    def cells(self, values: Array) -> pl.Series:
        if self.column.kind == "number":
            return pl.Series(values, nan_to_null=True).cast(self.dtype)
        if self.column.kind == "date":
            moments = pl.Series(np.round(values * MICROSECONDS_A_DAY), nan_to_null=True)
            return moments.cast(pl.Int64).cast(pl.Datetime("us")).cast(self.dtype)
        codes = pl.Series(values).replace(-1, None)
        if self.labels is not None:
            return self.labels.gather(codes)
        first = int(values.min(where=values >= 0, initial=len(self.column.levels)))
        labels = pl.Series(values=self.column.levels[first : int(values.max(initial=0)) + 1], dtype=pl.String)
        return labels.gather(codes - first)


def _loses_nothing(rows: TypedRows, twin: str, category: Column) -> bool:
    """Whether some labels are as well given as numbers or dates. 007 is not, nor are 1.1 and 1.10."""
    kind = rows.dataset.columns[twin].kind
    if kind == "category" or any(flaw.column == twin and len(flaw.positions) for flaw in rows.flaws):
        return False
    if kind == "date":
        return True
    if any(map(_CODE.match, islice(category.levels, _LEVELS_INSPECTED))):
        return False
    is_whole = _are_whole(rows.dataset, twin, np.inf)
    return is_whole or int((~np.isnan(np.unique(rows.dataset[twin]))).sum()) >= len(category.levels)


def _are_whole(dataset: Dataset, key: str, limit: float) -> bool:
    return not any(((part > np.floor(part)) | (np.abs(part) >= limit)).any() for _, part in dataset.runs(key))


def load_table(
    engine: Engine,
    table: str,
    dataset: Dataset,
    operands: Mapping[str, Operand | None],
    kept: Array | None = None,
) -> None:
    """A column with no operand is empty. With no columns at all, the table still has its rows."""

    def blocks() -> Iterator[pl.DataFrame]:
        for start in range(0, len(dataset), _ROWS_LOADED):
            run = slice(start, min(start + _ROWS_LOADED, len(dataset)))
            empty = pl.repeat(None, run.stop - start, dtype=pl.Boolean, eager=True)
            block = pl.DataFrame(
                {
                    name: operand.cells(dataset.values[operand.key][run]) if operand else empty
                    for name, operand in (operands or {" ": None}).items()
                }
            )
            yield block if kept is None or kept[run].all() else block.filter(pl.Series(kept[run]))

    engine.load(table, blocks())


def result_blocks(
    engine: Engine, table: str, names: Sequence[str], repeats: Sequence[Operand | None]
) -> Iterator[CellBlock]:
    """Some columns of a table. One that `repeats` a category keeps the order of its levels."""
    kinds = dict(engine.columns(identifier(table)))
    items = (f"{_readable(identifier(name), kinds[name])} AS c{i}" for i, name in enumerate(names))
    for block in engine.blocks(f"SELECT {', '.join(items)} FROM {identifier(table)}"):
        columns = zip(block, names, repeats, strict=True)
        yield CellBlock([_as_read(cells, kinds[name], operand) for cells, name, operand in columns])


def _readable(name: str, kind: str) -> str:
    if kind == "INTERVAL":
        return f"(epoch({name}) * 1e6)::BIGINT"
    if re.fullmatch(r"DECIMAL.*\)|U?HUGEINT|BIGNUM", kind):
        return f"{name}::DOUBLE"
    if re.fullmatch(r"TIMESTAMP[\w ]+", kind):
        return f"{name}::TIMESTAMP"
    return name if re.fullmatch(_PLAIN, kind) else f"{name}::VARCHAR"


def _as_read(cells: pl.Series, kind: str, repeated: Operand | None) -> pl.Series:
    if kind == "INTERVAL":
        return cells.cast(pl.Duration("us"))
    if repeated and repeated.labels is not None and cells.dtype == repeated.labels.dtype:
        levels = repeated.column.levels
        if cells.dtype == pl.Boolean:  # back to the file's spelling
            cells = cells.cast(pl.String).replace({level.lower(): level for level in levels})
        return as_categories(cells, levels if len(levels) <= limits.CATEGORY_LEVELS else ())
    return cells


def with_units(rows: TypedRows, repeats: Mapping[str, Column], measures: Mapping[str, Column]) -> TypedRows:
    """The file's label for a column that repeats another, and its unit for one that `measures` the same."""
    columns = dict(rows.dataset.columns)
    for key, column in columns.items():
        if (source := measures.get(column.name)) and source.kind == column.kind == "number":
            column = replace(column, unit=source.unit, timing=source.timing or column.timing)
        columns[key] = replace(column, label=repeats[column.name].label) if column.name in repeats else column
    return replace(rows, dataset=Dataset(columns, rows.dataset.values))
