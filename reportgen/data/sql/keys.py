"""One spelling for keys and labels that differ only as people save them: 007, 7 and 7.0; NY and ny."""

from collections.abc import Iterable, Mapping, Sequence

from reportgen.data.sql.engine import Engine
from reportgen.data.sql.syntax import identifier
from reportgen.data.sql.usage import Usage

TableColumn = tuple[str, str, str]
"""A table, one of its columns, and that column's type."""

_LONGEST_CASED_KEY = 3  # as for levels: AA, Aa and aa may be three things
_SPELLINGS = '"spellings of a key"'


def _bare(value: str) -> str:
    """SQL for a key without its spaces, a spreadsheet's ways of keeping it text, and a number's padding."""
    for pattern, kept in (
        (r"(\d)[\s\pZ]+(\d)", r"\1·\2"),
        (r"[\s\pZ\p{Cf}]", ""),
        (r"""^="(.*)"$|^''(\d+)$""", r"\1\2"),
        (r"(\pL)\.$", r"\1"),
        (r"^0*(\d+?)(?:[.,]00?)?$", r"\1"),
    ):
        value = f"regexp_replace({value}, '{pattern}', '{kept}', 'g')"
    return f"nfc_normalize({value})"


def unify_keys(engine: Engine, tables: Iterable[str], usage: Usage, unmerged: frozenset[str]) -> None:
    """`unmerged` are columns with too many labels for cleaning to have merged their spellings."""
    columns = columns_of(engine, tables)
    alone = [frozenset([name]) for name in sorted(unmerged & usage.identifying)]
    for names in [*usage.matched, *alone]:
        members = [column for column in columns if column[1].lower() in names]
        kinds = {kind for *_, kind in members}
        if (
            "VARCHAR" in kinds
            and kinds <= {"VARCHAR", "BIGINT", "DOUBLE"}
            and (members[1:] or names in alone)
        ):
            _unify(engine, members)


def _unify(engine: Engine, members: Sequence[TableColumn]) -> None:
    """The first table that has a key as text gives its spelling."""
    members = sorted(members, key=lambda member: member[2] != "VARCHAR")
    named = [(identifier(table), identifier(name)) for table, name, _ in members]
    for (table, name), (*_, kind) in zip(named, members, strict=True):
        if kind != "VARCHAR":
            text = rf"regexp_replace({name}::VARCHAR, '\.0$', '')"
            engine.rows(f"ALTER TABLE {table} ALTER {name} TYPE VARCHAR USING {text}")
    keys = " UNION ALL ".join(
        f"SELECT DISTINCT {name} AS written, {rank} AS rank FROM {table}"
        for rank, (table, name) in enumerate(named)
    )
    engine.rows(
        f"""CREATE OR REPLACE TABLE {_SPELLINGS} AS
        WITH keys AS MATERIALIZED (SELECT *, {_bare("written")} AS bare FROM ({keys})),
        cased AS (
            SELECT lower(bare) FROM keys WHERE length(bare) <= {_LONGEST_CASED_KEY}
            GROUP BY rank, lower(bare) HAVING count(DISTINCT bare) > 1
        )
        SELECT DISTINCT written, first_value(written) OVER (
            PARTITION BY CASE WHEN lower(bare) IN (FROM cased) THEN bare ELSE lower(bare) END
            ORDER BY rank, written
        ) AS spelt
        FROM keys QUALIFY written <> spelt"""
    )
    for table, name in named:
        engine.rows(
            f"UPDATE {table} AS t SET {name} = s.spelt FROM {_SPELLINGS} AS s WHERE t.{name} = s.written"
        )


def respell_texts(engine: Engine, tables: Iterable[str], usage: Usage) -> None:
    """Cleaning gave each label one spelling. A query that asks for another must still find its rows."""
    columns = [column for column in columns_of(engine, tables) if column[2] == "VARCHAR"]
    for wanted, texts in usage.texts.items():
        labels = " UNION ".join(
            f"SELECT DISTINCT {identifier(name)} AS label FROM {identifier(table)}"
            for table, name, _ in columns
            if name.lower() == wanted
        )
        if labels:
            spellings = _spellings(engine, labels, [text["literal"]["text"] for text in texts])
            for literal in (text["literal"] for text in texts):
                literal["text"] = spellings.get(literal["text"], literal["text"])


def _spellings(engine: Engine, labels: str, texts: Sequence[str]) -> Mapping[str, str]:
    return dict(
        engine.rows(
            f"SELECT text, min(label) FROM ({labels}) JOIN (SELECT DISTINCT unnest(?) AS text) "
            f"ON lower({_bare('label')}) = lower({_bare('text')}) GROUP BY text HAVING count(*) = 1",
            texts,
        )
    )


def columns_of(engine: Engine, tables: Iterable[str]) -> list[TableColumn]:
    return [(table, *column) for table in tables for column in engine.columns(identifier(table))]
