"""Throw mangled terms, specs, numbers, dates, files and SQL at reportgen, and report whatever crashes it.

    python benchmarks/fuzz.py --seconds 300

A refusal is a pass. A failure prints its seed; `--seed N --cases 1` runs that case again.
"""

import argparse
import random
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from reportgen.data.load import load, load_groups
from reportgen.errors import InputError
from reportgen.run.starter.text import starter_spec
from reportgen.spec.convert import to_spec
from reportgen.spec.load import load_spec
from reportgen.spec.plan import bind

ODD = [*"\0\t\r\n\x1f\x85\xa0\u2028\ufeff²١é€😀\\'\"#", " ", "  ", "9" * 30]
TERM_PARTS = [*"xyg()*,`:^+2", "log(", "poly(", ", 2)", "a b", "99999999999"]
TERM_PARTS += ["lag(", "change(", "season(", "spline(", "day", ", month)", ", 1)", ", 99999)"]
SQL_PARTS = [
    *"xygw()*,/-'\";.0",
    " AS x",
    " OVER ()",
    "sum(",
    " JOIN data",
    " ORDER BY 1",
    " LIMIT 3",
    "NULL",
    "::DATE",
]
NUMBER_PARTS = [*"0123456789.,-−+()%$eE", "000", "NA", "inf", " b", "EUR", "e308", "Total"]
DATE_PARTS = [*"0123-/.:TZ+QWM", "2024", "31", "12", "Mar", " 10:30", "pm", "9999", "0000"]
YAML_PARTS = [
    *":-[]{},&*!|>?%",
    "<<",
    "&a ",
    "*a",
    "---\n",
    "!!binary ",
    "1e999",
    "null",
    '"\\ud800"',
    "2024-13",
]
FILE_PARTS = [*",;|{}[]:", "\n\n", "Total", "x", "y", "sep=", "Source: us", "---", "null", "1e308"]

SPEC = """\
data: {path: d.csv, missing: [-99], header_row: 1, separator: ",", encoding: utf-8}
response: log(y)
predictors: ["poly(x, 2)", x * g]
time: day
variables:
  g: {type: category, reference: a}
  x: {step: 10, plausible: [0, 50], unit: {one: year, many: years}}
rows:
  label: name
  keep: {g: [a, b], day: {from: 2024-01, to: 2025}}
  exclude: [{row: 2, why: typo}, {where: {name: n3, x: 4.5}, why: closed}]
model: {weights: w, confidence: 0.9, standard_errors: hac, lags: 2}
predict: [{x: 1, g: a}]
"""
QUERIES = [
    "SELECT day, sum(x) / count(*) AS x, first(y) AS y FROM data WHERE g IN ('a', 'b') GROUP BY ALL",
    "WITH t AS (SELECT g, avg(x) AS m FROM data GROUP BY g) SELECT x - m AS x, y FROM data JOIN t USING (g)",
    "SELECT * REPLACE (lag(x) OVER (ORDER BY day) AS x) FROM data UNION ALL FROM data",
]
HEADER = ["name", "day", "g", "w", "x", "y"]
ROWS = [
    [f"n{i}", f"2024-03-{i + 10}", "ab"[i % 2], str(i % 3 + 1), f"{i * 7 % 11}.5", str(i * i + 1)]
    for i in range(9)
]


def text_of(separator: str, rows: Sequence[Sequence[str]] = ROWS) -> str:
    return "".join(separator.join(row) + "\n" for row in (HEADER, *rows))


def mangled(rng: random.Random, text: str, parts: Sequence[str], most: int = 4) -> str:
    for _ in range(rng.randint(1, most)):
        start = rng.randint(0, len(text))
        end = start + rng.choice([0, 0, 1, 1, 3, 30])
        source = rng.randint(0, len(text))
        insert = rng.choice(
            [rng.choice(parts), rng.choice(parts), rng.choice(ODD), "", text[source : source + 20]]
        )
        text = text[:start] + insert + text[end:]
    return text


def check_load(folder: Path, data: object, **keys: object) -> None:
    """Whatever loads must be finite, and must account for every row."""
    spec = to_spec({"data": data, "response": "y", "predictors": ["x"], **keys})
    if spec.each:
        groups = load_groups(spec, folder)
        table = groups.table(groups.names[0])
    else:
        table = load(spec, folder)
    assert all(np.isfinite(table.dataset[name]).all() for name in table.plan.required)
    assert len(table.dataset) + sum(entry.count for entry in table.dropped) == table.rows_read


def fuzz_term(rng: random.Random, folder: Path) -> None:
    starts = ["", "log(x)", "poly(log(x), 2) * `a b`", "lag(change(log(x)), 2)", "season(day, weekday) * g"]
    keys = {"predictors": [mangled(rng, rng.choice(starts), TERM_PARTS, rng.choice([1, 8]))], "time": "day"}
    bind(to_spec({"response": "y", **keys}), ["x", "y", "g", "day", "a b"])
    (folder / "d.csv").write_text(text_of(","))
    check_load(folder, "d.csv", **keys)


