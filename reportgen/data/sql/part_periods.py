"""The first and the last period of a query's sums, where the rows under them cover only a part of it."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from reportgen.data.sql.engine import Engine
from reportgen.data.sql.syntax import Node, Scope, column_name, identifier, own, selects

_LEAST_PERIODS = 5
_USUAL_PAUSE = 0.8  # a quantile of those between two periods' rows: it allows for weekends, not for holidays
_NEGLIGIBLE = 0.01  # of a period


def rows_of_part_periods(
    engine: Engine, query: Node, result: str, names: Sequence[str]
) -> dict[str, set[int]]:
    """For each column of the result that groups dates into periods, the positions of such periods' rows."""
    found: dict[str, set[int]] = {}
    named = {name.lower(): name for name in names}
    for select, scope in selects(query):
        for item in select["select_list"]:
            if (name := named.get(item["alias"].lower())) is None:
                continue
            for period in _part_periods(engine, item, select, scope):
                numbered = f"SELECT row_number() OVER () - 1, {identifier(name)} FROM {identifier(result)}"
                sql = f"SELECT place FROM ({numbered}) t(place, period) WHERE period::VARCHAR = ?"
                found.setdefault(name, set()).update(position for (position,) in engine.rows(sql, period))
    return found


def _part_periods(engine: Engine, item: Node, select: Node, scope: Scope) -> Iterator[str]:
    """A period goes on past its rows if it still holds the time at which the next row would be due."""
    columns = {tuple(node["column_names"]): node for node in own(item) if column_name(node)}
    if len(columns) != 1 or column_name(item):
        return
    ((path, column),) = columns.items()
    period, time = engine.expression_sql(item), engine.expression_sql(column)
    where = f"WHERE {engine.expression_sql(select['where_clause'])}" if select["where_clause"] else ""
    probe = (
        f"{engine.with_sql(scope)} SELECT ({period})::VARCHAR, min({time}), max({time}) "
        f"FROM {engine.table_sql(select['from_table'])} {where} GROUP BY 1"
    )
    if not engine.binds(probe) or not (kind := engine.columns(probe)[1][1]).startswith(("DATE", "TIMESTAMP")):
        return
    spans: list[tuple[str, datetime, datetime]] = engine.rows(
        f"SELECT p, a::TIMESTAMP, b::TIMESTAMP FROM ({probe}) t(p, a, b) "
        "WHERE p IS NOT NULL AND isfinite(a) AND isfinite(b) ORDER BY a"
    )
    pauses = sorted(after[1] - before[2] for before, after in pairwise(spans))
    if len(spans) < _LEAST_PERIODS or pauses[0] <= timedelta():
        return
    length = (spans[-1][1] - spans[0][1]) / len(pauses)
    pause = pauses[int(_USUAL_PAUSE * len(pauses))] + _NEGLIGIBLE * length
    pause = timedelta(pause.days) if kind == "DATE" else pause
    table = identifier(path[-2] if len(path) > 1 else "due")
    at = f"SELECT ({period})::VARCHAR FROM (SELECT ?::{kind} AS {identifier(path[-1])}) {table}"
    for label, due in ((spans[0][0], spans[0][1] - pause), (spans[-1][0], spans[-1][2] + pause)):
        if engine.rows(at, due) == [(label,)]:
            yield label
