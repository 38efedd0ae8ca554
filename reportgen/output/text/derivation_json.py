"""What a query over files, and `columns`, add to the `data` of `results.json`."""

from reportgen.data.provenance import Derivation
from reportgen.data.table import Table
from reportgen.results.figures import Json


def derivation_json(table: Table) -> Json:
    """A group has no `query`, whose counts would cover the other groups too."""
    derivation = table.reading.derivation or Derivation()
    return {
        "query": _query(derivation) if derivation.files and table.group is None else None,
        "computed": [{"name": one.name, "zero_divisions": one.zero_divisions} for one in derivation.computed],
    }


def _query(derivation: Derivation) -> Json:
    return {
        "files": [
            {"name": file.title, "rows_read": file.rows, "totals": file.totals.count}
            for file in derivation.files
        ],
        "joins": [
            {
                "main": join.main,
                "other": join.other,
                "rows": join.rows,
                "unmatched": join.unmatched.count,
                "lost": join.lost,
                "repeated": join.repeated.count,
                "extra_rows": join.extra_rows,
            }
            for join in derivation.joins
        ],
        "zero_divisions": derivation.zero_divisions,
    }
