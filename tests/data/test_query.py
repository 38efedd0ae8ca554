"""A query over files, against sums and joins done by hand."""

import json
import random
import sqlite3
import sys
from collections import Counter
from contextlib import ExitStack
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import reportgen
from reportgen.cli import main
from reportgen.data.cleaning import categories
from reportgen.data.load import load, load_groups
from reportgen.data.sql.engine import Engine
from reportgen.errors import InputError, MachineError
from tests.data.tables import NAMED, PLAIN, X, Y, labels, lines, moments, spec_of

KEYED = "k,x,y\n" + lines("{k},{x},{y}", k=[1, 2, 3] * 4)
LOOKUP = "k,z\n1,10\n2,25\n3,31\n"
JOIN = "SELECT * FROM data JOIN other USING (k)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def files(query, content=KEYED, other=None, data=None, **keys):
    Path("d.csv").write_text(content, encoding="utf-8")
    source = {"path": "d.csv", "query": query, **(data or {})}
    if other is not None:
        Path("o.csv").write_text(other, encoding="utf-8")
        source = {"tables": {"other": "o.csv"}} | source
    return {"data": source, **keys}


def ask(*arguments, **keys):
    return load(spec_of(**files(*arguments, **keys)), Path())


def joins(query, content=KEYED, other=LOOKUP):
    found = ask(query, content, other).reading.derivation.joins
    return [(join.rows, join.lost, join.repeated.count, join.extra_rows) for join in found]


def orders(seed=1):
    rng = random.Random(seed)
    days = (date(2024, 1, 1) + timedelta(rng.randrange(140)) for _ in range(900))
    return [(day, rng.randint(1, 3), round(rng.uniform(1, 2000), 2)) for day in days]


def test_orders_as_a_till_saves_them_are_summed_by_week_and_joined():
    rows = orders()

    def euros(amount):
        return f"€ {amount:,.2f}".translate(str.maketrans(",.", ".,"))

    body = "".join(f"{day:%d/%m/%Y};{store:03};{euros(paid)}\n" for day, store, paid in rows)
    till = f"Till export\n\nday;store;paid\n{body}Total;;{euros(sum(row[2] for row in rows))}\n"
    query = """SELECT date_trunc('week', day) AS week, store, sum(paid) AS y, count(*) AS n, area
        FROM data JOIN other USING (store) GROUP BY ALL"""
    table = ask(query, till, "store,area\n1.0,10\n2.0,25\n3.0,40\n", columns={"x": "n / area"}, time="week")
    sums, counts = Counter(), Counter()
    for day, store, paid in rows:
        sums[day - timedelta(day.weekday()), store] += paid
        counts[day - timedelta(day.weekday()), store] += 1
    keys = sorted(sums)
    assert moments(table, "week") == [str(week) for week, _ in keys]
    assert table.dataset["y"] == pytest.approx([sums[key] for key in keys], rel=1e-12)
    assert table.dataset["x"].tolist() == [counts[key] / (10, 25, 40)[key[1] - 1] for key in keys]
    assert table.dataset.columns["y"].unit == "€"
    first, second = table.reading.derivation.files
    assert (first.rows, first.totals.places, second.rows, table.rows_read) == (901, (904,), 3, len(keys))


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        (NAMED + f"Total,{sum(X)},{sum(Y)}\n", {"rows": {"label": "shop"}}),
        ("x,y,zip\n" + lines("{x},{y},0{k}", k=[101, 102] * 6), {"variables": {"zip": {"type": "category"}}}),
        ("x,y,when\n" + lines("{x},{y},202401{i:02}"), {"time": "when"}),
        ("x,y\n" + lines("0:{x}:05,{y}%"), {}),
        ("x,y,X,,note\n" + lines("{x},{y},{i},{i},"), {}),
        ("x,y,g\n" + lines("{x},{y},{g}", g=["Mar", "Jan", "Feb"] * 4), {"predictors": ["x", "g"]}),
        ("x,y\n" + lines("{x},{g}", g=["true", "false", "True"] * 4), {}),
        ("x,y,z\n" + lines("{x},{y},{z}", z=[*range(11), "oops"]), {}),
    ],
)
def test_select_star_changes_nothing(content, keys):
    queried = ask("SELECT * FROM data", content, **keys)
    plain = load(spec_of(data="d.csv", **keys), Path())
    assert queried.sha256 == plain.sha256 and queried.dataset.columns == plain.dataset.columns
    for name in plain.dataset.columns:
        np.testing.assert_array_equal(queried.dataset[name], plain.dataset[name])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["007", "008", "010"], ["7", "8", "10"]),
        (["7", "8", "10"], ["7.0", "8.0", "10.0"]),
        (["007", "8", "web"], ["7.0", "08", "WEB "]),
        (["7", "8", "9"], ["007", "008", "009", "A12"]),
        (["ny", "New  York", "Sud."], ["NY", "NEW YORK", "sud"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["'007", "'008", "'009"], ["7", "8", "9"]),
        (
            [f"1234567890123456{i}" for i in (789, 790, 791)],
            [f"1234567890123456{i}" for i in (789, 790, 791)],
        ),
        (["25/03/2024", "01/04/2024", "08/04/2024"], ["2024-03-25", "2024-04-01", "2024-04-08 00:00:00"]),
    ],
)
def test_keys_match_however_they_were_saved(ours, theirs):
    content = "k,x,y\n" + lines("{k},{x},{y}", k=ours * 4)
    other = "code,z\n" + lines("{k},{z}", k=theirs, z=[10, 25, 31, 18])
    query = "WITH o AS (SELECT code AS id, z FROM other) SELECT x, y, z FROM data JOIN o ON k = id"
    table = ask(query, content, other)
    assert table.dataset["z"].tolist() == [10, 25, 31] * 4 and table.dataset["x"].tolist() == X


