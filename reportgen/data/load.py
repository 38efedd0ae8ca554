"""The data stage's entry points."""

import hashlib
import os
from pathlib import Path

import numpy as np
import polars as pl

from reportgen.data.dataset import ROW, Column, Dataset
from reportgen.data.store import Array
from reportgen.data.table import Dropped, Places, Reading, Table
from reportgen.data.values import find_value, parse_value
from reportgen.errors import DataError
from reportgen.spec.plan import bind
from reportgen.spec.schema import Range, Spec


def load(spec: Spec, folder: Path, data: object | None = None) -> Table:
    if data is None or isinstance(data, str | os.PathLike):
        path = Path(data) if data else folder / (spec.source.path or "")
        if not path.is_file():
            raise DataError(f"There is no file '{path}'. Check the path.", ("data",))
        frame = pl.read_csv(
            path.read_bytes(), infer_schema_length=None, null_values=["NA", ""], try_parse_dates=True
        )
        reading, places = Reading("CSV", path.name, separator=",", decimal="."), Places("line", ((1, 1),))
    else:
        frame, reading, places = pl.DataFrame(data), Reading("table"), Places()  # type: ignore[arg-type]
    plan = bind(spec, frame.columns)
    spec = plan.spec
    columns: dict[str, Column] = {}
    values: dict[str, Array] = {ROW: np.arange(1, len(frame) + 1)}
    for cells in frame:
        name = cells.name
        names_rows = name in (spec.rows.label, spec.model.cluster)
        names_rows &= name not in (*plan.formula.variables, spec.time)
        declared = spec.variable(name).type == "category" or names_rows
        if cells.dtype.is_numeric() and not declared:
            columns[name], values[name] = Column(name, "number"), cells.cast(pl.Float64).to_numpy()
        elif cells.dtype.is_temporal() and not declared:
            columns[name], values[name] = Column(name, "date"), (cells.dt.epoch("ms") / 864e5).to_numpy()
        else:
            levels = tuple(cells.drop_nulls().unique().sort().cast(pl.String))
            codes = cells.cast(pl.String).cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1)
            chosen = spec.variable(name).reference
            key = ("variables", name, "reference")
            reference = int(parse_value(Column(name, "category", levels), chosen, key)) if chosen else None
            columns[name], values[name] = Column(name, "category", levels, reference), codes.to_numpy()
    everything = Dataset(columns, values)
    used = np.ones(len(frame), bool)
    dropped = []
    for name, rule in spec.rows.keep.items():
        place = ("rows", "keep", name)
        if isinstance(rule, Range):
            low = parse_value(columns[name], rule.start, place) if rule.start else -np.inf
            high = parse_value(columns[name], rule.end, place) if rule.end else np.inf
            used &= (values[name] >= low) & (values[name] <= high)
        else:
            used &= np.isin(values[name], [parse_value(columns[name], text, place) for text in rule])
    if not used.all():
        dropped.append(Dropped("not_kept", int((~used).sum()), tuple(values[ROW][~used][:20].tolist())))
    for exclusion in spec.rows.exclude:
        hit = used & (values[ROW] == exclusion.row) if exclusion.row else used.copy()
        for name, text in (exclusion.where or {}).items():
            hit &= values[name] == find_value(columns[name], text, ("rows", "exclude"))
        dropped.append(Dropped("excluded", int(hit.sum()), tuple(values[ROW][hit].tolist()), exclusion.why))
        used &= ~hit
    gaps = {name: columns[name].is_missing(values[name]) & used for name in plan.required}
    missing = np.logical_or.reduce(list(gaps.values()))
    if missing.any():
        counts = {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()}
        rows = tuple(values[ROW][missing][:20].tolist())
        dropped.append(Dropped("missing", int(missing.sum()), rows, columns=counts))
    dataset = everything.take(used & ~missing)
    if spec.time:
        order = np.argsort(dataset[spec.time], kind="stable")
        dataset = Dataset(columns, {name: dataset[name][order] for name in dataset.values})
    digest = hashlib.sha256(b"".join(dataset[name].tobytes() for name in plan.required)).hexdigest()
    return Table(plan, dataset, everything.take(missing), len(frame), tuple(dropped), reading, places, digest)
