"""The SQL of a spec, as two steps of its reading: the query opens the source, and `columns` add to it."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from reportgen.data.cleaning.parse import parse
from reportgen.data.cleaning.request import ColumnRequest
from reportgen.data.cleaning.typed_rows import TypedRows
from reportgen.data.prepare.rules import RowRules
from reportgen.data.readers.choose import open_source
from reportgen.data.readers.source import Source, SourceRequest
from reportgen.data.sql.columns import ComputedColumns
from reportgen.data.sql.engine import Engine
from reportgen.data.sql.query import QueryResult, Wishes, run_query
from reportgen.spec.schema import DataSource, Spec


class SqlSteps:
    def __init__(self, spec: Spec, resources: ExitStack) -> None:
        self._options, self._engine = spec.source, Engine(resources)
        self._columns = ComputedColumns(self._engine, spec.columns) if spec.columns else None
        self._result: QueryResult | None = None

    def open(self, request: SourceRequest, folder: Path, data: object | None, wishes: Wishes) -> Source:
        def fits(names: Sequence[str]) -> bool:
            return request.fits(self.names(names)) and (
                not self._columns or self._columns.has_operands(names)
            )

        def wishes_of_query(names: Sequence[str]) -> tuple[Sequence[ColumnRequest], RowRules]:
            requests, rules = wishes(self.names(names))
            return self._columns.source_requests(names, requests) if self._columns else requests, rules

        if self._options.url or not self._options.query:
            return open_source(replace(request, fits=fits), folder, data)
        self._result = run_query(self._engine, self._options, folder, data, fits, wishes_of_query)
        return self._result.source

    def names(self, of_source: Sequence[str]) -> Sequence[str]:
        return self._columns.added_to(of_source) if self._columns else of_source

    @property
    def input_names(self) -> Sequence[str]:
        """The columns of a query's files."""
        return self._result.input_names if self._result else ()

    def rules(self, rules: RowRules, of_source: Sequence[str]) -> RowRules:
        """A query's files have lost their totals already, and its result has none."""
        computed = frozenset(self._columns.names(of_source).values() if self._columns else ())
        return replace(rules, finds_totals=rules.finds_totals and not self._result, computed=computed)

    def parse(self, source: Source, requests: Sequence[ColumnRequest], options: DataSource) -> TypedRows:
        def read(source: Source, requests: Sequence[ColumnRequest]) -> TypedRows:
            if self._result is None:
                return parse(source, requests, options)
            # The codes for a missing value were the files'. A sum may equal one.
            own = DataSource(decimal=options.decimal, dates=options.dates, times=options.times)
            return self._result.finish(parse(source, requests, own))

        return self._columns.read(source, requests, read) if self._columns else read(source, requests)