def test_a_code_keeps_its_zeros_where_it_names_things_and_a_year_stays_a_number():
    content = "k,year,x,y\n" + lines("00{k},{year},{x},{y}", k=[1, 2, 3] * 4, year=range(2010, 2022))
    variables = {"k": {"type": "category"}, "year": {"type": "category"}}
    table = ask(JOIN + " WHERE year > 2015", content, LOOKUP, variables=variables)
    assert labels(table, "k") == ["001", "002", "003"] * 2 and labels(table, "year")[0] == "2016"


def test_very_many_labels_stream_and_still_match(small_blocks, monkeypatch):
    monkeypatch.setattr(categories, "MOST_LABELS_IN_MEMORY", 20)
    content = "k,x,y\n" + "".join(f"{'Cc'[i % 2]}ode-{i // 2},{i % 7},{i % 11}\n" for i in range(600))
    other = "k,z\n" + "".join(f"CODE-{i},{i % 5}\n" for i in range(300))
    assert ask(JOIN, content, other).dataset["z"].tolist() == [i // 2 % 5 for i in range(600)]


def test_subtotals_among_very_many_receipts_are_not_summed_again():
    rows = []
    for day in range(4):
        paid = [1 + (i * day) % 9 for i in range(3_000)]
        rows += [*(f"R{day}-{i}x,{day},{p}\n" for i, p in enumerate(paid)), f"Total day,{day},{sum(paid)}\n"]
    table = ask("SELECT x, count(y) AS y FROM data GROUP BY x", "receipt,x,y\n" + "".join(rows))
    assert table.dataset["y"].tolist() == [3_000] * 4


def test_a_label_is_found_under_any_of_its_spellings():
    content = "g,x,y\n" + lines("{g},{x},{y}", g=["North", "North", "north ", "South"] * 3)
    assert len(ask("SELECT * FROM data WHERE g = 'north'", content).dataset) == 9


def test_true_and_false_are_booleans_that_keep_their_spelling():
    content = "g,x,y\n" + lines("{g},{x},{y}", g=["TRUE", "FALSE"] * 6)
    table = ask("SELECT g, x, g::INT AS y FROM data", content)
    assert labels(table, "g") == ["TRUE", "FALSE"] * 6 and table.dataset["y"].tolist() == [1, 0] * 6


def test_distinct_sees_the_columns_that_no_report_would_read():
    content = (
        "ref,x,y\n" + lines("{ref},{x},{y}", ref=range(100, 112)) + lines("{ref},{x},{y}", ref=["r1", 101])
    )
    assert len(ask("SELECT DISTINCT * FROM data", content).dataset) == 13


@pytest.mark.parametrize(
    ("query", "other", "expected"),
    [
        (JOIN, LOOKUP, (12, 0, 0, 0)),
        (JOIN, LOOKUP + "4,7\n", (12, 0, 0, 0)),
        (JOIN, "k,z\n1,10\n2,25\n", (12, 4, 0, 0)),
        (JOIN, LOOKUP + "3,8\n3,9\n", (12, 0, 4, 8)),
        (JOIN, "k,z\n1,10\n2,25\n2,26\n", (12, 4, 4, 4)),  # as many rows as before
        ("SELECT * FROM other JOIN data USING (k)", LOOKUP, (12, 0, 0, 0)),
        ("SELECT * FROM other LEFT JOIN data USING (k)", "k,z\n1,10\n2,25\n", (12, 4, 0, 0)),
        ("SELECT * FROM data LEFT JOIN other USING (k)", "k,z\n1,10\n2,25\n", (12, 0, 0, 0)),
        ("SELECT * FROM data NATURAL JOIN other", "k,z\n1,10\n2,25\n", (12, 4, 0, 0)),
        ("SELECT x, y FROM data d, other o WHERE d.k = o.k", "k,z\n1,10\n2,25\n", (12, 4, 0, 0)),
        ("SELECT x, y FROM data, other", LOOKUP, (12, 0, 12, 24)),
        ("SELECT x, y FROM data ASOF JOIN other ON data.k >= other.k", "k,z\n2,25\n3,9\n", (12, 4, 0, 0)),
        (JOIN + " WHERE k < 3", "k,z\n1,10\n2,25\n", (8, 0, 0, 0)),
        (JOIN + " WHERE z > 20", LOOKUP + "3,8\n", (12, 0, 0, 0)),
        ("SELECT x, y FROM data d JOIN other o ON d.k = o.k AND z > 20", LOOKUP, (12, 0, 0, 0)),
        (
            "SELECT x, y, sum(z) AS z FROM data JOIN other USING (k) GROUP BY ALL",
            LOOKUP + LOOKUP[4:],
            (12, 0, 12, 12),
        ),
        (
            "WITH s AS (SELECT k, sum(x) x, sum(y) y FROM data GROUP BY k) FROM s JOIN other USING (k)",
            LOOKUP + "3,8\n",
            (3, 0, 1, 1),
        ),
    ],
)
def test_a_join_is_accounted_for(query, other, expected):
    assert joins(query, other=other) == [expected]


def test_gathering_each_stores_orders_is_no_fault_unless_the_stores_own_figures_are_summed():
    query = "SELECT k, sum(y) AS y, {} AS x FROM data JOIN other USING (k) GROUP BY ALL"
    assert joins(query.format("z"), LOOKUP, KEYED) == [(3, 0, 0, 0)]
    assert joins(query.format("sum(z)"), LOOKUP, KEYED) == [(3, 0, 3, 9)]


def test_unmatched_rows_are_placed_in_their_file():
    content = "shop,k,x,y\n" + f"Total,,{sum(X)},{sum(Y)}\n" + lines("{shop},{k},{x},{y}", k=[1, 2, 3] * 4)
    (join,) = ask(JOIN, content, "k,z\n2,9\n1,10\n2,25\n").reading.derivation.joins
    assert (join.unmatched.places, join.repeated.places) == ((5, 8, 11, 14), (4, 7, 10, 13))
    assert join.rivals.places == (2, 4)


def test_a_column_called_rowid_does_not_number_the_rows():
    content = lines("{rowid},{k},{x},{y}", rowid=range(900, 912), k=[1, 2, 3] * 4)
    query = "SELECT data.rowid AS id, x, y, z FROM data JOIN other USING (k)"
    (join,) = ask(query, f"rowid,k,x,y\n{content}", "k,z\n2,9\n1,10\n").reading.derivation.joins
    assert join.unmatched.places == (4, 7, 10, 13)


def test_a_column_called_rowid_stands_for_the_files_order_only_where_it_follows_it():
    query = "SELECT *, row_number() OVER () AS place FROM data"
    rising, falling = (
        "rowid,x,y\n" + lines("{rowid},{x},{y}", rowid=range(0, 12 * by, by)) for by in (5, -5)
    )
    assert ask(query, rising).dataset["place"].tolist() == list(range(1, 13))
    assert ask("FROM data LIMIT 10", falling).dataset["y"].tolist() == list(Y[:10])
    with pytest.raises(InputError, match="Add ORDER BY"):
        ask(query, falling)


def test_a_join_that_matches_nothing_is_named():
    with pytest.raises(InputError, match=r"gives no rows\. No row of d\.csv finds a match"):
        ask(JOIN, other="k,z\n8,1\n9,2\n")


def test_the_order_of_a_files_rows_changes_no_sum():
    query = """SELECT store, dayofweek(day) AS x, sum(paid / 3) AS y, stddev(paid) AS s,
        arg_max(paid, store) AS tied FROM data GROUP BY ALL"""
    rows, seen = orders(), set()
    for seed in range(3):
        random.Random(seed).shuffle(rows)
        table = ask(query, "day,store,paid\n" + "".join(f"{d},{s},{p}\n" for d, s, p in rows))
        seen.add(b"".join(table.dataset[name].tobytes() for name in table.dataset.columns))
    assert len(seen) == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT x, y FROM data ORDER BY x DESC", sorted(X, reverse=True)),
        ("WITH s AS (FROM data ORDER BY x DESC) SELECT y, x FROM s WHERE x > 0", sorted(X, reverse=True)),
        ("SELECT x, y FROM data ORDER BY k", X[::3] + X[1::3] + X[2::3]),
        ("SELECT x, y FROM data WHERE k IN (SELECT 1 UNION SELECT 2 UNION SELECT 3)", X),
        ("SELECT x, y - lag(y, 1, 0) OVER (PARTITION BY k) AS y FROM data", X),
        ("SELECT sum(y) AS y, x FROM data GROUP BY x", sorted(X)),
        ("SELECT x, sum(y) AS y FROM data GROUP BY x LIMIT 5", sorted(X)[:5]),
        ("SELECT k, last(x) AS x, sum(y) AS y FROM data GROUP BY k", X[-3:]),
        ("SELECT DISTINCT ON (k) x, y FROM data", X[:3]),
        ("SELECT x, y FROM data UNION ALL SELECT x, y FROM data", X + X),
        ("SELECT x, y FROM data UNION SELECT x, y FROM data", sorted(X)),
        (
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) "
            "FROM data JOIN n ON i = k;",
            X,
        ),
        ("SELECT x, a AS y FROM (PIVOT data ON k IN (1 AS a, 2 AS b) USING sum(y))", sorted(X[::3])),
    ],
)
def test_rows_come_in_the_querys_order_or_the_files_or_that_of_their_groups(query, expected):
    assert ask(query).dataset["x"].tolist() == expected


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("SELECT x, y / (k - 1) AS y FROM data", 4),
        ("SELECT x, y, y // (k - 1) AS a, y % (k - 1) AS b FROM data", 4),
        ("SELECT x, CASE WHEN k = 1 THEN 0 ELSE y / (k - 1) END AS y FROM data", 0),
        ("SELECT x, coalesce(y / (k - 1), 0) AS y FROM data", 0),
        ("SELECT k AS x, sum(y) / sum(k - 1) AS y FROM data GROUP BY ALL", 1),
        ("SELECT k AS x, avg(y / (k - 1)) AS y FROM data GROUP BY ALL", 4),
        ("SELECT x, y FROM data WHERE y / (k - 1) > 0", 4),
        ("SELECT x, y FROM data WHERE k > 1 AND y / (k - 1) > 0", 0),
        ("WITH r AS (SELECT x, y / (k - 1) AS y FROM data) FROM r", 4),
    ],
)
def test_a_division_by_zero_is_missing_and_counted(query, count):
    table = ask(query)
    assert table.reading.derivation.zero_divisions == count and np.isfinite(table.dataset["y"]).all()


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("SELECT * FROM 'private.csv'", "no table 'private.csv'"),
        ("SELECT * FROM data, read_csv('private.csv')", "only its own tables"),
        ("SELECT x, (SELECT content FROM read_text('private.csv')) AS y FROM data", "only its own tables"),
        ("SELECT * FROM data, glob('*')", "only its own tables"),
        ("SELECT * FROM data, query('FROM data')", "only its own tables"),
        ("SELECT * FROM data, information_schema.tables", "no table"),
        ("COPY data TO 'copy.csv'", "one SELECT"),
        ("ATTACH 'new.db'", "one SELECT"),
        ("SELECT * FROM data; DROP TABLE data", "one SELECT"),
        ("WITH gone AS (DELETE FROM data RETURNING *) FROM gone", "one SELECT"),
        ("SELECT x, y + random() AS y FROM data", r"random\(\) depends on chance"),
        ("SELECT * FROM data WHERE current_date > DATE '2020-01-01'", "current_date depends"),
        ("SELECT *, now() AS t FROM data", "now"),
        ("SELECT *, ago(INTERVAL 1 DAY) AS t FROM data", "ago"),
        ("SELECT *, age(DATE '2020-01-01') AS t FROM data", "age"),
        ("SELECT *, current_setting('temp_directory') AS t FROM data", "current_setting"),
        ("SELECT * FROM data USING SAMPLE 50%", "SAMPLE depends"),
        ("SELECT x, row_number() OVER () AS y FROM data GROUP BY x", "depends on the order"),
        ("SELECT x, y, sum(k) FROM data GROUP BY ALL", "has no name"),
        ("SELECT x, yy AS y FROM data", "no column 'yy'. Did you mean 'y'"),
        ("SELECT 1 AS x, 2 AS y", "does not read the table `data`"),
    ],
)
def test_refusals(folder, query, said):
    Path("private.csv").write_text(PLAIN)
    with pytest.raises(InputError, match=said):
        ask(query)
    assert sorted(path.name for path in folder.iterdir()) == ["d.csv", "private.csv"]


