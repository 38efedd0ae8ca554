import os
import shutil
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from reportgen.data.load import load
from reportgen.errors import DataError, InputError, SpecError
from tests.data.tables import X, Y, assert_plain, labels, moments, spec_of

PASSWORD = "s3cr@t/w:rd%?"
VALUES = ", ".join(f"({x}, {y}, '2024-03-{i + 1:02}')" for i, (x, y) in enumerate(zip(X, Y, strict=True)))
SET_UP = ["CREATE TABLE sales (x integer, y numeric, day date)", f"INSERT INTO sales VALUES {VALUES}"]


def query(url, text="SELECT * FROM sales", folder=Path(), **keys):
    return load(spec_of(data={"url": url, "query": text}, **keys), folder)


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "my #1.db")) as connection:
        connection.executescript(";".join(SET_UP))
    return lambda *text, **keys: query("sqlite:///my #1.db", *text, folder=tmp_path, **keys)


@pytest.fixture(scope="module")
def server():
    """A PostgreSQL server of the tests' own, on a socket in a private folder."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(found).resolve().with_name(program), "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(f"{folder}/password", user)
        run("initdb", "--no-sync", "-U", "analyst", "-A", "scram-sha-256", "--pwfile", f"{folder}/password")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-k {folder} -c listen_addresses= -F", "start")
        try:
            with psycopg.connect(
                host=folder, user="analyst", password=PASSWORD, dbname="postgres"
            ) as connection:
                connection.execute(";".join([*SET_UP, "CREATE SEQUENCE counter"]))
                connection.commit()
                connection.autocommit = True
                connection.execute("CREATE DATABASE old TEMPLATE template0 ENCODING SQL_ASCII LOCALE 'C'")
            yield folder
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def postgres(server, monkeypatch):
    monkeypatch.setenv("SECRET", PASSWORD)
    url = f"postgresql://analyst:${{SECRET}}@/postgres?host={server}"
    return lambda *text, **keys: query(url, *text, **keys)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


def test_a_query_gives_the_table(database):
    table = database("SELECT * FROM sales WHERE 'a' LIKE '%';", time="day")
    assert_plain(table)
    assert (moments(table, "day")[0], table.reading.name) == ("2024-03-01", None)


@pytest.mark.parametrize(
    "text",
    [
        "DELETE FROM sales RETURNING x, y",
        "SELECT * FROM sales; COMMIT; DROP TABLE sales",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "SELECT x, nextval('counter') AS y FROM sales",
        "SELECT * FROM nowhere",
    ],
)
def test_a_query_can_change_nothing(database, text):
    with pytest.raises(DataError, match="The query failed") as caught:
        database(text)
    assert caught.value.key == ("data", "query")
    assert_plain(database())


def test_sqlite_writes_no_other_file(sqlite, tmp_path):
    with pytest.raises(DataError):
        sqlite(f"VACUUM INTO '{tmp_path}/copy.db'")
    with pytest.raises(DataError, match=r"no database 'gone\.db'"):
        query("sqlite:///gone.db", folder=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["my #1.db"]


def test_rows_come_in_batches_and_a_late_failure_is_not_a_short_table(postgres):
    assert postgres("SELECT i % 7 AS x, i % 11 AS y FROM generate_series(1, 50000) i").rows_read == 50_000
    with pytest.raises(DataError, match="division by zero"):
        postgres("SELECT i AS x, 1.0 / (45000 - i) AS y FROM generate_series(1, 50000) i")


@pytest.mark.parametrize(
    "data",
    [
        {"url": "postgresql://analyst:hunter2@/postgres?host=SERVER"},
        {"url": "postgresql://analyst:hunter2%zz@/postgres?host=SERVER"},
        {"url": "postgresql://analyst:a@hunter2@/postgres?host=SERVER"},
        {"url": "postgresql:///postgres?host=SERVER&user=analyst&password=hunter2"},
        {"url": "oracle://analyst:hunter2@/postgres"},
        {"path": "postgresql://analyst:hunter2@/postgres"},
    ],
)
def test_a_password_never_reaches_an_error(server, data):
    data = {key: value.replace("SERVER", server) for key, value in data.items()}
    with pytest.raises(InputError) as caught:
        load(spec_of(data=data | ({"query": "SELECT 1"} if "url" in data else {})), Path())
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_sqlite_reads_json_and_full_text_tables(sqlite, tmp_path):
    with closing(sqlite3.connect(tmp_path / "my #1.db")) as connection:
        connection.executescript(
            "CREATE VIRTUAL TABLE notes USING fts5(day, note); INSERT INTO notes SELECT day, 'ok' FROM sales"
        )
    before = (tmp_path / "my #1.db").read_bytes()
    assert_plain(sqlite("SELECT x, y, CAST(x'ff' AS text) AS z FROM sales, json_each('[1]')"))
    assert_plain(sqlite("SELECT x, y FROM sales JOIN notes USING (day) WHERE notes MATCH 'ok' ORDER BY day"))
    with pytest.raises(DataError, match="The query failed"):
        sqlite("DELETE FROM notes")
    assert (tmp_path / "my #1.db").read_bytes() == before


def test_the_servers_styles_and_endless_dates_change_nothing(postgres, monkeypatch, csv):
    monkeypatch.setenv("PGOPTIONS", "-c DateStyle=SQL,DMY -c IntervalStyle=iso_8601 -c TimeZone=Europe/Rome")
    table = postgres(
        "SELECT x * interval '1 hour' AS x, y, day::timestamptz AS day, 'infinity'::date AS a, "
        "ARRAY['-infinity'::timestamp] AS b, '24:00'::time AS c, interval '9000000 years' AS d FROM sales",
        time="day",
    )
    rows = "".join(f"{x}:00:00,{y},2024-03-{i + 1:02}\n" for i, (x, y) in enumerate(zip(X, Y, strict=True)))
    assert table.sha256 == csv("x,y,day\n" + rows, time="day").sha256


def test_an_sql_ascii_database_gives_text(server, postgres):
    url = f"postgresql://analyst:${{SECRET}}@/old?host={server}"
    assert labels(query(url, "SELECT 'Forlì'::text AS x, 1 AS y"), "x") == ["Forlì"]
    latin = r"SELECT convert_from('\x466f726cec', 'SQL_ASCII') AS x, 1 AS y"
    with pytest.raises(DataError, match="Name its encoding"):
        query(url, latin)
    named = load(spec_of(data={"url": url, "query": latin, "encoding": "cp1252"}), Path())
    assert labels(named, "x") == ["Forlì"]


@pytest.mark.parametrize(("seconds", "passed"), [(None, "30"), ("3", None)])
def test_the_users_timeout_is_not_overridden(postgres, monkeypatch, seconds, passed):
    monkeypatch.delenv("PGCONNECT_TIMEOUT", raising=False)
    if seconds:
        monkeypatch.setenv("PGCONNECT_TIMEOUT", seconds)
    connect, seen = psycopg.connect, {}
    monkeypatch.setattr(psycopg, "connect", lambda **settings: seen.update(settings) or connect(**settings))
    assert_plain(postgres())
    assert seen.get("connect_timeout") == passed


def test_an_unset_variable_is_named(monkeypatch):
    monkeypatch.delenv("SALES_DB", raising=False)
    with pytest.raises(SpecError, match="environment variable SALES_DB"):
        query("${SALES_DB}")
