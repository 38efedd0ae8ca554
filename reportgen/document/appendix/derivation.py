"""What became of the files' rows in a query, and where it or `columns` divided by zero."""

from collections.abc import Iterator

from reportgen.data.provenance import Derivation, JoinAccount, RowsAt
from reportgen.document.blocks import Grid
from reportgen.language.voice import Voice
from reportgen.results.result import Result


def sides(voice: Voice, join: JoinAccount) -> dict[str, str]:
    """A join's two sides, to follow "rows" and "match in"."""
    main = voice.say("query.rows_of" if join.is_whole_file else "query.rows_from", file=join.main or "")
    return {"main": main, "other": join.other or voice.say("query.own_table")}


def files_grid(voice: Voice, result: Result, derivation: Derivation) -> Grid:
    say, integer = voice.say, voice.words.integer
    rows = []
    for file in derivation.files:
        rows.append((say("query.read", file=file.title), "", integer(file.rows)))
        if file.totals.count:
            rows.append(
                (
                    say("query.totals", file=file.title),
                    _places(voice, file.totals),
                    integer(file.totals.count),
                )
            )
    for join in derivation.joins:
        names = sides(voice, join)
        if count := join.unmatched.count:
            key = "query.unmatched.kept" if join.keeps_unmatched else "query.unmatched.lost"
            rows.append((say(key, **names), _places(voice, join.unmatched), integer(count)))
        if count := join.repeated.count:
            rows.append((say("query.repeated", **names), _places(voice, join.repeated), integer(count)))
            rows.append((say("query.extra", **names), _places(voice, join.rivals), integer(join.extra_rows)))
    rows.append((say("query.result"), "", integer(result.table.rows_read)))
    has_places = any(places for _, places, _ in rows)
    head, *body = (
        row if has_places else row[::2]
        for row in ((say("head.what"), say("query.where"), say("query.rows")), *rows)
    )
    return Grid(say("query.table"), head, tuple(body), len(head) - 1, note=say("query.table.note"))


def _places(voice: Voice, rows: RowsAt) -> str:
    numbers = ", ".join([*map(str, rows.places), *["…"] * (rows.count > len(rows.places))])
    if rows.count == len(rows.places) == 1:
        return voice.words(f"place.{rows.kind}", number=numbers)
    return voice.words(f"places.{rows.kind}", numbers=numbers) if rows.places else ""


def remarks(voice: Voice, result: Result, derivation: Derivation) -> Iterator[str]:
    is_group = result.table.group is not None
    if derivation.joins and not any(join.unmatched.count or join.repeated.count for join in derivation.joins):
        yield voice.say("query.all_matched", len(derivation.joins))
    if derivation.zero_divisions:
        yield (
            voice.say("query.zeros.some") if is_group else voice.say("query.zeros", derivation.zero_divisions)
        )
    for column in derivation.computed:
        if column.zero_divisions:
            name = voice.label(column.name) if column.name in voice.vocabulary.columns else column.name
            yield voice.say("query.zeros.column", column.zero_divisions, name=name)