@pytest.mark.parametrize(
    "sql",
    [
        "FROM 'private.csv'",
        "COPY (SELECT 1) TO 'copy.csv'",
        "SET enable_external_access = true",
        "FROM PLAIN",
    ],
)
def test_the_engine_itself_reaches_nothing(sql):
    Path("private.csv").write_text(PLAIN)
    with ExitStack() as resources, pytest.raises(InputError):
        engine = Engine(resources)
        with engine.explaining(()):
            engine.rows(sql)
    assert not Path("copy.csv").exists()


def test_a_bad_cell_or_a_code_is_refused_before_a_sum_can_hide_it():
    query = "SELECT k AS x, sum(y) AS y FROM data GROUP BY ALL"
    with pytest.raises(InputError, match=r"d\.csv, line 14: 'oops' in column 'y'"):
        ask(query, KEYED + "1,2,oops\n")
    coded = KEYED + "1,2,-999\n2,3,-999\n"
    with pytest.raises(InputError, match="looks like a code"):
        ask(query, coded)
    expected = ask(query).dataset["y"].tolist()
    assert ask(query, coded, data={"missing": [-999]}).dataset["y"].tolist() == expected
    assert ask(query.replace("(y)", "(nullif(y, -999))"), coded).dataset["y"].tolist() == expected


