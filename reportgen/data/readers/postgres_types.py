"""Making PostgreSQL's values arrive in one form, however the server is set up."""

import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.types.datetime import IntervalLoader
from psycopg.types.numeric import FloatLoader
from psycopg.types.string import TextLoader

_TYPED = ("bool", "int2", "int4", "int8", "float4", "float8", "numeric", "interval")
# ISO sets how dates are printed, and leaves the order in which the query's own dates are read.
_STYLES = "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3"


class _IntervalOrText(IntervalLoader):
    def load(self, data: Buffer) -> Any:
        try:
            return super().load(data)
        except psycopg.DataError:  # infinite, or too long for Python
            return bytes(data).decode()


def client_encoding(chosen: str | None) -> str:
    """Unless it is asked for one, an SQL_ASCII database sends bytes."""
    return re.sub(r"(?i)^cp(?=\d)", "win", chosen) if chosen else "utf8"


def read_plainly(connection: "psycopg.Connection[Any]") -> None:
    """Dates and the rarer types come as text, since Python has no value for some, such as `infinity`."""
    connection.execute(_STYLES)
    adapters = connection.adapters
    for known in adapters.types:
        if known.name not in _TYPED:
            adapters.register_loader(known.oid, TextLoader)
        if known.array_oid:
            adapters.register_loader(known.array_oid, TextLoader)
    adapters.register_loader("numeric", FloatLoader)
    adapters.register_loader("interval", _IntervalOrText)