def fuzz_sql(rng: random.Random, folder: Path) -> None:
    (folder / "d.csv").write_text(text_of(","))
    if rng.random() < 0.3:
        check_load(folder, "d.csv", columns={"x": mangled(rng, "if(g = 'a', x / w, 0)", SQL_PARTS, 2)})
    else:
        query = mangled(rng, rng.choice(QUERIES), SQL_PARTS, 2)
        check_load(folder, {"path": "d.csv", "query": query})


def fuzz_spec(rng: random.Random, folder: Path) -> None:
    (folder / "d.csv").write_text(text_of(","))
    (folder / "spec.yaml").write_text(mangled(rng, SPEC, YAML_PARTS, 2), encoding="utf-8")
    load(load_spec(folder / "spec.yaml")[0], folder)


def fuzz_cells(
    rng: random.Random, folder: Path, column: str, starts: Sequence[str], parts: Sequence[str]
) -> None:
    rows = [list(row) for row in ROWS]
    cell = mangled(rng, rng.choice(starts), parts, 3)
    for row in rng.sample(rows, rng.choice([1, 2, len(rows)])):
        row[HEADER.index(column)] = '"' + cell.replace('"', '""') + '"'
    (folder / "d.csv").write_text(text_of(rng.choice(",;\t"), rows), encoding="utf-8")
    check_load(folder, "d.csv", time="day")


def fuzz_number(rng: random.Random, folder: Path) -> None:
    fuzz_cells(rng, folder, rng.choice("xy"), ["", "1.234,5", "$(1,200.50)", "58%", "1e5"], NUMBER_PARTS)


def fuzz_date(rng: random.Random, folder: Path) -> None:
    starts = ["2024-03-01T10:30:00+01:00", "1/2/24 3:04 pm", "2024-W05", "4 March 2024", "2024Q1"]
    fuzz_cells(rng, folder, "day", starts, DATE_PARTS)


def fuzz_period(rng: random.Random, folder: Path) -> None:
    """Every cell is a period that is no date, and one is mangled."""
    months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep"]
    years, halves = [f"201{i}/1{i + 1}" for i in range(9)], [f"201{i // 2}-{i % 2 + 1}" for i in range(9)]
    cells = rng.choice([months, years, halves])
    place = rng.randrange(len(cells))
    cells[place] = mangled(rng, cells[place], DATE_PARTS, 1)
    rows = [[row[0], cell, *row[2:]] for row, cell in zip(ROWS, cells, strict=True)]
    (folder / "d.csv").write_text(text_of(",", rows), encoding="utf-8")
    check_load(folder, "d.csv", time="day", predictors=[rng.choice(["x", "lag(x)", "season(day)"])])


def fuzz_file(rng: random.Random, folder: Path) -> None:
    aligned = "".join("".join(f"{cell:>12}" for cell in row) + "\n" for row in (HEADER, *ROWS))
    records = [f'{{"name": "{row[0]}", "g": "{row[2]}", "x": {row[4]}, "y": {row[5]}}}' for row in ROWS]
    name, text = rng.choice(
        [
            *(("d.csv", text_of(separator)) for separator in ",;\t "),
            ("d.txt", aligned),
            ("d.json", f"[{','.join(records)}]"),
            ("d.jsonl", "\n".join(records)),
        ]
    )
    (folder / name).write_text(
        mangled(rng, text[: rng.choice([None, None, 60, 20])], FILE_PARTS), encoding="utf-8"
    )
    if rng.random() < 0.2:
        (folder / "spec.yaml").write_text(starter_spec(folder / name, None, [], folder), encoding="utf-8")
        load_spec(folder / "spec.yaml")
    else:
        check_load(folder, name, **rng.choice([{}, {"each": "g"}, {"rows": {"label": "name"}}]))


TARGETS: Sequence[Callable[[random.Random, Path], None]] = (
    fuzz_term,
    fuzz_spec,
    fuzz_number,
    fuzz_date,
    fuzz_file,
    fuzz_period,
    fuzz_sql,
)


def fuzz(seeds: range, seconds: float) -> tuple[Counter[str], dict[str, str]]:
    """The number of cases by target, and the first seed and traceback of each different crash."""
    cases: Counter[str] = Counter()
    crashes: dict[str, str] = {}
    deadline = time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        for seed in seeds:
            if time.monotonic() > deadline:
                break
            target = TARGETS[seed % len(TARGETS)]
            cases[target.__name__] += 1
            try:
                target(random.Random(seed), Path(folder))
            except InputError:
                pass
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # a panic in a Rust library is not an Exception
                place = traceback.extract_tb(error.__traceback__)[-1]
                crashes.setdefault(
                    f"{place.filename}:{place.lineno}", f"Seed {seed}\n{traceback.format_exc()}"
                )
    return cases, crashes


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=10**9)
    options = parser.parse_args()
    cases, crashes = fuzz(range(options.seed, options.seed + options.cases), options.seconds)
    print(*crashes.values(), f"{cases.total():,} cases, {len(crashes)} different crashes", sep="\n")
    return 1 if crashes else 0


if __name__ == "__main__":
    sys.exit(main())