def test_each_file_has_its_own_options_and_the_result_has_none():
    other = "k;z\n1;1.234\n2;2.500\n3;10\n"
    with pytest.raises(InputError, match=r"o\.csv, line 2: .* under 'data\.tables\.other'"):
        ask("SELECT x, y * z AS y FROM data JOIN other USING (k)", other=other)
    options = {"missing": [1234], "tables": {"other": {"path": "o.csv", "decimal": ","}}}
    query = "SELECT x, z + 0 AS y FROM data JOIN other USING (k)"
    assert ask(query, other=other, data=options).dataset["y"].tolist() == [1234, 2500, 10] * 4


def test_variables_may_say_how_to_read_a_column_that_only_the_query_sees():
    content = "zip,x,y\n" + lines("0{k}100,{x},{y}", k=[1, 2, 3] * 4)
    table = ask(
        "SELECT x, y FROM data WHERE zip LIKE '01%'", content, variables={"zip": {"type": "category"}}
    )
    assert table.dataset["x"].tolist() == X[::3]


def test_a_frame_or_another_file_stands_in_for_data():
    spec = spec_of(**files(JOIN, other=LOOKUP))
    Path("e.csv").write_text(KEYED.replace("\n1,", "\n2,"))
    assert load(spec, Path(), "e.csv").dataset["z"].tolist() == [25, 25, 31] * 4
    assert (
        load(spec, Path(), pl.DataFrame({"k": [3] * 12, "x": X, "y": Y})).dataset["z"].tolist() == [31] * 12
    )


