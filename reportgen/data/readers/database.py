"""The rows of a query on SQLite or PostgreSQL. Both are opened read-only."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from reportgen.data.provenance import Reading
from reportgen.data.readers.source import CellBlock, Source, SourceRequest
from reportgen.data.readers.typed_cells import column_of
from reportgen.errors import DataError, Key, SpecError, needs_extra
from reportgen.messages import Message

_URL: Key = ("data", "url")
_QUERY: Key = ("data", "query")
_FETCHED_ROWS = 20_000
_CONNECT_SECONDS = "30"
_READ_PRAGMAS = ("data_version", "page_size")  # full-text indexes ask for these
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_INVALID_BYTES = "22021"


def read(request: SourceRequest, folder: Path) -> Source:
    url, query = _expand(request.options.url or ""), request.options.query or ""
    scheme, _, address = url.partition("://")
    engine = scheme.lower().partition("+")[0]
    if engine == "sqlite":
        return _sqlite(folder / address.removeprefix("/"), query, request)
    if engine in ("postgres", "postgresql"):
        return _postgresql(f"postgresql://{address}", query, request)
    raise SpecError(
        Message("'url' must be sqlite:///FILE or postgresql://USER:${{PASSWORD}}@HOST/DATABASE."), _URL
    )


def _expand(url: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise SpecError(
                Message("'url' needs the environment variable {name}. Set it.", name=variable[1]), _URL
            )
        before, after = url[: variable.start()], url[variable.end() :]
        is_password = before.endswith("password=") or (before.count(":") > 1 and "@" in after)
        return quote(os.environ[variable[1]], safe="") if is_password else os.environ[variable[1]]

    return _VARIABLE.sub(value, url.strip())


def _sqlite(path: Path, query: str, request: SourceRequest) -> Source:
    import sqlite3

    if not os.path.isfile(path):  # noqa: PTH113 - Path's version raises for an impossible name
        raise DataError(
            Message(
                "There is no database '{name}' at that path, which is relative to the spec.", name=path.name
            ),
            _URL,
        )
    reads = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
    # Virtual tables, such as json_each and full-text indexes, prepare writes that a query never runs.
    writes = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)

    def authorize(action: int, subject: str | None, *_: str | None) -> int:
        is_harmless = action in writes or (action == sqlite3.SQLITE_PRAGMA and subject in _READ_PRAGMAS)
        return sqlite3.SQLITE_OK if action in reads or is_harmless else sqlite3.SQLITE_DENY

    def failures() -> AbstractContextManager[None]:
        return _explaining((sqlite3.Error, ValueError), _query_failed, _QUERY)

    with failures():
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        request.resources.enter_context(closing(connection))
        # A read-only connection could still write another file, with ATTACH or VACUUM INTO.
        connection.set_authorizer(authorize)
        connection.text_factory = bytes  # or one cell that is not UTF-8 would fail the whole query
        return _source("SQLite", connection.execute(query), failures())


def _postgresql(url: str, query: str, request: SourceRequest) -> Source:
    with needs_extra("postgres", Message("Reading from PostgreSQL")):
        import psycopg
    from psycopg.conninfo import conninfo_to_dict

    from reportgen.data.readers.postgres_types import client_encoding, read_plainly

    try:
        settings: dict[str, Any] = conninfo_to_dict(url)
    except (psycopg.Error, ValueError):
        settings = {}
    # With a bare @ or / in it, part of a password is taken for the host, and errors would quote that.
    if not settings or "@" in re.sub(r"^[^/@]*@|\?\w+=.*", "", url.partition("://")[2]):
        raise SpecError(
            Message(
                "'url' is not a valid PostgreSQL address. Put the password in an environment variable, as "
                "in postgresql://USER:${{PASSWORD}}@HOST/DATABASE, and it may hold any character."
            ),
            _URL,
        )
    if "service" not in settings and not {"PGCONNECT_TIMEOUT", "PGSERVICE"} & set(os.environ):
        settings.setdefault("connect_timeout", _CONNECT_SECONDS)
    settings.setdefault("client_encoding", client_encoding(request.options.encoding))
    secrets = (settings.get("password"), *map(unquote, re.findall(r"://[^:/@]*:(.+)@", url)))

    def failures(
        explain: Callable[[str], str] = _query_failed, key: Key = _QUERY
    ) -> AbstractContextManager[None]:
        return _explaining((psycopg.Error, UnicodeError), explain, key, *filter(None, secrets))

    with failures(_unreachable, _URL):
        connection = request.resources.enter_context(closing(psycopg.connect(**settings)))
    with failures():
        connection.read_only = True
        read_plainly(connection)
        # A named cursor leaves the rows on the server, and takes nothing but a single query.
        cursor = request.resources.enter_context(closing(connection.cursor("reportgen")))
        return _source("PostgreSQL", cursor.execute(query.encode(connection.info.encoding)), failures())


def _source(engine: str, cursor: Any, failures: AbstractContextManager[None]) -> Source:
    def blocks() -> Iterator[CellBlock]:
        with failures:
            while rows := cursor.fetchmany(_FETCHED_ROWS):
                yield CellBlock([column_of(values) for values in zip(*rows, strict=True)])

    if not cursor.description:
        raise DataError(Message("The query gives no columns. It must be one SELECT."), _QUERY)
    return Source(
        Message("The query's result"), Reading(engine), [column[0] for column in cursor.description], blocks()
    )


def _query_failed(cause: str) -> str:
    return Message("The query failed: {cause} It must be one SELECT, and may change nothing.", cause=cause)


def _unreachable(cause: str) -> str:
    return Message("The database cannot be reached: {cause} Check 'url'.", cause=cause)


def _undecodable(cause: str) -> str:
    return Message(
        "The database's text cannot be read: {cause} Name its encoding, such as `encoding: cp1252`.",
        cause=cause,
    )


@contextmanager
def _explaining(
    errors: tuple[type[Exception], ...], explain: Callable[[str], str], key: Key, *secrets: str
) -> Iterator[None]:
    try:
        yield
    except errors as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".") + "."
        for secret in secrets:
            cause = cause.replace(secret, "***")
        if getattr(error, "sqlstate", None) == _INVALID_BYTES:
            explain, key = _undecodable, ("data", "encoding")
        raise DataError(explain(cause), key) from None