def test_computed_columns_keep_the_files_order_lines_and_totals():
    Path("d.csv").write_text(
        "shop,k,x,y\n" + lines("{shop},{k},{x},{y}", k=[0, 2, 4] * 4) + f"Total,24,{sum(X)},\n"
    )
    columns = {"r": "y / k", "x": "x * 2", "big": "CASE WHEN x > 50 THEN 'big' ELSE 'small' END"}
    table = load(spec_of(data="d.csv", columns=columns, response="r", predictors=["x", "big"]), Path())
    used = [i for i in range(12) if i % 3]
    assert table.dataset["r"].tolist() == [Y[i] / (i % 3 * 2) for i in used]
    assert table.dataset["x"].tolist() == [2 * X[i] for i in used]
    assert labels(table, "big") == ["big" if X[i] > 25 else "small" for i in used]
    assert [(one.reason, one.rows) for one in table.dropped] == [("total", (13,)), ("missing", (1, 4, 7, 10))]
    assert table.places.of(13) == 14 and table.reading.derivation.computed[0].zero_divisions == 4


def test_a_bad_ingredient_matters_only_in_a_row_that_is_used():
    Path("d.csv").write_text(KEYED + "oops,3,4\n")
    keys = {"data": "d.csv", "columns": {"r": "y / k"}, "response": "r"}
    with pytest.raises(InputError, match="line 14: 'oops' in column 'k'"):
        load(spec_of(**keys), Path())
    assert len(load(spec_of(**keys, rows={"exclude": [{"row": 13, "why": "typo"}]}), Path()).dataset) == 12


@pytest.mark.parametrize(
    "text", ["sum(y)", "lag(y) OVER ()", "(SELECT 1)", "y FROM data", "x, y", "1; SELECT 2", "random()"]
)
def test_a_computed_column_is_one_repeatable_expression_on_its_row(text):
    Path("d.csv").write_text(PLAIN)
    with pytest.raises(InputError) as caught:
        load(spec_of(data="d.csv", columns={"z": text}), Path())
    assert caught.value.key[:2] == ("columns", "z")


def test_columns_follow_a_databases_query():
    with sqlite3.connect("d.db") as database:
        database.execute("CREATE TABLE t (x, b)")
        database.executemany("INSERT INTO t VALUES (?, ?)", zip(X, Y, strict=True))
    database.close()
    spec = spec_of(data={"url": "sqlite:///d.db", "query": "SELECT * FROM t"}, columns={"y": "b / x"})
    assert load(spec, Path()).dataset["y"].tolist() == [y / x for x, y in zip(X, Y, strict=True)]


def test_a_plan_gets_the_same_computed_columns():
    Path("d.csv").write_text("t,x,k,y\n" + lines("{i},{x},2,{y}"))
    Path("plan.csv").write_text("t,X,k\n13,30,2\n14,40,5\n")
    keys = {"time": "t", "predictors": ["r"], "forecast": {"periods": 2, "future": "plan.csv"}}
    table = load(spec_of(data="d.csv", columns={"x": "x * 10", "r": "x / k"}, **keys), Path())
    assert table.future["r"].tolist() == [150, 80]


def test_a_group_learns_no_count_of_the_others():
    keys = files(JOIN, KEYED + "9,1,2\n9,3,4\n", LOOKUP, each="k", columns={"r": "1 / (k - 1)"})
    groups = load_groups(spec_of(**keys), Path())
    first, second = (groups.table(name).reading.derivation for name in "12")
    assert (first.computed[0].zero_divisions, second.computed[0].zero_divisions) == (4, 0)
    assert (first.files[0].rows, first.joins[0].rows, first.joins[0].unmatched.places) == (0, 0, ())


def test_a_ratio_and_its_ingredients_are_not_hidden_variables_of_one_another():
    rng = np.random.default_rng(3)
    size = rng.lognormal(3, 0.6, 300)
    frame = pl.DataFrame({"size": size, "x": size + rng.normal(0, 6, 300), "a": rng.uniform(1, 2, 300)})
    formula = "a + sqrt(size) + sin(a * 40)"
    given = frame.with_columns(y=pl.col("a") + pl.col("size").sqrt() + (pl.col("a") * 40).sin())

    def codes(rows, **keys):
        found = reportgen.build({"response": "y", "predictors": ["x"]} | keys, data=rows).findings
        return {finding.code for finding in found}

    assert "hidden_variable" in codes(given)
    assert "hidden_variable" not in codes(frame, columns={"y": formula})
    assert "hidden_variable" not in codes(frame, data={"query": f"SELECT *, {formula} AS y FROM data"})
    derivation = ask(
        "SELECT k AS x, sum(v) AS y, count(*) AS n, sum(v) / count(*) AS mean, "
        "sum(v) FILTER (u > 20) AS part FROM data GROUP BY ALL",
        KEYED.replace("x,y", "u,v"),
        columns={"twice": "2 * mean"},
    ).reading.derivation
    assert derivation.relatives(["y"]) == {"mean", "twice"}
    assert derivation.relatives(["twice"]) == {"mean", "y", "n"}


SPEC = """\
data:
  path: {folder}/d.csv
  tables: {{other: {folder}/o.csv}}
  query: {style}
    SELECT x, y, k, z   /* confidential */
    FROM data JOIN other USING (k)
    WHERE {test}
columns:
  w: {expression}
response: y
predictors: [x]
history: history
output: {{formats: [html, json, md, junit], folder: out}}
"""


def run(*options, command="run", other=LOOKUP, style="|", test="x <> 4321", expression="x / z"):
    files("", other=other)
    Path("s.yaml").write_text(SPEC.format(folder=Path.cwd(), style=style, test=test, expression=expression))
    return main([command, "s.yaml", *options])


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"test": "xx > 0"}, 7),
        ({"test": "xx > 0", "style": ">-"}, 7),
        ({"test": "x > > 0", "style": ""}, 7),
        ({"test": "x > random()"}, 7),
        ({"test": "ln(z - 10) > 0"}, 7),
        ({"expression": "x / zz"}, 9),
        ({"expression": "x +"}, 9),
        ({"expression": "ln(z - 10)"}, 9),
    ],
)
def test_a_fault_points_at_its_line(capsys, keys, line):
    assert run(command="check", **keys) == 2
    assert f"s.yaml, line {line}: " in capsys.readouterr().err


def test_outputs_warn_of_the_join_repeat_to_the_byte_and_hold_no_query_or_path(folder, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    runs = []
    for _ in range(2):
        assert (
            run(
                "--no-history",
                other="k,z\n1,10\n2,25\n2,26\n",
                expression="CASE WHEN 'Smith' > '' THEN z END",
            )
            == 0
        )
        runs.append({path.name: path.read_text("utf-8") for path in Path("out").iterdir() if path.is_file()})
    assert runs[0] == runs[1]
    for secret in ("confidential", "4321", "USING", "Smith", str(folder)):
        assert [name for name, text in runs[0].items() if secret in text] == []
    assert "4 of the 12 rows of d.csv have no match in o.csv" in runs[0]["report.md"]
    results = json.loads(runs[0]["results.json"])
    assert results["verdict"] != "usable" and "counted more than once" in results["headline"]
    assert [(file["name"], file["rows_read"]) for file in results["data"]["query"]["files"]] == [
        ("d.csv", 12),
        ("o.csv", 3),
    ]


def test_the_history_notices_another_query_and_suggest_keeps_it(capsys):
    assert run() == run(test="x > 10") == 0
    assert "data.query" in Path("out/report.md").read_text("utf-8")
    capsys.readouterr()
    assert run("--data", "d.csv", command="suggest") == 0
    Path("t.yaml").write_text(capsys.readouterr().out)
    assert "\n    FROM data JOIN other" in Path("t.yaml").read_text() and main(["check", "t.yaml"]) == 0


def test_no_output_replaces_a_further_table(capsys):
    files("", other=LOOKUP)
    Path("report.md").write_text(LOOKUP)
    Path("s.yaml").write_text(
        f"data: {{path: d.csv, tables: {{other: report.md}}, query: '{JOIN}'}}\n"
        "response: y\npredictors: [x]\n"
    )
    assert main(["run", "s.yaml", "--out", ".", "--format", "md"]) == 2
    assert "would replace the data" in capsys.readouterr().err and Path("report.md").read_text() == LOOKUP


def test_without_duckdb_the_extra_is_named(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("reportgen.data.sql")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(MachineError, match="'sql' extra"):
        ask("FROM data")


def test_a_rollout_warns_of_rows_that_a_join_lost():
    units, years = np.repeat(range(12), 8), np.tile(range(2000, 2008), 12)
    on = (units < 6) & (years > 2003)
    rows = {"k": units, "year": years, "x": on * 1, "y": on + np.random.default_rng(0).normal(size=96)}
    lookup = pl.DataFrame({"k": range(1, 12)}).with_columns(z=pl.col("k") ** 2).write_csv()
    keys = {"response": "y", "predictors": ["x"], "time": "year", "study": {"design": "rollout", "unit": "k"}}
    report = reportgen.build(files(JOIN, pl.DataFrame(rows).write_csv(), lookup, **keys))
    assert "join_mismatch" in [finding["code"] for finding in report.to_dict()["findings"]]


def test_a_call_that_lacks_an_argument_is_refused():
    with pytest.raises(InputError, match="The SQL failed"):
        ask("FROM data", columns={"z": "if(k = 1, x)"})
